#pragma once

#include <fmt/core.h>

#include <array>
#include <cstdint>
#include <random>
#include <systemc>

#include "rtl/spec/registers.h"
#include "tlm/base/picoseconds.h"
#include "tlm/host/host_options.h"

namespace heddle::model {

inline std::uint64_t now_ps() { return sc_core::sc_time_stamp().value(); }
inline std::uint64_t now_ns() { return now_ps() / 1000; }

/// How the parts of the host interface get attention: the driver's through interrupt causes, and
/// the user's through mistakes and the trace. It also decides on injected faults and jitter.
class Attention {
 public:
  explicit Attention(const HostOptions& options)
      : options_(options), random_(options.jitter_seed.value_or(0)) {}

  /// Notified when `pending` or `take_news` may give something else.
  sc_core::sc_event changed;
  /// Set by an injection, and cleared by a reset of the whole board.
  bool off_the_bus = false;

  void raise(std::uint32_t cause);
  void acknowledge(std::uint32_t causes);
  void enable(std::uint32_t causes);
  void reset();
  std::uint32_t status() const { return status_; }
  std::uint32_t enabled() const { return enabled_; }
  /// The causes that the host is to hear of.
  std::uint32_t pending() const { return status_ & enabled_ & ~lost_; }
  /// Those that have become pending since the last call.
  std::uint32_t take_news();

  template <class... Values>
  void mistake(heddle_mistake kind, fmt::format_string<Values...> text, Values&&... values) {
    note_mistake(kind, fmt::format(text, std::forward<Values>(values)...));
  }
  heddle_mistake last_mistake() const { return last_mistake_; }
  /// Tells the user, whether or not there is a trace.
  void warn(std::string_view text) const;

  bool tracing() const { return options_.trace != nullptr; }
  template <class... Values>
  void trace(fmt::format_string<Values...> text, Values&&... values) const {
    if (tracing()) write_trace(fmt::format(text, std::forward<Values>(values)...));
  }

  /// Counts one occasion for the fault, and says whether it is to happen now.
  bool injects(Injection::Kind kind);
  /// An extra delay: zero unless jitter was asked for.
  sc_core::sc_time jitter();

  const HostOptions& options() const { return options_; }

 private:
  void note_mistake(heddle_mistake kind, std::string_view text);
  void write_trace(std::string_view text) const;

  HostOptions options_;
  std::minstd_rand random_;
  std::array<std::uint64_t, std::size(kInjectionNames)> occasions_{};
  std::uint32_t status_ = 0;
  std::uint32_t enabled_ = 0;
  std::uint32_t lost_ = 0;
  std::uint32_t announced_ = 0;
  heddle_mistake last_mistake_ = HEDDLE_MISTAKE_NONE;
};

}  // namespace heddle::model
