#include "testbench/observers/stats_file.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "testbench/observers/profile.h"

namespace heddle::observers {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormat = 1;

std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

void StatsFile::add(const model::LaunchReport& launch, std::uint64_t cycle_ps) {
  const auto if_timed = [&](const auto& value) { return launch.timed ? Json(value) : Json(); };
  const heddle_launch& descriptor = launch.descriptor;
  const model::Cycle cycles = launch.end_cycle - launch.start_cycle;
  Json row;
  row["name"] = launch.debug->kernel_name();
  row["cycles"] = if_timed(cycles);
  row["time_ns"] = if_timed(cycles * cycle_ps / 1e3);
  row["start_cycle"] = if_timed(launch.start_cycle);
  row["warp_instructions"] = launch.sm.warp_instructions;
  row["thread_instructions"] = launch.sm.thread_instructions;
  row["registers"] = descriptor.registers;
  row["occupancy"] = launch.occupancy.fraction;
  row["limited_by"] = launch.occupancy.limited_by;
  row["grid"] = descriptor.grid;
  row["block"] = descriptor.block;
  row["shared_bytes"] = descriptor.shared_bytes;
  row["local_bytes"] = descriptor.local_bytes;
  row["fault"] = launch.fault.kind != HEDDLE_FAULT_NONE ? Json(launch.fault_text) : Json();
  row["partition_bytes"] = if_timed(launch.memory.partition_bytes);
  row["counters"] = counters_of(launch);
  rows_[launch.index] = dump(row);
}

std::string StatsFile::text(const std::string& chip, const std::string& mode) const {
  std::string text = fmt::format(R"({{"format":{},"chip":{},"mode":{},"kernels":[)", kFormat,
                                 dump(chip), dump(mode));
  for (const auto& [index, row] : rows_) text += (text.ends_with('[') ? "\n" : ",\n") + row;
  return text + "\n]}\n";
}

}  // namespace heddle::observers
