// The fields of RISC-V's instruction words.
#pragma once

#include <cstdint>

namespace heddle::model::rv32 {

enum Opcode : std::uint32_t {
  kLoad = 0x03,
  kFence = 0x0f,
  kImmediateOperation = 0x13,
  kAuipc = 0x17,
  kStore = 0x23,
  kRegisterOperation = 0x33,
  kLui = 0x37,
  kBranch = 0x63,
  kJalr = 0x67,
  kJal = 0x6f,
  kSystem = 0x73,
};
inline constexpr std::uint32_t kIllegal = 0;
inline constexpr std::uint32_t kEcall = 0x00000073;
inline constexpr std::uint32_t kEbreak = 0x00100073;
inline constexpr std::uint32_t kWfi = 0x10500073;
inline constexpr std::uint32_t kMret = 0x30200073;
inline constexpr std::uint32_t kAlternate = 0x20;  ///< funct7 of sub and sra
inline constexpr std::uint32_t kMultiply = 0x01;

constexpr std::uint32_t bits(std::uint32_t word, unsigned high, unsigned low) {
  return word >> low & ((2U << (high - low)) - 1);
}

/// An instruction with its immediate put together, whatever its format was.
struct Instruction {
  std::uint32_t opcode = kIllegal;
  std::uint32_t function = 0;  ///< funct3
  std::uint32_t rd = 0;
  std::uint32_t rs1 = 0;
  std::uint32_t rs2 = 0;
  std::uint32_t immediate = 0;
  std::uint32_t variant = 0;  ///< funct7
};

Instruction decode(std::uint32_t word);
/// The instruction that a compressed one stands for. Its opcode is kIllegal if there is none.
Instruction decode_compressed(std::uint16_t half);

}  // namespace heddle::model::rv32
