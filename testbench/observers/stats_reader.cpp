#include "testbench/observers/stats_reader.h"

#include <fmt/format.h>

#include <cstdio>
#include <cstring>
#include <memory>
#include <nlohmann/json.hpp>

#include "rtl/spec/input_error.h"
#include "testbench/observers/stats_file.h"

namespace heddle::observers {
namespace {

using Json = nlohmann::json;

void take_numbers(const Json& object, const std::string& prefix, Measures& measures) {
  for (const auto& [name, value] : object.items()) {
    if (value.is_number()) measures[prefix + name] = value.get<double>();
  }
}

LaunchStats launch_of(const Json& row) {
  LaunchStats launch{row.at("name"), "", {}};
  if (row.contains("fault") && !row["fault"].is_null()) launch.fault = row["fault"];
  take_numbers(row, "", launch.measures);
  if (!row.contains("counters")) return launch;
  for (const auto& [group, counters] : row["counters"].items())
    take_numbers(counters, group + '.', launch.measures);
  return launch;
}

}  // namespace

void add_launch(Measures& sum, const LaunchStats& launch) {
  ++sum["launches"];
  for (const auto& [name, value] : launch.measures) {
    if (name == "registers" || name == "occupancy" || name == "shared_bytes" ||
        name == "local_bytes") {
      sum[name] = value;
    } else if (name != "start_cycle") {
      sum[name] += value;
    }
  }
}

std::string read_stats(const std::filesystem::path& path,
                       const std::function<void(const LaunchStats&)>& each) {
  const File file(std::fopen(path.c_str(), "rbe"), std::fclose);
  const auto unreadable = [&] {
    return InputError(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
  };
  if (!file) throw unreadable();
  bool in_kernels = false;
  const auto take_rows = [&](int depth, Json::parse_event_t event, Json& parsed) {
    if (depth == 1 && event == Json::parse_event_t::key) in_kernels = parsed == "kernels";
    if (!in_kernels || depth != 2 || event != Json::parse_event_t::object_end) return true;
    each(launch_of(parsed));
    return false;
  };
  try {
    const Json rest = Json::parse(file.get(), take_rows);
    if (rest.at("format") != StatsFile::kFormat || rest.at("kernels") != Json::array()) {
      throw InputError(
          fmt::format("{} is not statistics of format {}", path.string(), StatsFile::kFormat));
    }
    model::Chip chip;
    chip.name = rest.at("chip");
    chip.settings = rest.value("settings", model::ChipSettings());
    return fmt::format("{}, {} mode", chip.title(), rest.at("mode").get<std::string>());
  } catch (const Json::exception& error) {
    if (std::ferror(file.get()) != 0) throw unreadable();
    const std::string_view cause = error.what();  // After the library's number for it.
    throw InputError(fmt::format("{} is not what --stats writes: {}", path.string(),
                                 cause.substr(cause.find(' ') + 1)));
  }
}

}  // namespace heddle::observers
