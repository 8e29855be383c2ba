#include "testbench/observers/profile.h"

#include <fmt/core.h>

#include <algorithm>

#include "rtl/spec/readable_name.h"
#include "testbench/observers/readable.h"

namespace heddle::observers {

Counters counters_of(const model::LaunchReport& launch) {
  const model::SmCounters& sm = launch.sm;
  Counters counters;
  counters["branches"] = {{"executed", sm.branches}, {"divergent", sm.divergent_branches}};
  if (!launch.timed) return counters;
  counters["sm"] = {{"dual_issues", sm.dual_issues},
                    {"register_bank_conflict_cycles", sm.register_bank_conflict_cycles},
                    {"stack_spills", sm.stack_spills},
                    {"memory_wait_cycles", sm.memory_wait_cycles}};
  const model::RegisterCounts& registers = sm.registers;
  counters["registers"] = {{"main_reads", registers.main.reads},
                           {"main_writes", registers.main.writes},
                           {"operand_reads", registers.operand.reads},
                           {"operand_writes", registers.operand.writes},
                           {"operand_far", registers.operand_far},
                           {"last_result_reads", registers.last_result.reads},
                           {"last_result_writes", registers.last_result.writes},
                           {"placements", registers.placements},
                           {"warp_swaps", registers.warp_swaps}};
  counters["busy_cycles"] = {
      {"alu", sm.busy_cycles.alu}, {"sfu", sm.busy_cycles.sfu}, {"fp64", sm.busy_cycles.fp64}};
  for (unsigned state = 0; state < model::kWarpStates; ++state) {
    if (static_cast<model::WarpState>(state) == model::WarpState::kFree) continue;
    counters["warp_cycles"][model::kWarpStateNames[state]] = sm.warp_cycles[state];
  }
  launch.memory.visit([&](const char* group, const char* name, std::uint64_t value) {
    counters[group][name] = value;
  });
  return counters;
}

void Profile::add(const model::LaunchReport& launch) {
  const spec::DebugRecord& debug = *launch.debug;
  const auto [entry, is_new] = index_of_kernel.try_emplace(debug.kernel_name(), kernels.size());
  Kernel& kernel = is_new ? kernels.emplace_back() : kernels[entry->second];
  if (is_new) kernel.name = spec::readable_name(kernel.symbol = debug.kernel_name());
  ++kernel.launches;
  kernel.warp_instructions += launch.sm.warp_instructions;
  kernel.thread_instructions += launch.sm.thread_instructions;
  kernel.last_launch = launch.descriptor;
  kernel.last_occupancy = launch.occupancy;
  for (const auto& [group, values] : counters_of(launch)) {
    for (const auto& [name, value] : values) kernel.counters[group][name] += value;
  }
  if (!launch.timed) return;

  ++kernel.timed_launches;
  const model::Cycle cycles = launch.end_cycle - launch.start_cycle;
  kernel.cycles += cycles;
  kernel.idle_sm_cycles += cycles * (sms - std::min<std::uint64_t>(launch.blocks, sms));
  kernel.register_energy_pj += launch.sm.register_energy_pj;
  kernel.partition_bytes.resize(launch.memory.partition_bytes.size());
  for (std::size_t i = 0; i < kernel.partition_bytes.size(); ++i) {
    kernel.partition_bytes[i] += launch.memory.partition_bytes[i];
  }
  add({fmt::format("kernels, channel {}", launch.channel), kernel.name,
       launch.start_cycle * cycle_ps, launch.end_cycle * cycle_ps});
}

void Profile::add(Span span) {
  if (spans.size() < kMaxSpans) {
    spans.push_back(std::move(span));
  } else {
    ++spans_left_out;
  }
}

std::string Profile::summary() const {
  constexpr std::size_t kMaxRows = 8;
  constexpr std::size_t kMaxNameLetters = 36;
  std::vector<const Kernel*> rows;
  for (const Kernel& kernel : kernels) rows.push_back(&kernel);
  std::stable_sort(rows.begin(), rows.end(), [](const Kernel* a, const Kernel* b) {
    return a->warp_instructions > b->warp_instructions;
  });
  rows.resize(std::min(rows.size(), kMaxRows));
  std::size_t width = std::string_view("kernel").size();
  for (const Kernel* row : rows) width = std::clamp(row->name.size(), width, kMaxNameLetters);

  std::string text;
  const auto add_row = [&](std::string_view name, const auto&... cells) {
    text += fmt::format("  {:<{}} {:>8} {:>11} {:>10} {:>17} {:>9} {:>9}\n", name.substr(0, width),
                        width, cells...);
  };
  if (!rows.empty())
    add_row("kernel", "launches", "cycles", "time", "warp instructions", "registers", "occupancy");
  for (const Kernel* row : rows) {
    const bool timed = row->timed_launches != 0;
    add_row(row->name, row->launches, timed ? std::to_string(row->cycles) : "-",
            timed ? readable_time(row->cycles * cycle_ps) : "-", row->warp_instructions,
            row->last_launch.registers, fmt::format("{:.0f}%", 100 * row->last_occupancy.fraction));
  }
  if (rows.size() < kernels.size())
    text += fmt::format("  and {} more\n", kernels.size() - rows.size());
  return text;
}

}  // namespace heddle::observers
