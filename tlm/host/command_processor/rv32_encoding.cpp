#include "tlm/host/command_processor/rv32_encoding.h"

#include <initializer_list>

namespace heddle::model::rv32 {
namespace {

using std::uint32_t;

constexpr uint32_t kRa = 1, kSp = 2;
enum Function : uint32_t { kAdd, kShiftLeft, kWord, kXor = 4, kShiftRight, kOr, kAnd };

/// The immediate whose bits lie in `word` from bit `from` down, in the order of `places`.
uint32_t scattered(uint32_t word, unsigned from, std::initializer_list<unsigned> places) {
  uint32_t value = 0;
  for (const unsigned place : places) value |= (word >> from-- & 1) << place;
  return value;
}

uint32_t extend_sign(uint32_t value, unsigned sign_bit) {
  return static_cast<std::int32_t>(value << (31 - sign_bit)) >> (31 - sign_bit);
}

/// Three bits name one of x8 to x15.
uint32_t short_register(uint32_t half, unsigned low) { return 8 + bits(half, low + 2, low); }

uint32_t small_immediate(uint32_t half) {
  return extend_sign(bits(half, 12, 12) << 5 | bits(half, 6, 2), 5);
}

Instruction shift(Function direction, uint32_t target, uint32_t half, uint32_t variant = 0) {
  if (bits(half, 12, 12) != 0) return {};
  return {kImmediateOperation, direction, target, target, 0, bits(half, 6, 2), variant};
}

Instruction quadrant0(uint32_t half) {
  const uint32_t base = short_register(half, 7), data = short_register(half, 2);
  const uint32_t offset = scattered(half, 12, {5, 4, 3}) | scattered(half, 6, {2, 6});
  switch (bits(half, 15, 13)) {
    case 0: {
      const uint32_t size = scattered(half, 12, {5, 4, 9, 8, 7, 6, 2, 3});
      return size == 0 ? Instruction{} : Instruction{kImmediateOperation, kAdd, data, kSp, 0, size};
    }
    case 2:
      return {kLoad, kWord, data, base, 0, offset};
    case 6:
      return {kStore, kWord, 0, base, data, offset};
    default:
      return {};
  }
}

Instruction arithmetic(uint32_t half) {
  const uint32_t target = short_register(half, 7);
  switch (bits(half, 11, 10)) {
    case 0:
      return shift(kShiftRight, target, half);
    case 1:
      return shift(kShiftRight, target, half, kAlternate);
    case 2:
      return {kImmediateOperation, kAnd, target, target, 0, small_immediate(half)};
    default: {
      if (bits(half, 12, 12) != 0) return {};
      constexpr Function kFunctions[] = {kAdd, kXor, kOr, kAnd};
      const Function function = kFunctions[bits(half, 6, 5)];
      const uint32_t variant = function == kAdd ? kAlternate : 0;
      return {kRegisterOperation, function, target, target, short_register(half, 2), 0, variant};
    }
  }
}

Instruction quadrant1(uint32_t half) {
  const uint32_t rd = bits(half, 11, 7), function = bits(half, 15, 13);
  switch (function) {
    case 0:
    case 2:
      return {kImmediateOperation, kAdd, rd, function == 0 ? rd : 0, 0, small_immediate(half)};
    case 1:
    case 5: {
      const uint32_t offset = scattered(half, 12, {11, 4, 9, 8, 10, 6, 7, 3, 2, 1, 5});
      return {kJal, 0, function == 1 ? kRa : 0, 0, 0, extend_sign(offset, 11)};
    }
    case 3: {
      if (small_immediate(half) == 0) return {};
      if (rd != kSp) return {kLui, 0, rd, 0, 0, small_immediate(half) << 12};
      const uint32_t size = scattered(half, 12, {9}) | scattered(half, 6, {4, 6, 8, 7, 5});
      return {kImmediateOperation, kAdd, kSp, kSp, 0, extend_sign(size, 9)};
    }
    case 4:
      return arithmetic(half);
    default: {
      const uint32_t offset = scattered(half, 12, {8, 4, 3}) | scattered(half, 6, {7, 6, 2, 1, 5});
      return {kBranch, function - 6, 0, short_register(half, 7), 0, extend_sign(offset, 8)};
    }
  }
}

Instruction quadrant2(uint32_t half) {
  const uint32_t rd = bits(half, 11, 7), rs2 = bits(half, 6, 2);
  switch (bits(half, 15, 13)) {
    case 0:
      return shift(kShiftLeft, rd, half);
    case 2: {
      const uint32_t offset = scattered(half, 12, {5}) | scattered(half, 6, {4, 3, 2, 7, 6});
      return rd == 0 ? Instruction{} : Instruction{kLoad, kWord, rd, kSp, 0, offset};
    }
    case 4: {
      const bool adds_or_links = bits(half, 12, 12) != 0;
      if (rs2 != 0) return {kRegisterOperation, kAdd, rd, adds_or_links ? rd : 0, rs2};
      if (rd != 0) return {kJalr, 0, adds_or_links ? kRa : 0, rd};
      return adds_or_links ? decode(kEbreak) : Instruction{};
    }
    case 6:
      return {kStore, kWord, 0, kSp, rs2, scattered(half, 12, {5, 4, 3, 2, 7, 6})};
    default:
      return {};
  }
}

uint32_t immediate_of(uint32_t word) {
  const uint32_t plain = extend_sign(bits(word, 31, 20), 11);
  switch (bits(word, 6, 0)) {
    case kLui:
    case kAuipc:
      return word & ~0xfffU;
    case kStore:
      return (plain & ~31U) | bits(word, 11, 7);
    case kBranch:
      return (plain & ~0x81fU) | bits(word, 7, 7) << 11 | bits(word, 11, 8) << 1;
    case kJal:
      return (plain & ~0xff801U) | (word & 0xff000) | bits(word, 20, 20) << 11;
    default:
      return plain;
  }
}

}  // namespace

Instruction decode(uint32_t word) {
  return {bits(word, 6, 0),   bits(word, 14, 12), bits(word, 11, 7), bits(word, 19, 15),
          bits(word, 24, 20), immediate_of(word), bits(word, 31, 25)};
}

Instruction decode_compressed(std::uint16_t half) {
  return half % 4 == 0 ? quadrant0(half) : half % 4 == 1 ? quadrant1(half) : quadrant2(half);
}

}  // namespace heddle::model::rv32
