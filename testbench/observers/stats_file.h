#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "tlm/protocol/launch_report.h"

namespace heddle::observers {

/// The JSON that --stats writes; docs/command-line.md defines its fields.
class StatsFile {
 public:
  void add(const model::LaunchReport& launch, std::uint64_t cycle_ps);
  std::string text(const std::string& chip, const std::string& mode) const;

 private:
  std::map<unsigned, std::string> rows_;  ///< In order of starting.
};

}  // namespace heddle::observers
