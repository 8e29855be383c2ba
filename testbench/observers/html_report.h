#pragma once

#include <span>
#include <string>

#include "testbench/observers/finding.h"
#include "testbench/observers/profile.h"

namespace heddle::observers {

/// One page, without scripts or links: a timeline, and each kernel's counters and slowest lines.
std::string html_report(const Profile& profile, const model::Chip& chip, const std::string& mode,
                        const std::string& command, std::span<const Finding> findings = {});

}  // namespace heddle::observers
