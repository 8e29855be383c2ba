#pragma once

#include <functional>
#include <map>

#include "firmware/compiler/ptx/emitter.h"

namespace heddle::compiler::ptx {

/// Keeps one kernel's code in proportion to its PTX. A division or a square root takes up to a
/// hundred instructions, so past the first few hundred of them each kind is a call.
class Routines {
 public:
  using Sequence = std::function<Value(Emitter&, const Value& a, const Value& b)>;

  /// Emits `sequence`, or a call of it. The result is as wide as `a`. Statements with one
  /// opcode must have the same sequence.
  Value compute(Emitter& emit, const Value& a, const Value& b, const Sequence& sequence);

  /// Routines are numbered apart from a program's functions.
  static bool is_routine(std::uint32_t function) { return function >= kFirstNumber; }
  ir::Function take(std::uint32_t function) { return std::move(bodies_[function - kFirstNumber]); }

 private:
  static constexpr std::uint32_t kFirstNumber = 1U << 30;
  static constexpr unsigned kMostWrittenOut = 256;

  unsigned written_out_ = 0;
  std::map<std::string_view, std::uint32_t> numbers_;  // By opcode.
  std::vector<ir::Function> bodies_;
};

}  // namespace heddle::compiler::ptx
