#pragma once

#include <cstdint>
#include <span>

#include "rtl/spec/fault.h"
#include "rtl/spec/isa.h"
#include "rtl/spec/launch.h"
#include "tlm/base/lanes.h"

namespace heddle::model {

/// What every warp of a launch sees of memory.
struct LaunchMemory {
  heddle_launch descriptor{};
  std::uint64_t page_table_root = 0;
  unsigned capability = 0;               ///< The chip's.
  std::uint32_t shared_carve_bytes = 0;  ///< The split of shared memory and L1 that it runs with.
  std::span<const std::uint8_t> launch_bank;  ///< Constant bank 0.
};

struct LaneFault {
  heddle_fault_kind kind = HEDDLE_FAULT_NONE;
  unsigned lane = 0;
  std::uint64_t address = 0;
  std::uint32_t detail = 0;

  explicit operator bool() const { return kind != HEDDLE_FAULT_NONE; }
};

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
AccessKind kind_of(const spec::Instruction& instruction);
AccessKind kind_of(spec::Size size);

/// One warp's instruction of the memory or texture unit, from operands to results.
struct WarpAccess {
  const LaunchMemory* launch = nullptr;
  spec::Instruction instruction;
  AccessKind kind;                ///< Of an instruction of the memory unit.
  std::uint64_t id = 0;           ///< Follows the instruction through waveforms and traces.
  unsigned warp = 0;              ///< Its slot in the SM.
  LaneMask lanes = 0;             ///< Those that execute; never none.
  std::uint32_t shared_base = 0;  ///< Where the block's shared memory starts in the SM's.
  std::uint64_t local_base = 0;   ///< The virtual address of the warp's local memory.
  const Lanes *a = nullptr, *b = nullptr, *c = nullptr;  ///< Valid until the access completes.
  Lanes* d = nullptr;  ///< Only executing lanes are written. Aliases no operand.
  LaneFault fault;     ///< Set by whoever serves the access.
};

/// Where each executing lane goes. A generic access may reach all three spaces at once.
struct ResolvedAccess {
  LaneMask global = 0;  ///< `address` is virtual; for ldc, an offset in the bank.
  LaneMask shared = 0;  ///< `address` is an offset in the block's shared memory.
  LaneMask local =
      0;  ///< `address` is that of the lane's first word; later ones are kLocalWordStride apart.
  std::uint64_t address[32];
};
inline constexpr unsigned kLocalWordStride = 128;

/// Finds every fault that needs no page table: alignment, range, space and capability.
LaneFault resolve(const WarpAccess& access, const AccessKind& kind, ResolvedAccess& out);

/// Moves one lane's value between registers and `kind.bytes` of memory whose words lie
/// `word_stride` apart.
void load_lane(const AccessKind& kind, const std::uint8_t* memory, Lanes* d, unsigned lane,
               unsigned word_stride = 4);
void store_lane(const AccessKind& kind, std::uint8_t* memory, const Lanes* c, unsigned lane,
                unsigned word_stride = 4);

/// What an atomic leaves in memory. As on silicon, add.f32 flushes denormals except in shared
/// memory.
std::uint64_t atomic_result(const AccessKind& kind, bool shared, std::uint64_t old,
                            std::uint64_t operand, std::uint64_t compared);
/// Applies one lane's atomic to `memory`, and puts the old value in the access's d.
void atomic_lane(const AccessKind& kind, bool shared, std::uint8_t* memory,
                 const WarpAccess& access, unsigned lane);

}  // namespace heddle::model
