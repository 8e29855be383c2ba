#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "testbench/observers/finding.h"
#include "testbench/observers/stream.h"
#include "tlm/chips/chip.h"
#include "tlm/protocol/launch_report.h"

namespace heddle::observers {

/// The JSON that --stats writes; docs/reference/statistics.md defines its fields. The rows wait in
/// a nameless file, so that memory does not grow with the run.
class StatsFile {
 public:
  static constexpr int kFormat = 1;

  StatsFile();

  void add(const model::LaunchReport& launch, std::uint64_t cycle_ps);
  /// Adds the key "findings", even for none.
  void add(std::span<const Finding> findings);
  /// Gives the text in pieces. Throws std::system_error if the rows could not be kept.
  void write(const model::Chip& chip, const std::string& mode,
             const std::function<void(std::string_view)>& put);

 private:
  void keep_first_row();

  File kept_;
  std::string findings_;
  unsigned next_index_ = 0;
  /// Of launches that ended before one that started earlier.
  std::map<unsigned, std::string> early_rows_;
};

}  // namespace heddle::observers
