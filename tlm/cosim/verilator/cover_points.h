#pragma once

// The counters of a process that runs with RtlOptions::coverage.

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace heddle::model {

/// What is counted, as Verilator describes it.
struct CoverPoint {
  std::string page{};  ///< "v_line/module", "v_branch/...", "v_toggle/...", "v_user/..."
  std::string file{};
  unsigned line = 0;
  unsigned column = 0;
  std::string scope{};
  std::string name{};
  std::string lines{};  ///< those of a block, such as "12-14,17"
};

inline constexpr const char* kInstructionPage = "instruction";

/// The points of one shape. Every instance has a counter for each, and adds them in the same order.
class [[gnu::visibility("default")]] CountedShape {
 public:
  /// Counters that are added from now on are those of a new instance of this shape.
  /// `digest` stands for the shape's sources.
  static void begin_instance(const std::string& name, const std::string& digest);
  /// Returns the point if it has yet to be described.
  static CoverPoint* add_counter(std::uint32_t * counter);
  /// Zeroes the instance's counters, and keeps their owner for as long as the process lasts.
  static void end_instance(std::shared_ptr<void> owner);

  /// By name.
  static const std::map<std::string, CountedShape>& all();

  const std::string& digest() const { return digest_; }
  const std::vector<CoverPoint>& points() const { return points_; }
  /// For each point, over all instances.
  std::vector<std::uint64_t> hits() const;

 private:
  struct Instance {
    std::vector<std::uint32_t*> counters;
    std::shared_ptr<void> owner;
  };

  std::string digest_;
  std::vector<CoverPoint> points_;
  std::vector<Instance> instances_;
};

}  // namespace heddle::model
