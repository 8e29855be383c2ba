#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "rtl/spec/launch.h"

namespace heddle::spec {

inline constexpr unsigned kMostSms = 128;
using SmSet = std::bitset<kMostSms>;

/// What software may know of a chip: nothing but 32-bit words, so that registers can show it.
struct Limits {
  std::uint32_t capability = 0;  ///< 13 is compute capability 1.3.
  std::uint32_t sms = 0;
  std::uint32_t shader_clock_mhz = 0;
  std::uint32_t address_bits = 0;  ///< Of a global address in a kernel: 32 or 64.
  std::uint32_t concurrent_kernels = 0;

  std::uint32_t threads_per_block = 0;
  std::uint32_t block_x = 0, block_y = 0, block_z = 0;
  std::uint32_t grid_x = 0, grid_y = 0, grid_z = 0;
  std::uint32_t blocks_per_sm = 0;
  std::uint32_t warps_per_sm = 0;

  std::uint32_t registers_per_sm = 0;
  std::uint32_t registers_per_thread = 0;
  std::uint32_t registers_by_block = 0;  ///< 1: given to a block as a whole; 0: to each warp.
  std::uint32_t register_unit = 0;
  std::uint32_t warp_granularity = 0;

  std::uint32_t shared_bytes_per_sm = 0;  ///< The most, which is also the default.
  std::uint32_t shared_unit_bytes = 0;
  std::uint32_t shared_carve_step_bytes = 0;  ///< The rest may go to L1 in these steps; 0: none.
  std::uint32_t parameters_in_shared = 0;     ///< 1: they count against a block's shared memory.
  std::uint32_t parameter_bytes = 0;
  std::uint32_t local_bytes_per_thread = 0;

  template <class Visit>
  void visit(Visit& v) {
    v("capability", capability, 10U, 30U);
    v("sms", sms, 1U, kMostSms);
    v("shader_clock_mhz", shader_clock_mhz, 1U, 10000U);
    v("address_bits", address_bits, 32U, 64U);
    v("concurrent_kernels", concurrent_kernels, 1U, 32U);
    v("threads_per_block", threads_per_block, 32U, 1024U);
    v("block_x", block_x, 1U, 1024U);
    v("block_y", block_y, 1U, 1024U);
    v("block_z", block_z, 1U, 1024U);
    v("grid_x", grid_x, 1U, 0x7fffffffU);
    v("grid_y", grid_y, 1U, 65535U);
    v("grid_z", grid_z, 1U, 65535U);
    v("blocks_per_sm", blocks_per_sm, 1U, 16U);
    v("warps_per_sm", warps_per_sm, 1U, 64U);
    v("registers_per_sm", registers_per_sm, 1024U, 1U << 18);
    v("registers_per_thread", registers_per_thread, 16U, 128U);
    v("registers_by_block", registers_by_block, 0U, 1U);
    v("register_unit", register_unit, 32U, 4096U);
    v("warp_granularity", warp_granularity, 1U, 8U);
    v("shared_bytes_per_sm", shared_bytes_per_sm, 1024U, 1U << 18);
    v("shared_unit_bytes", shared_unit_bytes, 16U, 4096U);
    v("shared_carve_step_bytes", shared_carve_step_bytes, 0U, 1U << 18);
    v("parameters_in_shared", parameters_in_shared, 0U, 1U);
    v("parameter_bytes", parameter_bytes, 16U, 32768U);
    v("local_bytes_per_thread", local_bytes_per_thread, 0U, 1U << 24);
  }
};

/// What one block asks of an SM.
struct BlockNeeds {
  std::uint32_t threads = 0;
  std::uint32_t registers = 0;     ///< For each thread.
  std::uint32_t shared_bytes = 0;  ///< With the parameters, where those live there.
};

/// What a block takes once its needs are rounded to the chip's units.
struct BlockFootprint {
  std::uint32_t warps = 0, registers = 0, shared_bytes = 0;
};

struct Occupancy {
  std::uint32_t blocks_per_sm = 0;  ///< 0: the launch is impossible.
  std::uint32_t warps_per_sm = 0;
  double fraction = 0;
  std::string_view
      limited_by;  ///< The first of "blocks", "warps", "registers", "shared" that binds.
  std::uint32_t by_warps = 0, by_registers = 0, by_shared = 0;  ///< Blocks; ~0 for no limit.
};

/// The shared memory that a launch's parameters and launch data take from each block.
std::uint32_t parameter_shared_bytes(const Limits& limits, std::uint32_t parameter_bytes);
BlockNeeds needs_of(const Limits& limits, const heddle_launch& launch);
BlockFootprint footprint_of(const Limits& limits, const BlockNeeds& needs);
/// The split of an SM nearest to the one preferred that holds a block; 0 prefers the default.
std::uint32_t shared_carve_bytes(const Limits& limits, const BlockNeeds& needs,
                                 std::uint32_t preferred_bytes);
Occupancy occupancy_of(const Limits& limits, const BlockNeeds& needs,
                       std::uint32_t preferred_carve_bytes = 0);

/// Why the chip cannot run this launch, if it cannot.
std::optional<std::string> launch_problem(const Limits& limits, const heddle_launch& launch);

}  // namespace heddle::spec
