// What a lane's access is, and what an atomic leaves in memory: all that a memory needs to know of
// instructions.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "rtl/spec/isa.h"

namespace heddle::model {

/// The modifiers of ld, st, ldc, atom and cas in one form.
struct AccessKind {
  enum class Verb : std::uint8_t { kLoad, kStore, kConstant, kAtomic, kCompareAndSwap };
  Verb verb = Verb::kLoad;
  spec::Space space = spec::Space::kGlobal;
  spec::Cache cache = spec::Cache::kCa;
  spec::AtomicOp op = spec::AtomicOp::kExch;
  spec::AtomicType type = spec::AtomicType::kU32;
  std::uint8_t bytes = 4;  ///< For each lane.
  bool sign_extends = false;
  bool wide_address = false;

  bool atomic() const { return verb == Verb::kAtomic || verb == Verb::kCompareAndSwap; }
  bool writes() const { return verb == Verb::kStore || atomic(); }
};

inline std::uint32_t add_atomic_floats(std::uint32_t a, std::uint32_t b, bool flush) {
  const auto flushed = [flush](std::uint32_t bits) {
    return flush && (bits & 0x7f800000) == 0 ? bits & 0x80000000 : bits;
  };
  const float sum = std::bit_cast<float>(flushed(a)) + std::bit_cast<float>(flushed(b));
  return std::isnan(sum) ? 0x7fffffff : flushed(std::bit_cast<std::uint32_t>(sum));
}

/// As on silicon, add.f32 flushes denormals except in shared memory.
inline std::uint64_t atomic_result(const AccessKind& kind, bool shared, std::uint64_t old,
                                   std::uint64_t operand, std::uint64_t compared) {
  using spec::AtomicOp;
  if (kind.verb == AccessKind::Verb::kCompareAndSwap) return old == compared ? operand : old;
  const bool less = kind.type == spec::AtomicType::kS32
                        ? static_cast<std::int32_t>(operand) < static_cast<std::int32_t>(old)
                        : operand < old;
  switch (kind.op) {
    case AtomicOp::kAdd:
      return kind.type == spec::AtomicType::kF32 ? add_atomic_floats(old, operand, !shared)
                                                 : old + operand;
    case AtomicOp::kMin:
      return less ? operand : old;
    case AtomicOp::kMax:
      return less ? old : operand;
    case AtomicOp::kInc:
      return old >= operand ? 0 : old + 1;
    case AtomicOp::kDec:
      return old == 0 || old > operand ? operand : old - 1;
    case AtomicOp::kAnd:
      return old & operand;
    case AtomicOp::kOr:
      return old | operand;
    case AtomicOp::kXor:
      return old ^ operand;
    case AtomicOp::kExch:
      break;
  }
  return operand;
}

/// Applies one lane's atomic to `memory`, and returns the old value.
inline std::uint64_t apply_atomic(const AccessKind& kind, bool shared, std::uint8_t* memory,
                                  std::uint64_t operand, std::uint64_t compared) {
  const auto apply = [&]<class Word>(Word old) {
    std::memcpy(&old, memory, sizeof old);
    const Word result = atomic_result(kind, shared, old, operand, compared);
    std::memcpy(memory, &result, sizeof result);
    return old;
  };
  return kind.bytes == 8 ? apply(std::uint64_t{}) : apply(std::uint32_t{});
}

}  // namespace heddle::model
