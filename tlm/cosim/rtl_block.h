#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

class VerilatedFstC;

namespace heddle::model {

class RtlInstance;

/// How a simulation treats its Verilated blocks.
struct RtlOptions {
  /// Hold each block to its twin on every clock.
  bool lockstep = true;
  /// Clock blocks that say they are quiet as well.
  bool never_skip = false;
  /// If not 0, flip-flops and memories power up with random contents from this seed.
  std::uint32_t power_up_seed = 0;
  /// Load the shapes that count line, toggle and `cover property` hits (see rtl_coverage.h).
  bool coverage = false;
  /// Told of each instance as it is made, so that a recorder can trace it.
  std::function<void(RtlInstance&)> on_instance{};
};

/// Thrown by a block's clock. Whoever knows the cycle and the warp makes an RtlMismatch of it.
class RtlAssertionFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One Verilated instance of a shape.
class RtlInstance {
 public:
  virtual ~RtlInstance() = default;
  /// Its scope in a waveform, such as "sm0.scheduler1".
  virtual const char* name() const = 0;
  /// Adds all its signals to `file`, which must not be open yet.
  virtual void trace(VerilatedFstC& file) = 0;
  /// Holds rst_ni low for one clock. A new instance has been reset.
  virtual void reset() = 0;
};

/// A shape seen through the plain structs that its twin takes too.
template <class Inputs, class Outputs>
class RtlBlock : public RtlInstance {
 public:
  /// Drives `in`, gives one rising edge, and samples `out` after it.
  virtual void clock(const Inputs& in, Outputs& out) = 0;
};

/// Loads a shape's library at first use, and makes an instance of it. A library in the folder
/// that HEDDLE_RTL_PATH names takes the place of the built one, so a changed shape needs no link.
std::unique_ptr<RtlInstance> make_rtl_instance(const std::string& shape, const std::string& name,
                                               const RtlOptions& options);

template <class Block>
std::unique_ptr<Block> make_rtl_block(const std::string& shape, const std::string& name,
                                      const RtlOptions& options) {
  return std::unique_ptr<Block>(
      static_cast<Block*>(make_rtl_instance(shape, name, options).release()));
}

}  // namespace heddle::model
