#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "testbench/sanitizer/run.h"
#include "testbench/sanitizer/sanitizer.h"

namespace heddle::sanitizer {

enum class Kind : std::uint8_t {
  kOutOfBounds,
  kUseAfterFree,
  kUninitialized,
  kRace,
  kBarrier,
  kLeak,
  kNote,  ///< Not a fault on these chips.
};

/// Keeps one finding for each kind and place in the source, and counts the rest.
class Findings {
 public:
  /// Gives the message. It is called for the first time only.
  using Explain = std::function<std::string()>;

  static Moment moment_of(const Step& step, unsigned lane);

  /// `other` is the other place of a race.
  void add(Kind kind, const Step& step, unsigned lane, const Explain& explain,
           const Actor* other = nullptr);
  void add(Kind kind, const Actor& actor, const Moment& moment, const Explain& explain,
           const Actor* other = nullptr);
  /// For what no kernel did. Those of one `group` are counted together.
  void add(Kind kind, const std::string& group, const Explain& explain);

  const std::deque<Verdict>& entries() const { return entries_; }

 private:
  Verdict& entry_for(Kind kind, const std::string& place, const Explain& explain);

  std::deque<Verdict> entries_;
  std::map<std::pair<Kind, std::string>, Verdict*> by_place_;
  /// Spares a repeat the work of naming its places.
  std::map<std::tuple<Kind, std::shared_ptr<const Kernel>, std::uint32_t,
                      std::shared_ptr<const Kernel>, std::uint32_t>,
           Verdict*>
      by_pc_;
};

}  // namespace heddle::sanitizer
