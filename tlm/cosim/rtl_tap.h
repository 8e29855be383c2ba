#pragma once

#include <functional>
#include <memory>

#include "waveforms/probe.h"

class VerilatedVcdC;

namespace heddle::model {

/// Carries the VCD text that Verilator makes of one model to the recorder.
class [[gnu::visibility("default")]] RtlTap {
 public:
  /// `attach` has the model trace into the writer that it is given.
  RtlTap(const waves::Scope& scope, const std::function<void(VerilatedVcdC&)>& attach);
  ~RtlTap();

  void sample() const { sink_->sample_rtl(block_); }

 private:
  class Writer;

  std::unique_ptr<Writer> writer_;
  waves::Sink* sink_;
  waves::SignalId block_;
};

}  // namespace heddle::model
