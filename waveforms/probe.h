// How a block of the model shows its work in the waveform.
//
// A block declares its signals while it is constructed, and sets them as it runs:
//
//   waves::Scope scope_{name()};  // the module's dotted path
//   waves::Bits address_ = scope_.bits("address", 32);
//   waves::Enum outcome_ = scope_.enumeration("outcome", {"hit", "miss"});
//   ...
//   address_.pulse(address, cycle);
//   outcome_.pulse(Outcome::kMiss, cycle + tag_latency_cycles);
//
// Unless the scope is being recorded its signals are null, and setting one costs a test.
// Times are shader cycles, now or later; an earlier one counts as now.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace heddle::waves {

using Cycle = std::uint64_t;
using SignalId = std::uint32_t;

inline constexpr Cycle kNow = 0;
/// The width of a signal named `id`, which follows one instruction through the chip.
inline constexpr unsigned kIdBits = 32;

enum class Kind : std::uint8_t { kBits, kEnum, kText };

using EnumNames = std::vector<std::pair<std::uint64_t, std::string>>;

struct Declaration {
  std::string path;
  Kind kind = Kind::kBits;
  unsigned width = 0;  ///< At most 64, and 0 for text.
  EnumNames names{};
  int low_bit = 0;
};

/// From `cycle` on a signal has this value: for `cycles`, or until its next change if that is 0.
struct Change {
  SignalId signal = 0;
  Cycle cycle = kNow;
  Cycle cycles = 0;
  std::uint64_t bits = 0;
  std::string_view text;
};

struct Sample {
  SignalId signal = 0;
  std::uint64_t bits = 0;
};

/// Gives the signals of a clocked block that have changed since the last call, and at first all.
using Sampler = std::function<std::span<const Sample>()>;

/// The recorder's side of the probes.
class Sink {
 public:
  /// The sink of the scopes made from now on. SystemC elaborates once, so a process has one.
  static inline Sink* current = nullptr;

  virtual ~Sink() = default;
  virtual bool records(std::string_view scope) const = 0;
  virtual SignalId declare(Declaration declaration) = 0;
  /// Gives a signal one more name.
  virtual void alias(Declaration declaration, SignalId signal) = 0;
  virtual void change(const Change& change) = 0;

  /// A block with many signals is sampled instead. Returns its number.
  virtual unsigned add_block(Sampler sampler) = 0;
  /// The block has settled on the inputs for this cycle's edge. They show half a cycle earlier.
  virtual void sample_before_edge(unsigned block) = 0;
  virtual void sample_after_edge(unsigned block) = 0;
};

template <Kind kKind>
class Signal {
 public:
  Signal() = default;
  Signal(Sink* sink, SignalId id) : sink_(sink), id_(id) {}

  explicit operator bool() const { return sink_ != nullptr; }

  /// A state: the value stays until the next change.
  template <class Value>
  void set(const Value& value, Cycle cycle = kNow) const {
    pulse(value, cycle, 0);
  }

  /// An event: the value shows for `cycles`, and then the signal is blank (a single bit is 0).
  template <class Value>
  void pulse(const Value& value, Cycle cycle = kNow, Cycle cycles = 1) const {
    if (sink_ == nullptr) [[likely]] {
      return;
    }
    Change change{id_, cycle, cycles, 0, {}};
    if constexpr (kKind == Kind::kText) {
      change.text = value;
    } else {
      change.bits = static_cast<std::uint64_t>(value);
    }
    sink_->change(change);
  }

 private:
  Sink* sink_ = nullptr;
  SignalId id_ = 0;
};

using Bits = Signal<Kind::kBits>;
using Enum = Signal<Kind::kEnum>;
using Text = Signal<Kind::kText>;

/// A folder of signals. Test it before working out a costly value.
class Scope {
 public:
  explicit Scope(std::string_view path) {
    if (Sink::current != nullptr && Sink::current->records(path)) {
      sink_ = Sink::current;
      path_ = path;
    }
  }

  explicit operator bool() const { return sink_ != nullptr; }
  Sink* sink() const { return sink_; }
  const std::string& path() const { return path_; }

  Scope child(std::string_view name) const { return sink_ ? Scope(path_of(name)) : *this; }

  /// At most 64 bits.
  Bits bits(std::string_view name, unsigned width) const {
    return declare<Kind::kBits>(name, width);
  }
  Enum enumeration(std::string_view name, std::span<const std::string_view> names) const {
    return declare<Kind::kEnum>(name, std::bit_width(names.size()), names);
  }
  Enum enumeration(std::string_view name, std::initializer_list<std::string_view> names) const {
    return enumeration(name, std::span(names.begin(), names.size()));
  }
  Text text(std::string_view name) const { return declare<Kind::kText>(name, 0); }

 private:
  std::string path_of(std::string_view name) const { return path_ + '.' + std::string(name); }

  template <Kind kKind>
  Signal<kKind> declare(std::string_view name, unsigned width,
                        std::span<const std::string_view> names = {}) const {
    if (sink_ == nullptr) return {};
    Declaration declaration{path_of(name), kKind, width};
    for (const std::string_view each : names)
      declaration.names.emplace_back(declaration.names.size(), each);
    return {sink_, sink_->declare(std::move(declaration))};
  }

  Sink* sink_ = nullptr;
  std::string path_;
};

}  // namespace heddle::waves
