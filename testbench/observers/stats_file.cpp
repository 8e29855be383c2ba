#include "testbench/observers/stats_file.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <system_error>

#include "testbench/observers/json_text.h"
#include "testbench/observers/profile.h"

namespace heddle::observers {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kPieceBytes = 1 << 20;

void check(bool kept) {
  if (!kept) throw std::system_error(errno, std::generic_category(), "cannot keep the statistics");
}

}  // namespace

StatsFile::StatsFile() : kept_(std::tmpfile(), std::fclose) {
  check(kept_ != nullptr && fcntl(fileno(kept_.get()), F_SETFD, FD_CLOEXEC) == 0);
}

void StatsFile::add(const model::LaunchReport& launch, std::uint64_t cycle_ps) {
  const auto if_timed = [&](const auto& value) { return launch.timed ? Json(value) : Json(); };
  const heddle_launch& descriptor = launch.descriptor;
  const model::Cycle cycles = launch.end_cycle - launch.start_cycle;
  Json row;
  row["name"] = launch.debug->kernel_name();
  row["cycles"] = if_timed(cycles);
  row["time_ns"] = if_timed(cycles * cycle_ps / 1e3);
  row["register_energy_pj"] = if_timed(launch.sm.register_energy_pj);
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
  early_rows_[launch.index] = json_text(row);
  while (early_rows_.contains(next_index_)) keep_first_row();
}

void StatsFile::add(std::span<const Finding> findings) {
  Json rows = Json::array();
  for (const Finding& finding : findings) {
    rows.push_back({{"kind", finding.kind},
                    {"kernel", finding.kernel},
                    {"file", finding.file},
                    {"line", finding.line},
                    {"message", finding.message},
                    {"count", finding.count},
                    {"waveform_command", finding.waveform_command}});
  }
  findings_ = ",\n\"findings\":" + json_text(rows);
}

void StatsFile::keep_first_row() {
  const auto row = early_rows_.extract(early_rows_.begin());
  std::fprintf(kept_.get(), "%s\n%s", next_index_ == 0 ? "" : ",", row.mapped().c_str());
  next_index_ = row.key() + 1;
}

void StatsFile::write(const model::Chip& chip, const std::string& mode,
                      const std::function<void(std::string_view)>& put) {
  while (!early_rows_.empty()) keep_first_row();
  check(std::fseek(kept_.get(), 0, SEEK_SET) == 0 && std::ferror(kept_.get()) == 0);
  const std::string settings =
      chip.settings.empty() ? "" : R"("settings":)" + json_text(chip.settings) + ',';
  put(fmt::format(R"({{"format":{},"chip":{},{}"mode":{},"kernels":[)", kFormat,
                  json_text(chip.name), settings, json_text(mode)));
  std::string piece(kPieceBytes, 0);
  while (const std::size_t bytes = std::fread(piece.data(), 1, piece.size(), kept_.get()))
    put({piece.data(), bytes});
  check(std::ferror(kept_.get()) == 0);
  put("\n]" + findings_ + "}\n");
}

}  // namespace heddle::observers
