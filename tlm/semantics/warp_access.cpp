#include "tlm/semantics/warp_access.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace heddle::model {
namespace {

using spec::AtomicOp;
using spec::AtomicType;
using spec::Space;
using Verb = AccessKind::Verb;

template <class Modifiers>
AccessKind plain_kind(Verb verb, const Modifiers& modifiers) {
  AccessKind kind = kind_of(modifiers.size);
  kind.verb = verb;
  kind.space = modifiers.space;
  kind.cache = modifiers.cache;
  kind.wide_address = modifiers.address == spec::Address::kA64;
  return kind;
}

template <class Modifiers>
AccessKind atomic_kind(Verb verb, AtomicOp op, const Modifiers& modifiers) {
  return {.verb = verb,
          .space = modifiers.space,
          .cache = spec::Cache::kCg,
          .op = op,
          .type = modifiers.type,
          .bytes = static_cast<std::uint8_t>(modifiers.type == AtomicType::kU64 ? 8 : 4),
          .wide_address = modifiers.address == spec::Address::kA64};
}

void compute_addresses(const WarpAccess& access, const AccessKind& kind, ResolvedAccess& out) {
  const std::uint32_t offset = access.instruction.immediate;
  const Lanes* a = access.a;
  if (kind.wide_address) {
    for (unsigned lane = 0; lane < 32; ++lane) {
      out.address[lane] =
          (std::uint64_t{a[1][lane]} << 32 | a[0][lane]) + static_cast<std::int32_t>(offset);
    }
  } else {
    for (unsigned lane = 0; lane < 32; ++lane) out.address[lane] = a[0][lane] + offset;
  }
}

/// Turns the generic addresses inside a window into offsets, and returns their lanes.
LaneMask claim_window(std::uint64_t window, LaneMask lanes, ResolvedAccess& out) {
  LaneMask inside = 0;
  for (const unsigned lane : SetBits(lanes)) {
    if (out.address[lane] - window >= HEDDLE_WINDOW_BYTES) continue;
    out.address[lane] -= window;
    inside |= 1U << lane;
  }
  return inside;
}

LaneFault check_lanes(const ResolvedAccess& out, LaneMask lanes, unsigned bytes,
                      std::uint64_t limit, heddle_fault_kind past_limit) {
  for (const unsigned lane : SetBits(lanes)) {
    const std::uint64_t address = out.address[lane];
    if ((address & (bytes - 1)) != 0) return {HEDDLE_FAULT_MISALIGNED, lane, address};
    if ((address | (bytes - 1)) >= limit) return {past_limit, lane, address};
  }
  return {};
}

LaneFault check_atomic(const WarpAccess& access, const ResolvedAccess& out) {
  if (out.local != 0) {
    const unsigned lane = *SetBits(out.local);
    return {HEDDLE_FAULT_ADDRESS_SPACE, lane, out.address[lane]};
  }
  const unsigned needed = spec::required_capability(access.instruction, out.shared != 0);
  if (needed <= access.launch->capability) return {};
  return {HEDDLE_FAULT_CAPABILITY, *SetBits(out.shared != 0 ? out.shared : out.global), 0, needed};
}

std::uint32_t add_floats(std::uint32_t a, std::uint32_t b, bool flush) {
  const auto flushed = [flush](std::uint32_t bits) {
    return flush && (bits & 0x7f800000) == 0 ? bits & 0x80000000 : bits;
  };
  const float sum = std::bit_cast<float>(flushed(a)) + std::bit_cast<float>(flushed(b));
  return std::isnan(sum) ? 0x7fffffff : flushed(std::bit_cast<std::uint32_t>(sum));
}

}  // namespace

AccessKind kind_of(spec::Size size) {
  constexpr std::uint8_t kBytes[] = {1, 1, 2, 2, 4, 8, 16};
  return {.bytes = kBytes[static_cast<unsigned>(size)],
          .sign_extends = size == spec::Size::kS8 || size == spec::Size::kS16};
}

AccessKind kind_of(const spec::Instruction& in) {
  switch (in.opcode) {
    case spec::Opcode::kLd:
      return plain_kind(Verb::kLoad, spec::LdModifiers::unpack(in.modifiers));
    case spec::Opcode::kSt:
      return plain_kind(Verb::kStore, spec::StModifiers::unpack(in.modifiers));
    case spec::Opcode::kAtom: {
      const auto atom = spec::AtomModifiers::unpack(in.modifiers);
      return atomic_kind(Verb::kAtomic, atom.op, atom);
    }
    case spec::Opcode::kCas:
      return atomic_kind(Verb::kCompareAndSwap, AtomicOp::kExch,
                         spec::CasModifiers::unpack(in.modifiers));
    default: {
      AccessKind kind = kind_of(spec::LdcModifiers::unpack(in.modifiers).size);
      kind.verb = Verb::kConstant;
      return kind;
    }
  }
}

LaneFault resolve(const WarpAccess& access, const AccessKind& kind, ResolvedAccess& out) {
  const heddle_launch& launch = access.launch->descriptor;
  compute_addresses(access, kind, out);
  out.shared = kind.space == Space::kShared ? access.lanes : 0;
  out.local = kind.space == Space::kLocal ? access.lanes : 0;
  if (kind.space == Space::kGeneric) {
    out.shared = claim_window(launch.shared_window, access.lanes, out);
    out.local = claim_window(launch.local_window, access.lanes & ~out.shared, out);
  }
  out.global = access.lanes & ~out.shared & ~out.local;
  if (kind.verb == Verb::kConstant) {
    return check_lanes(out, out.global, kind.bytes,
                       launch.banks[access.instruction.bank].size_bytes,
                       HEDDLE_FAULT_CONSTANT_RANGE);
  }

  LaneFault fault = kind.atomic() ? check_atomic(access, out) : LaneFault{};
  if (!fault) fault = check_lanes(out, out.global, kind.bytes, ~0ULL, HEDDLE_FAULT_UNMAPPED);
  if (!fault) {
    fault =
        check_lanes(out, out.shared, kind.bytes, launch.shared_bytes, HEDDLE_FAULT_SHARED_RANGE);
  }
  if (!fault) {
    fault = check_lanes(out, out.local, kind.bytes, launch.local_bytes, HEDDLE_FAULT_LOCAL_RANGE);
  }
  for (const unsigned lane : SetBits(out.local)) {
    const std::uint64_t offset = out.address[lane];
    out.address[lane] = access.local_base + offset / 4 * kLocalWordStride + lane * 4 + offset % 4;
  }
  return fault;
}

void load_lane(const AccessKind& kind, const std::uint8_t* memory, Lanes* d, unsigned lane,
               unsigned word_stride) {
  if (kind.bytes == 1) {
    (*d)[lane] = kind.sign_extends ? static_cast<std::int8_t>(*memory) : *memory;
  } else if (kind.bytes == 2) {
    std::uint16_t half = 0;
    std::memcpy(&half, memory, 2);
    (*d)[lane] = kind.sign_extends ? static_cast<std::int16_t>(half) : half;
  } else {
    for (unsigned word = 0; word < kind.bytes / 4U; ++word) {
      std::memcpy(&d[word][lane], memory + word * word_stride, 4);
    }
  }
}

void store_lane(const AccessKind& kind, std::uint8_t* memory, const Lanes* c, unsigned lane,
                unsigned word_stride) {
  if (kind.bytes == 1) *memory = static_cast<std::uint8_t>((*c)[lane]);
  if (kind.bytes == 2) std::memcpy(memory, &(*c)[lane], 2);
  for (unsigned word = 0; word < kind.bytes / 4U; ++word) {
    std::memcpy(memory + word * word_stride, &c[word][lane], 4);
  }
}

std::uint64_t atomic_result(const AccessKind& kind, bool shared, std::uint64_t old,
                            std::uint64_t operand, std::uint64_t compared) {
  if (kind.verb == Verb::kCompareAndSwap) return old == compared ? operand : old;
  const bool less = kind.type == AtomicType::kS32
                        ? static_cast<std::int32_t>(operand) < static_cast<std::int32_t>(old)
                        : operand < old;
  switch (kind.op) {
    case AtomicOp::kAdd:
      return kind.type == AtomicType::kF32 ? add_floats(old, operand, !shared) : old + operand;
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

void atomic_lane(const AccessKind& kind, bool shared, std::uint8_t* memory,
                 const WarpAccess& access, unsigned lane) {
  const auto value = [&](const Lanes* from) {
    return from[0][lane] | (kind.bytes == 8 ? std::uint64_t{from[1][lane]} << 32 : 0);
  };
  load_lane(kind, memory, access.d, lane);
  const std::uint64_t compared = kind.verb == Verb::kCompareAndSwap ? value(access.b) : 0;
  const std::uint64_t result =
      atomic_result(kind, shared, value(access.d), value(access.c), compared);
  if (kind.bytes == 8) {
    std::memcpy(memory, &result, 8);
  } else {
    std::memcpy(memory, &result, 4);
  }
}

}  // namespace heddle::model
