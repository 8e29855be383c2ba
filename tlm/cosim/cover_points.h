#pragma once

// The counters of a process that runs with RtlOptions::coverage.

#include <cstdint>
#include <deque>
#include <memory>

namespace heddle::model {

/// A counter and what it counts, as Verilator describes it. The texts last as long as the process.
struct CoverPoint {
  std::uint32_t* hits;
  const char* page;  ///< "v_line/module", "v_branch/...", "v_toggle/...", "v_user/..."
  const char* file;
  int line;
  int column;
  const char* scope;
  const char* name;
  const char* lines;  ///< those of a block, such as "12-14,17"
};

inline constexpr const char* kInstructionPage = "instruction";

/// Each instance of a shape adds its own.
[[gnu::visibility("default")]] std::deque<CoverPoint>& cover_points();

/// A model holds its own counters, so it must outlive the block that it served.
[[gnu::visibility("default")]] void keep_for_coverage(std::shared_ptr<void> model);

}  // namespace heddle::model
