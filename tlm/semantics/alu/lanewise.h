#pragma once

// Turns a function of one lane into an AluFunction. The function's signature says what it reads:
//
//   Result operation(Modifiers, b)   or   (Modifiers, a, b [, c] [, bool source_predicate])
//
// An operand or result of eight bytes spans two registers. A bool result is the predicate result.

#include <algorithm>
#include <array>
#include <bit>
#include <cfenv>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "tlm/semantics/alu.h"

namespace heddle::model::alu {

using u32 = std::uint32_t;
using s32 = std::int32_t;
using u64 = std::uint64_t;
using s64 = std::int64_t;

struct NoModifiers {
  static constexpr NoModifiers unpack(u32 /*bits*/) { return {}; }
};

/// A result for d and one for pd.
struct Flagged {
  u32 value;
  u32 flag;
};

/// All ones or all zeros. Modifiers that act through masks leave a loop free of branches.
template <class T = u32>
constexpr T mask_if(bool condition) {
  return T{0} - T{condition};
}

/// Comparisons are coded as the set of relations that they accept, with less as bit 0.
template <class Compare, class T>
constexpr bool holds(Compare compare, T a, T b) {
  const u32 relation = a < b ? 1 : a == b ? 2 : a > b ? 4 : 8;
  return (relation & static_cast<u32>(compare)) != 0;
}

constexpr bool combine(spec::Combine how, bool result, bool source) {
  const u32 both = u32{result} & u32{source};
  const u32 one = u32{result} ^ u32 { source };
  return ((both & mask_if(how != spec::Combine::kXor)) |
          (one & mask_if(how == spec::Combine::kOr || how == spec::Combine::kXor))) != 0;
}

constexpr s64 extend(u32 value, unsigned bits, bool is_signed) {
  const u64 top = u64{value} << (64 - bits);
  return is_signed ? static_cast<s64>(top) >> (64 - bits) : static_cast<s64>(top >> (64 - bits));
}

constexpr s64 clamp_to(s64 value, unsigned bits, bool is_signed) {
  const s64 half = s64{1} << (bits - 1);
  return is_signed ? std::clamp(value, -half, half - 1) : std::clamp<s64>(value, 0, 2 * half - 1);
}

inline LaneMask source_predicate(const spec::Instruction& instruction, AluMasks masks) {
  return masks.predicate ^ mask_if(instruction.ps.negated);
}

namespace detail {

inline constexpr auto kLaneBits = [] {
  Lanes bits{};
  for (unsigned lane = 0; lane < spec::kWarpLanes; ++lane) bits.lane[lane] = 1U << lane;
  return bits;
}();

template <class T>
T load(const Lanes* operand, LaneMask predicate, unsigned lane) {
  if constexpr (std::is_same_v<T, bool>) {
    return (predicate & kLaneBits[lane]) != 0;
  } else if constexpr (sizeof(T) == 8) {
    return std::bit_cast<T>(u64{operand[1][lane]} << 32 | operand[0][lane]);
  } else {
    return std::bit_cast<T>(operand[0][lane]);
  }
}

/// Returns the lane's bit of the predicate result.
template <class T>
LaneMask store(Lanes* d, unsigned lane, T result) {
  if constexpr (std::is_same_v<T, bool>) {
    return kLaneBits[lane] & mask_if(result);
  } else if constexpr (std::is_same_v<T, Flagged>) {
    d[0][lane] = result.value;
    return kLaneBits[lane] & (0 - result.flag);
  } else if constexpr (sizeof(T) == 8) {
    d[0][lane] = static_cast<u32>(std::bit_cast<u64>(result));
    d[1][lane] = static_cast<u32>(std::bit_cast<u64>(result) >> 32);
    return 0;
  } else {
    d[0][lane] = std::bit_cast<u32>(result);
    return 0;
  }
}

template <auto kOperation, u32 kLive, class Signature = decltype(kOperation)>
struct Loop;

/// Modifier bits outside kLive are known to be zero.
template <auto kOperation, u32 kLive, class Result, class M, class... Operands>
struct Loop<kOperation, kLive, Result (*)(M, Operands...)> {
  using Modifiers = M;

  template <std::size_t... kIndex>
  static LaneMask over_lanes(const spec::Instruction& instruction,
                             std::array<const Lanes*, 3> sources, Lanes* d, AluMasks masks,
                             std::index_sequence<kIndex...> /*indices*/) {
    constexpr std::size_t kFirst = sizeof...(Operands) == 1 ? 1 : 0;
    const M modifiers = M::unpack(instruction.modifiers & kLive);
    const LaneMask predicate = source_predicate(instruction, masks);
    LaneMask result = 0;
    // d may be a source, but no lane reads what another writes.
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
    for (unsigned lane = 0; lane < spec::kWarpLanes; ++lane) {
      result |= store(
          d, lane,
          kOperation(modifiers, load<Operands>(sources[kFirst + kIndex], predicate, lane)...));
    }
    return result;
  }

  static LaneMask portable(const spec::Instruction& instruction, const Lanes* a, const Lanes* b,
                           const Lanes* c, Lanes* d, AluMasks masks) {
    return over_lanes(instruction, {a, b, c}, d, masks, std::index_sequence_for<Operands...>{});
  }

#ifdef __x86_64__
  [[gnu::target("avx2,fma"), gnu::flatten]] static LaneMask avx2(
      const spec::Instruction& instruction, const Lanes* a, const Lanes* b, const Lanes* c,
      Lanes* d, AluMasks masks) {
    return over_lanes(instruction, {a, b, c}, d, masks, std::index_sequence_for<Operands...>{});
  }
#endif
};

}  // namespace detail

/// For operations too rare or too branchy to gain from vector instructions.
template <auto kOperation>
AluFunction lane_by_lane() {
  return detail::Loop<kOperation, ~0U>::portable;
}

template <auto kOperation, u32 kLive = ~0U>
AluFunction vectorised() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return detail::Loop<kOperation, kLive>::avx2;
  }
#endif
  return lane_by_lane<kOperation>();
}

/// Gives an instruction that uses only the modifiers of kCommon a loop without the others.
template <auto kOperation, u32 kCommon = 0>
AluFunction specialised(const spec::Instruction& instruction) {
  return (instruction.modifiers & ~kCommon) == 0 ? vectorised<kOperation, kCommon>()
                                                 : vectorised<kOperation>();
}

/// As `specialised`, with the host's rounding mode set to the instruction's while it runs.
template <auto kOperation, u32 kCommon = 0>
AluFunction rounded(const spec::Instruction& instruction) {
  using Modifiers = typename detail::Loop<kOperation, 0>::Modifiers;
  if (Modifiers::unpack(instruction.modifiers).rounding == spec::Rounding::kRn) {
    return specialised<kOperation, kCommon>(instruction);
  }
  return [](const spec::Instruction& directed, const Lanes* a, const Lanes* b, const Lanes* c,
            Lanes* d, AluMasks masks) {
    constexpr int kHostModes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    std::fesetround(kHostModes[static_cast<int>(Modifiers::unpack(directed.modifiers).rounding)]);
    const LaneMask result = vectorised<kOperation>()(directed, a, b, c, d, masks);
    std::fesetround(FE_TONEAREST);
    return result;
  };
}

// Each gives null for an instruction of another family.
AluFunction select_integer(const spec::Instruction& instruction);
AluFunction select_video(const spec::Instruction& instruction);
AluFunction select_float(const spec::Instruction& instruction);
AluFunction select_convert(const spec::Instruction& instruction);
AluFunction select_sfu(const spec::Instruction& instruction);
AluFunction select_cross_lane(const spec::Instruction& instruction);

}  // namespace heddle::model::alu
