#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "waveforms/probe.h"

namespace heddle::model {

/// Carries the signals of one Verilated model to the recorder. The model declares them, each at its
/// offset into an array of words, and later stores their values there; the tap finds what changed.
class [[gnu::visibility("default")]] RtlTap {
 public:
  explicit RtlTap(const std::string& top_module) : top_(top_module + '.') {}

  void enter(std::string_view name);
  void leave() { scopes_.pop_back(); }
  void declare_enum(int type, waves::EnumNames names) { enums_[type] = std::move(names); }
  /// `type` is that of an enum, or negative. Variables at one offset are one net.
  void declare(std::uint32_t offset, std::string_view name, int type, int left, int right);

  /// After all declarations. `store_values` has the model bring the words up to date.
  void connect(const waves::Scope& scope, std::function<void()> store_values);
  std::uint32_t* words() { return words_.data(); }

  void sample_before_edge() const { sink_->sample_before_edge(block_); }
  void sample_after_edge() const { sink_->sample_after_edge(block_); }

 private:
  struct Variable {
    waves::Declaration declaration;
    std::uint32_t offset;
  };
  /// Small, as most of the time to find changes goes on fetching these.
  struct Net {
    waves::SignalId signal = 0;
    std::uint8_t width = 0;  ///< 0 for a word of no net.
    bool is_second_word = false;
  };

  std::string path_of(std::string_view name) const;
  std::span<const waves::Sample> changes();

  std::string top_;
  std::vector<std::string> scopes_{""};
  std::map<int, waves::EnumNames> enums_;
  std::vector<Variable> variables_;

  std::vector<std::uint32_t> words_, words_before_;
  std::vector<Net> net_of_word_;
  waves::Sink* sink_ = nullptr;
  unsigned block_ = 0;
};

}  // namespace heddle::model
