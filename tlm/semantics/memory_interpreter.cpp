#include "tlm/semantics/memory_interpreter.h"

#include <cstring>
#include <utility>

#include "tlm/base/lane_operations.h"
#include "tlm/semantics/sampler.h"

namespace heddle::model {
namespace {

using Verb = AccessKind::Verb;

constexpr std::uint32_t kInPage = HEDDLE_PAGE_BYTES - 1;

/// Where the lanes go. An idle lane is given the first executing lane's address.
struct Spread {
  Lanes low;
  std::uint32_t any_bits = 0, differing_bits = 0, highest = 0, gaps = 0;
};

[[gnu::always_inline]] inline void measure(const Lanes& a, std::uint32_t offset, LaneMask lanes,
                                           Spread& out) {
  const std::uint32_t first = a[*SetBits(lanes)] + offset;
  std::uint32_t any_bits = 0, differing_bits = 0, highest = 0, gaps = 0;
  for (unsigned lane = 0; lane < 32; ++lane) {
    const std::uint32_t own = a[lane] + offset;
    const std::uint32_t low = (lanes & kLaneBits[lane]) != 0 ? own : first;
    out.low[lane] = low;
    any_bits |= low;
    differing_bits |= low ^ first;
    highest = low > highest ? low : highest;
    gaps |= low ^ (first + 4 * lane);
  }
  out.any_bits = any_bits;
  out.differing_bits = differing_bits;
  out.highest = highest;
  out.gaps = gaps;
}

/// Whether the lanes' 64-bit addresses, offset included, all have the upper word of `first`.
[[gnu::always_inline]] inline bool share_upper_word(const Lanes* a, LaneMask lanes,
                                                    unsigned first) {
  std::uint32_t differing = 0;
  for (unsigned lane = 0; lane < 32; ++lane) {
    const std::uint32_t bits = (a[1][lane] ^ a[1][first]) | (a[0][lane] ^ a[0][first]) >> 31;
    differing |= (lanes & kLaneBits[lane]) != 0 ? bits : 0;
  }
  return differing == 0;
}

[[gnu::always_inline]] inline void load_words(const std::uint8_t* base, std::uint32_t in_base,
                                              const Spread& spread, unsigned words, LaneMask lanes,
                                              Lanes* d) {
  for (unsigned word = 0; word < words; ++word, base += 4) {
    Lanes value;
    if (spread.differing_bits == 0) {
      std::uint32_t same = 0;
      std::memcpy(&same, base + (spread.low[0] & in_base), 4);
      value = broadcast(same);
    } else if (spread.gaps == 0) {
      std::memcpy(&value, base + (spread.low[0] & in_base), sizeof value);
    } else {
#pragma GCC unroll 32
      for (unsigned lane = 0; lane < 32; ++lane)
        std::memcpy(&value[lane], base + (spread.low[lane] & in_base), 4);
    }
    if (lanes == kAllLanes) {
      d[word] = value;
    } else {
      merge(d[word], value, expand(lanes));
    }
  }
}

[[gnu::always_inline]] inline void store_words(std::uint8_t* base, std::uint32_t in_base,
                                               const Spread& spread, unsigned words, LaneMask lanes,
                                               const Lanes* c) {
  if (spread.gaps == 0) {
    std::memcpy(base + (spread.low[0] & in_base), c, sizeof *c);
    return;
  }
  for (unsigned word = 0; word < words; ++word, base += 4) {
    for (const unsigned lane : SetBits(lanes))
      std::memcpy(base + (spread.low[lane] & in_base), &c[word][lane], 4);
  }
}

void apply(const WarpAccess& access, const AccessKind& kind, bool shared, std::uint8_t* bytes,
           unsigned lane, unsigned word_stride = 4) {
  if (kind.atomic()) {
    const std::uint64_t compared =
        kind.verb == Verb::kCompareAndSwap ? value_of(access.b, lane, kind.bytes) : 0;
    set_value(access.d, lane, kind.bytes,
              apply_atomic(kind, shared, bytes, value_of(access.c, lane, kind.bytes), compared));
  } else if (kind.verb == Verb::kStore) {
    store_lane(kind, bytes, access.c, lane, word_stride);
  } else {
    load_lane(kind, bytes, access.d, lane, word_stride);
  }
}

LaneFault refusal(VirtualMemory& memory, std::uint64_t address, unsigned lane) {
  return {memory.find(address) != nullptr ? HEDDLE_FAULT_READ_ONLY : HEDDLE_FAULT_UNMAPPED, lane,
          address};
}

LaneFault apply_virtual(const WarpAccess& access, const AccessKind& kind, std::uint64_t address,
                        unsigned lane, unsigned word_stride, VirtualMemory& memory) {
  const VirtualMemory::Page* page = memory.find(address);
  if (page == nullptr || (page->read_only && kind.writes())) return refusal(memory, address, lane);
  const unsigned span = kind.bytes <= 4 ? kind.bytes : (kind.bytes / 4 - 1) * word_stride + 4;
  if (page->bytes != nullptr && (address & kInPage) + span <= HEDDLE_PAGE_BYTES) {
    apply(access, kind, false, page->bytes + (address & kInPage), lane, word_stride);
    return {};
  }
  std::uint8_t copy[4 * kLocalWordStride];
  if (!memory.read(address, copy, span)) return {HEDDLE_FAULT_UNMAPPED, lane, address};
  apply(access, kind, false, copy, lane, word_stride);
  return !kind.writes() || memory.write(address, copy, span) ? LaneFault{}
                                                             : refusal(memory, address, lane);
}

LaneFault run_texture(const WarpAccess& access, VirtualMemory& memory) {
  const bool stores = access.instruction.opcode == spec::Opcode::kSust;
  spec::TextureDescriptor texture;
  std::uint64_t loaded = ~0ULL;
  for (const unsigned lane : SetBits(access.lanes)) {
    const std::uint64_t address = descriptor_address(access, lane);
    if (std::exchange(loaded, address) != address &&
        !memory.read(address, &texture, sizeof texture)) {
      return {HEDDLE_FAULT_TEXTURE, lane, address};
    }
    LaneTexels texels;
    if (const LaneFault fault = locate_texels(access, lane, texture, texels)) return fault;
    for (Texel& texel : texels.touched()) {
      if (!(stores ? memory.write(texel.address, texel.data.data(), texels.size_bytes)
                   : memory.read(texel.address, texel.data.data(), texels.size_bytes))) {
        return refusal(memory, texel.address, lane);
      }
    }
    if (!stores) deliver_texels(access, lane, texture, texels);
  }
  return {};
}

}  // namespace

[[gnu::target_clones("avx2", "default")]] static bool simple_access(const Operation& operation,
                                                                    LaneMask lanes, const Lanes* a,
                                                                    const Lanes* c, Lanes* d,
                                                                    std::span<std::uint8_t> shared,
                                                                    VirtualMemory& memory) {
  const AccessKind& kind = operation.access;
  const std::uint32_t offset = operation.instruction.immediate;
  Spread spread;
  measure(*a, offset, lanes, spread);
  if ((spread.any_bits & (kind.bytes - 1)) != 0) return false;

  std::uint8_t* base = shared.data();
  std::uint32_t in_base = ~0U;
  if (kind.space == spec::Space::kShared) {
    if (kind.wide_address || std::uint64_t{spread.highest} + kind.bytes > shared.size())
      return false;
  } else {
    if (spread.differing_bits > kInPage) return false;
    const unsigned first = *SetBits(lanes);
    std::uint64_t address = spread.low[first];
    if (kind.wide_address) {
      if (!share_upper_word(a, lanes, first)) return false;
      address =
          (std::uint64_t{a[1][first]} << 32 | a[0][first]) + static_cast<std::int32_t>(offset);
    }
    const VirtualMemory::Page* page = memory.find(address);
    if (page == nullptr || page->bytes == nullptr || (page->read_only && kind.writes()))
      return false;
    base = page->bytes;
    in_base = kInPage;
  }
  if (kind.verb == Verb::kLoad) {
    load_words(base, in_base, spread, kind.bytes / 4, lanes, d);
  } else {
    store_words(base, in_base, spread, kind.bytes / 4, lanes, c);
  }
  return true;
}

bool try_simple_access(const Operation& operation, LaneMask lanes, const Lanes* a, const Lanes* c,
                       Lanes* d, std::span<std::uint8_t> shared, VirtualMemory& memory) {
  const AccessKind& kind = operation.access;
  return operation.unit == spec::Unit::kMemory && kind.verb <= Verb::kStore && kind.bytes >= 4 &&
         kind.space <= spec::Space::kShared &&
         simple_access(operation, lanes, a, c, d, shared, memory);
}

LaneFault run_access(const WarpAccess& access, const Operation& operation, std::uint8_t* shared,
                     VirtualMemory& memory) {
  if (operation.unit == spec::Unit::kTexture) return run_texture(access, memory);
  const AccessKind& kind = operation.access;
  ResolvedAccess resolved;
  if (const LaneFault fault = resolve(access, kind, resolved)) return fault;
  const auto is_mapped = [&](std::uint64_t address) { return memory.find(address) != nullptr; };
  if (const LaneFault fault = check_before_atomic(access, kind, resolved, is_mapped)) return fault;

  std::uint64_t base = 0;
  if (kind.verb == Verb::kConstant) {
    if (access.instruction.bank == HEDDLE_BANK_LAUNCH) {
      for (const unsigned lane : SetBits(access.lanes)) {
        load_lane(kind, &access.launch->launch_bank[resolved.address[lane]], access.d, lane);
      }
      return {};
    }
    base = access.launch->descriptor.banks[access.instruction.bank].address;
  }
  for (const unsigned lane : SetBits(resolved.shared))
    apply(access, kind, true, shared + resolved.address[lane], lane);
  for (const unsigned lane : SetBits(resolved.global | resolved.local)) {
    const unsigned word_stride = (resolved.local >> lane & 1) != 0 ? kLocalWordStride : 4;
    if (const LaneFault fault =
            apply_virtual(access, kind, base + resolved.address[lane], lane, word_stride, memory)) {
      return fault;
    }
  }
  return {};
}

}  // namespace heddle::model
