#pragma once

#include <algorithm>
#include <bit>
#include <cstring>

#include "tlm/cosim/lockstep/execution_unit.h"

namespace heddle::model {

struct BlockShape {
  const char* library;
  const char* scope;
  unsigned port_lanes;
  unsigned rated_lanes;  ///< What PipeConfig::lanes counts.
  unsigned stages;
};

inline const BlockShape& block_shape(PipeKind kind) {
  static constexpr BlockShape kShapes[] = {{"alu_slice", "slice", 8, 8, 8},
                                           {"alu_sfu", "sfu", 8, 2, 10},
                                           {"alu_fp64", "fp64_", 1, 1, 8},
                                           {"alu_cross_lane", "cross_lane", 32, 32, 2}};
  return kShapes[static_cast<int>(kind)];
}

/// Puts what a block's result port shows in its place among a warp's lanes.
inline void copy_beat(const BlockShape& shape, Lanes* to, unsigned first_lane, const void* port) {
  if (shape.port_lanes == 1) {
    const std::uint64_t value = *static_cast<const std::uint64_t*>(port);
    to[0][first_lane] = static_cast<std::uint32_t>(value);
    to[1][first_lane] = static_cast<std::uint32_t>(value >> 32);
  } else if (shape.port_lanes == spec::kWarpLanes) {
    std::memcpy(to, port, sizeof(Lanes));
  } else {
    std::memcpy(&to[0][first_lane], port, 8 * sizeof(std::uint32_t));
  }
}

/// The twin of the blocks' control: when each beat of each task comes out of a pipe.
class PipeTiming {
 public:
  explicit PipeTiming(const PipeConfig& config)
      : shape(block_shape(config.kind)),
        blocks(std::min(std::bit_ceil((config.lanes + shape.rated_lanes - 1) / shape.rated_lanes),
                        spec::kWarpLanes / shape.port_lanes)),
        beats(spec::kWarpLanes / shape.port_lanes / blocks) {}

  struct Schedule {
    Cycle done = 0;  ///< The cycle in which the last beat's out_valid_o is set.
    unsigned cycles_per_beat = 1;
  };

  Schedule book(spec::Opcode opcode, Cycle now) {
    const unsigned passes = opcode == spec::Opcode::kFmul ? 1 : passes_;
    free_ = std::max(free_, now) + Cycle{beats} * passes;
    return {free_ + shape.stages - 1, passes};
  }

  void reset() { free_ = 0; }

  const BlockShape shape;
  const unsigned blocks, beats;

 private:
  const unsigned passes_ = shape.port_lanes / shape.rated_lanes;
  Cycle free_ = 0;
};

}  // namespace heddle::model
