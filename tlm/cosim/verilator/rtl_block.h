#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>

#include "waveforms/probe.h"

namespace heddle::model {

inline constexpr std::array kShapes = {"scheduler", "barrier_unit", "alu_slice",
                                       "alu_sfu",   "alu_fp64",     "alu_cross_lane"};
/// Names a folder whose libraries take the place of the built ones, so a change needs no link.
inline constexpr const char* kRtlPathVariable = "HEDDLE_RTL_PATH";

/// How a simulation treats its Verilated blocks.
struct RtlOptions {
  /// Hold each block to its twin on every clock.
  bool lockstep = true;
  /// Clock blocks that say they are quiet as well.
  bool never_skip = false;
  /// If not 0, flip-flops and memories power up with random contents from this seed.
  std::uint32_t power_up_seed = 0;
  /// If not 0, write-back refuses results of the arithmetic blocks at random, from this seed.
  std::uint32_t stall_seed = 0;
  /// Load the shapes that count line, toggle and `cover property` hits, and count instructions.
  bool coverage = false;
};

/// Thrown by a block's clock. Whoever knows the cycle and the warp makes an RtlMismatch of it.
class [[gnu::visibility("default")]] RtlAssertionFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class WarpInspector;

/// One Verilated instance of a shape.
class RtlInstance {
 public:
  virtual ~RtlInstance() = default;
  /// Holds rst_ni low for one clock. A new instance has been reset.
  virtual void reset() = 0;
  /// Shows all its signals in `scope`, before and after each clock edge.
  virtual void record(const waves::Scope& scope) = 0;
  /// Null unless this is a scheduler with our registers. It must not outlive the instance.
  virtual std::shared_ptr<const WarpInspector> inspector() const = 0;
};

/// A shape seen through the plain structs that its twin takes too.
template <class Inputs, class Outputs>
class RtlBlock : public RtlInstance {
 public:
  /// Drives `in`, gives one rising edge, and samples `out` after it.
  virtual void clock(const Inputs& in, Outputs& out) = 0;
};

/// Says on standard error which libraries HEDDLE_RTL_PATH replaces, once in a process and at the
/// latest when a shape is loaded. Returns whether it is set. Throws InputError if it
/// replaces none.
[[gnu::visibility("default")]] bool announce_replaced_shapes();

/// Loads a shape's library at first use, and makes an instance of it.
[[gnu::visibility("default")]] std::unique_ptr<RtlInstance> make_rtl_instance(
    const std::string& shape, const RtlOptions& options);

/// `name` is the block's scope in a waveform, such as "gpu.sm0.scheduler1".
template <class Block>
std::unique_ptr<Block> make_rtl_block(const std::string& shape, const std::string& name,
                                      const RtlOptions& options) {
  std::unique_ptr<RtlInstance> instance = make_rtl_instance(shape, options);
  if (const waves::Scope scope{name + ".rtl"}) instance->record(scope);
  return std::unique_ptr<Block>(static_cast<Block*>(instance.release()));
}

}  // namespace heddle::model
