#include "tlm/host/command_processor/rv32_core.h"

#include <cstring>
#include <optional>

namespace heddle::model {
namespace {

using std::int32_t;
using std::int64_t;
using std::uint32_t;

enum Opcode : uint32_t {
  kLoadOpcode = 0x03,
  kFence = 0x0f,
  kImmediateOperation = 0x13,
  kAuipc = 0x17,
  kStoreOpcode = 0x23,
  kRegisterOperation = 0x33,
  kLui = 0x37,
  kBranch = 0x63,
  kJalr = 0x67,
  kJal = 0x6f,
};
constexpr uint32_t kWfi = 0x10500073;
constexpr uint32_t kEbreak = 0x00100073;
constexpr uint32_t kAlternate = 0x20;  // funct7 of sub and sra
constexpr uint32_t kMultiply = 0x01;

uint32_t bits(uint32_t word, unsigned high, unsigned low) {
  return word >> low & ((2U << (high - low)) - 1);
}
uint32_t sign_from(uint32_t word, unsigned bit) {
  return static_cast<uint32_t>(static_cast<int32_t>(word) >> 31) << bit;
}
uint32_t rd(uint32_t word) { return bits(word, 11, 7); }
uint32_t rs1(uint32_t word) { return bits(word, 19, 15); }
uint32_t rs2(uint32_t word) { return bits(word, 24, 20); }
uint32_t funct3(uint32_t word) { return bits(word, 14, 12); }
uint32_t i_immediate(uint32_t word) { return sign_from(word, 11) | bits(word, 30, 20); }
uint32_t s_immediate(uint32_t word) { return (i_immediate(word) & ~31U) | rd(word); }
uint32_t b_immediate(uint32_t word) {
  return sign_from(word, 12) | bits(word, 7, 7) << 11 | bits(word, 30, 25) << 5 |
         bits(word, 11, 8) << 1;
}
uint32_t j_immediate(uint32_t word) {
  return sign_from(word, 20) | bits(word, 19, 12) << 12 | bits(word, 20, 20) << 11 |
         bits(word, 30, 21) << 1;
}

uint32_t multiply_or_divide(uint32_t function, uint32_t a, uint32_t b) {
  // In 64 bits the one overflowing quotient wraps to what RISC-V asks for.
  const int64_t signed_a = static_cast<int32_t>(a);
  const int64_t signed_b = static_cast<int32_t>(b);
  // clang-format off
  switch (function) {
    case 0: return a * b;
    case 1: return (signed_a * signed_b) >> 32;
    case 2: return (signed_a * b) >> 32;
    case 3: return (std::uint64_t{a} * b) >> 32;
    case 4: return b == 0 ? -1 : signed_a / signed_b;
    case 5: return b == 0 ? ~0U : a / b;
    case 6: return b == 0 ? a : signed_a % signed_b;
    default: return b == 0 ? a : a % b;
  }
  // clang-format on
}

std::optional<uint32_t> compute(uint32_t function, uint32_t variant, uint32_t a, uint32_t b) {
  if (variant == kAlternate && function == 0) return a - b;
  if (variant == kAlternate && function == 5) return static_cast<int32_t>(a) >> (b & 31);
  if (variant != 0) return std::nullopt;
  // clang-format off
  switch (function) {
    case 0: return a + b;
    case 1: return a << (b & 31);
    case 2: return static_cast<int32_t>(a) < static_cast<int32_t>(b);
    case 3: return a < b;
    case 4: return a ^ b;
    case 5: return a >> (b & 31);
    case 6: return a | b;
    default: return a & b;
  }
  // clang-format on
}

std::optional<bool> branch_taken(uint32_t function, uint32_t a, uint32_t b) {
  const bool inverted = (function & 1) != 0;
  // clang-format off
  switch (function >> 1) {
    case 0: return (a == b) != inverted;
    case 2: return (static_cast<int32_t>(a) < static_cast<int32_t>(b)) != inverted;
    case 3: return (a < b) != inverted;
    default: return std::nullopt;
  }
  // clang-format on
}

}  // namespace

Rv32Core::Stop Rv32Core::run(unsigned budget) {
  Stop stop = Stop::kBudget;
  const uint32_t first_pc = pc_;
  const auto first_x = x_;
  for (stored_ = false; budget > 0 && stop == Stop::kBudget; --budget) {
    stop = step();
    if (stop == Stop::kBudget && pc_ == first_pc && !stored_ && x_ == first_x) return Stop::kStuck;
  }
  return stop;
}

void Rv32Core::complete_access(uint32_t value) { retire(access_destination_, value, pc_ + 4); }

void Rv32Core::restart() {
  x_ = {};
  pc_ = 0;
  last_jump_.reset();
  retired_ = 0;
  trap_ = HEDDLE_TRAP_NONE;
}

Rv32Core::Stop Rv32Core::step() {
  if (pc_ % 4 != 0 || pc_ >= memory_.size()) return halt(HEDDLE_TRAP_BAD_JUMP, pc_);
  uint32_t word = 0;
  std::memcpy(&word, &memory_[pc_], 4);
  const uint32_t a = x_[rs1(word)];
  const uint32_t b = x_[rs2(word)];
  const uint32_t function = funct3(word);
  const uint32_t variant = bits(word, 31, 25);
  uint32_t destination = rd(word);
  uint32_t next_pc = pc_ + 4;
  std::optional<uint32_t> result;  // Stays empty for an illegal instruction.

  switch (bits(word, 6, 0)) {
    case kLoadOpcode:
      return load(word);
    case kStoreOpcode:
      return store(word);
    case kLui:
      result = word & ~0xfffU;
      break;
    case kAuipc:
      result = pc_ + (word & ~0xfffU);
      break;
    case kImmediateOperation:
      result = compute(function, function % 4 == 1 ? variant : 0, a, i_immediate(word));
      break;
    case kRegisterOperation:
      result = variant == kMultiply ? multiply_or_divide(function, a, b)
                                    : compute(function, variant, a, b);
      break;
    case kJal:
      last_jump_ = pc_;
      result = next_pc;
      next_pc = pc_ + j_immediate(word);
      break;
    case kJalr:
      last_jump_ = pc_;
      if (function == 0) result = next_pc;
      next_pc = (a + i_immediate(word)) & ~1U;
      break;
    case kBranch:
      if (const std::optional<bool> taken = branch_taken(function, a, b)) {
        if (*taken) next_pc = pc_ + b_immediate(word);
        result = destination = 0;
      }
      break;
    case kFence:
      result = destination = 0;
      break;
    default:
      if (word == kEbreak) return halt(HEDDLE_TRAP_BREAKPOINT, pc_);
      if (word == kWfi) result = 0;
  }
  if (!result) return halt(HEDDLE_TRAP_ILLEGAL_INSTRUCTION, pc_);
  retire(destination, *result, next_pc);
  return word == kWfi ? Stop::kSleep : Stop::kBudget;
}

Rv32Core::Stop Rv32Core::load(uint32_t instruction) {
  const uint32_t function = funct3(instruction);
  if (function == 3 || function > 5) return halt(HEDDLE_TRAP_ILLEGAL_INSTRUCTION, pc_);
  const unsigned size = 1U << (function & 3);
  address_ = x_[rs1(instruction)] + i_immediate(instruction);
  if (address_ % size != 0) return halt(HEDDLE_TRAP_MISALIGNED_ACCESS, address_);
  if (address_ >= memory_.size()) {
    access_destination_ = rd(instruction);
    return size == 4 ? Stop::kLoad : halt(HEDDLE_TRAP_BAD_ACCESS, address_);
  }
  uint32_t value = 0;
  std::memcpy(&value, &memory_[address_], size);
  if (function == 0) value = static_cast<std::int8_t>(value);
  if (function == 1) value = static_cast<std::int16_t>(value);
  retire(rd(instruction), value, pc_ + 4);
  return Stop::kBudget;
}

Rv32Core::Stop Rv32Core::store(uint32_t instruction) {
  if (funct3(instruction) > 2) return halt(HEDDLE_TRAP_ILLEGAL_INSTRUCTION, pc_);
  const unsigned size = 1U << funct3(instruction);
  address_ = x_[rs1(instruction)] + s_immediate(instruction);
  stored_value_ = x_[rs2(instruction)];
  if (address_ % size != 0) return halt(HEDDLE_TRAP_MISALIGNED_ACCESS, address_);
  if (address_ >= memory_.size()) {
    access_destination_ = 0;
    return size == 4 ? Stop::kStore : halt(HEDDLE_TRAP_BAD_ACCESS, address_);
  }
  std::memcpy(&memory_[address_], &stored_value_, size);
  stored_ = true;
  retire(0, 0, pc_ + 4);
  return Stop::kBudget;
}

Rv32Core::Stop Rv32Core::halt(heddle_trap trap, uint32_t address) {
  trap_ = trap;
  address_ = address;
  return Stop::kTrap;
}

void Rv32Core::retire(unsigned destination, uint32_t value, uint32_t next_pc) {
  if (destination != 0) x_[destination] = value;
  pc_ = next_pc;
  ++retired_;
}

}  // namespace heddle::model
