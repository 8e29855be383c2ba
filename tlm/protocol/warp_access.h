#pragma once

#include <cstdint>
#include <cstring>

#include "rtl/spec/isa.h"
#include "tlm/protocol/atomics.h"
#include "tlm/protocol/launch.h"

namespace heddle::model {

/// One warp's instruction of the memory or texture unit, from operands to results.
struct WarpAccess {
  const Lanes *a = nullptr, *b = nullptr, *c = nullptr;  ///< Valid until the access completes.
  LaneMask lanes = 0;                                    ///< Those that execute; never none.
  LaneFault fault;                                       ///< Set by whoever serves the access.
  Lanes* d = nullptr;  ///< Only executing lanes count. Aliases no operand.
  const Launch* launch = nullptr;
  spec::Instruction instruction;
  AccessKind kind;                ///< Of an instruction of the memory unit.
  std::uint64_t id = 0;           ///< Follows the instruction through waveforms and traces.
  unsigned warp = 0;              ///< Its slot in the SM.
  std::uint32_t shared_base = 0;  ///< Where the block's shared memory starts in the SM's.
  std::uint64_t local_base = 0;   ///< The virtual address of the warp's local memory.

  /// Keeps the fault of the lowest lane.
  void raise(const LaneFault& cause) {
    if (!fault || cause.lane < fault.lane) fault = cause;
  }
};

/// A lane's value of 4 or 8 bytes.
inline std::uint64_t value_of(const Lanes* words, unsigned lane, unsigned bytes) {
  return words[0][lane] | (bytes == 8 ? std::uint64_t{words[1][lane]} << 32 : 0);
}
inline void set_value(Lanes* words, unsigned lane, unsigned bytes, std::uint64_t value) {
  words[0][lane] = value;
  if (bytes == 8) words[1][lane] = value >> 32;
}

/// These two move one lane's value between registers and `kind.bytes` of memory whose words lie
/// `word_stride` apart.
inline void load_lane(const AccessKind& kind, const std::uint8_t* memory, Lanes* d, unsigned lane,
                      unsigned word_stride = 4) {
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

inline void store_lane(const AccessKind& kind, std::uint8_t* memory, const Lanes* c, unsigned lane,
                       unsigned word_stride = 4) {
  if (kind.bytes == 1) *memory = static_cast<std::uint8_t>((*c)[lane]);
  if (kind.bytes == 2) std::memcpy(memory, &(*c)[lane], 2);
  for (unsigned word = 0; word < kind.bytes / 4U; ++word) {
    std::memcpy(memory + word * word_stride, &c[word][lane], 4);
  }
}

}  // namespace heddle::model
