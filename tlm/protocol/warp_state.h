// How many warps and blocks an SM can name, and the states that a warp is counted in.
#pragma once

#include <array>
#include <cstdint>

namespace heddle::model {

inline constexpr unsigned kWarpsPerSm = 64;
inline constexpr unsigned kBlockSlots = 16;
inline constexpr unsigned kMostExpectedWarps = 63;  ///< a barrier counts modulo 64
inline constexpr unsigned kStackEntriesOnChip = 8;  ///< for each warp

using SlotMask = std::uint32_t;  ///< a bit for each warp slot of one scheduler
using WarpMask = std::uint64_t;  ///< a bit for each warp of the SM

/// What a warp is doing, or why it cannot issue.
enum class WarpState : std::uint8_t {
  kFree,
  kReady,       ///< waits only for its unit, or for its turn
  kDependency,  ///< waits for a result
  kFetch,       ///< waits for its next instruction
  kBranch,      ///< its path is being resolved, or its stack popped or filled
  kBarrier,
  kMemoryBarrier,
  kDraining,  ///< has ended, and waits for its last results
  kFaulted,   ///< met an illegal instruction
};
inline constexpr unsigned kWarpStates = 9;
inline constexpr std::array<const char*, kWarpStates> kWarpStateNames = {
    "free",    "ready",          "dependency", "fetch",  "branch",
    "barrier", "memory_barrier", "draining",   "faulted"};

/// The slots in each state, indexed by WarpState.
using SlotStates = std::array<SlotMask, kWarpStates>;

}  // namespace heddle::model
