#include "testbench/observers/timeline_file.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "rtl/spec/readable_name.h"
#include "testbench/observers/json_text.h"
#include "testbench/observers/operands.h"
#include "tlm/semantics/warp.h"

namespace heddle::observers {
namespace {

using model::Cycle;
using Json = nlohmann::ordered_json;

/// The channels come first, and then each SM. Its first rows are its block slots.
constexpr unsigned kChannelsGroup = 1, kFirstSmGroup = 2;
/// Slices of a row must not overlap, so a warp has a row for its state, and then one for each
/// instruction in flight.
constexpr unsigned kRowsPerWarp = 1000;

Json name_event(const char* what, unsigned group, unsigned row, const std::string& name) {
  return {{"ph", "M"}, {"name", what}, {"pid", group}, {"tid", row}, {"args", {{"name", name}}}};
}

/// What an instruction does from the time that its unit takes it.
const char* last_stage_of(const model::Operation& operation) {
  if (operation.instruction.opcode == spec::Opcode::kBar) return "barrier";
  if (operation.unit == spec::Unit::kControl) return "resolve";
  if (operation.unit == spec::Unit::kTexture) return "texture";
  return operation.unit == spec::Unit::kMemory ? "memory" : "execute";
}

}  // namespace

TimelineFile::TimelineFile(const std::filesystem::path& path, const model::Chip& chip,
                           std::optional<Window> window)
    : file_(path, "the timeline"),
      cycle_ps_(chip.cycle_ps()),
      schedulers_(chip.sm.schedulers),
      window_(window) {
  file_.write(R"({"displayTimeUnit": "ns", "traceEvents": [)");
}

void TimelineFile::put(const std::string& event) {
  file_.write(std::exchange(separator_, ",\n") + event);
}

void TimelineFile::put_slice(Row row, const std::string& row_name, const char* category,
                             const std::string& name, std::uint64_t start_ps, std::uint64_t end_ps,
                             const Details& details) {
  if (named_groups_.insert(row.group).second) {
    put(json_text(name_event("process_name", row.group, row.number,
                             row.group == kChannelsGroup
                                 ? "Channels"
                                 : fmt::format("SM {}", row.group - kFirstSmGroup))));
  }
  if (named_rows_.insert(row).second)
    put(json_text(name_event("thread_name", row.group, row.number, row_name)));
  // Viewers round to nanoseconds. Were start and length rounded apart, neighbours could overlap.
  const std::uint64_t start_ns = start_ps / 1000, end_ns = end_ps / 1000;
  put(json_text({{"ph", "X"},
                 {"cat", category},
                 {"name", name},
                 {"pid", row.group},
                 {"tid", row.number},
                 {"ts", start_ns / 1e3},
                 {"dur", (end_ns - start_ns) / 1e3},
                 {"args", details}}));
}

void TimelineFile::launch_ended(const model::LaunchReport& launch) {
  std::erase_if(stays_, [&](const auto& each) {
    if (each.second.launch == launch.index) put_block(each.first, each.second);
    return each.second.launch == launch.index;
  });
  if (launch.fault.kind != HEDDLE_FAULT_NONE) {
    busy_rows_.clear();
    for (const auto& [row, state] : std::exchange(states_, {}))
      put_state(row, state, launch.end_cycle);
    scheduler_states_.clear();
  }
  Details details = {{"launch", std::to_string(launch.index)},
                     {"grid", fmt::format("{}", fmt::join(launch.descriptor.grid, ","))},
                     {"block", fmt::format("{}", fmt::join(launch.descriptor.block, ","))},
                     {"cycles", fmt::format("{}..{}", launch.start_cycle, launch.end_cycle)}};
  if (!launch.fault_text.empty()) details["fault"] = launch.fault_text;
  put_slice({kChannelsGroup, launch.channel + 1}, fmt::format("channel {}", launch.channel),
            "kernel", spec::readable_name(launch.debug->kernel_name()),
            launch.start_cycle * cycle_ps_, launch.end_cycle * cycle_ps_, details);
}

void TimelineFile::copy_ended(const model::CopyReport& copy) {
  constexpr const char* kNames[] = {"copy to the device", "copy to the host", "copy on the device",
                                    "copy on the host", "fill"};
  put_slice({kChannelsGroup, copy.channel + 1}, fmt::format("channel {}", copy.channel), "copy",
            kNames[static_cast<unsigned>(copy.kind)], copy.start_ps, copy.end_ps,
            {{"bytes", std::to_string(copy.bytes)}});
}

void TimelineFile::put_block(Row row, const Stay& stay) {
  put_slice(row, fmt::format("block slot {}", row.number - 1), "block",
            fmt::format("block ({})", fmt::join(stay.block, ",")), stay.first * cycle_ps_,
            stay.last * cycle_ps_, {{"launch", std::to_string(stay.launch)}});
}

void TimelineFile::note_block(const model::Executed& executed, Cycle cycle) {
  const model::Block& block = *executed.state->block;
  const Row row{kFirstSmGroup + block.sm, block.slot + 1};
  const Stay fresh{executed.launch->index, block.index, cycle, cycle};
  Stay& stay = stays_.try_emplace(row, fresh).first->second;
  if (stay.launch != fresh.launch || stay.block != fresh.block)
    put_block(row, std::exchange(stay, fresh));
  stay.last = cycle;
}

void TimelineFile::issued(const model::Executed& executed, Cycle cycle) {
  note_block(executed, cycle);
  if (!window_ || cycle < window_->first || cycle > window_->second || !executed.launch->timed)
    return;
  Row row{kFirstSmGroup + executed.sm, (executed.warp + 1) * kRowsPerWarp + 1};
  while (!busy_rows_.insert(row).second) ++row.number;
  flights_[executed.id] = {row, cycle};
}

void TimelineFile::retired(const model::Executed& executed, Cycle cycle) {
  note_block(executed, cycle);
  const auto flight = flights_.extract(executed.id);
  if (!flight) return;
  const auto [row, issued] = flight.mapped();
  busy_rows_.erase(row);
  const std::string row_name = fmt::format("warp {}", executed.warp);
  put_slice(row, row_name, "instruction", spec::disassemble(executed.operation->instruction),
            issued * cycle_ps_, cycle * cycle_ps_,
            {{"id", std::to_string(executed.id)},
             {"pc", std::to_string(executed.pc)},
             {"source", short_place(executed)},
             {"lanes", fmt::format("{:08x}", executed.lanes)},
             {"cycles", fmt::format("{}..{}", issued, cycle)}});
  Cycle start = issued;
  for (const auto& [stage, end] : {std::pair("operands", executed.collected),
                                   {"waits for its unit", executed.started},
                                   {last_stage_of(*executed.operation), cycle}}) {
    if (end <= start) continue;
    put_slice(row, row_name, "stage", stage, start * cycle_ps_, end * cycle_ps_,
              {{"cycles", fmt::format("{}..{}", start, end)}});
    start = end;
  }
}

void TimelineFile::put_state(Row row, const State& state, Cycle until) {
  const Cycle first = std::max(state.since, window_->first), end = std::min(until, window_->second);
  if (state.index == static_cast<unsigned>(model::WarpState::kFree) || first >= end) return;
  put_slice(row, fmt::format("warp {} state", row.number / kRowsPerWarp - 1), "state",
            model::kWarpStateNames[state.index], first * cycle_ps_, end * cycle_ps_,
            {{"cycles", fmt::format("{}..{}", first, end)}});
}

void TimelineFile::warp_states(unsigned sm, unsigned scheduler, const model::SlotStates& states,
                               Cycle cycle) {
  if (!window_) return;
  const model::SlotStates before = std::exchange(scheduler_states_[{sm, scheduler}], states);
  for (unsigned index = 0; index < model::kWarpStates; ++index) {
    for (const unsigned slot : model::SetBits(states[index] & ~before[index])) {
      const Row row{kFirstSmGroup + sm, (slot * schedulers_ + scheduler + 1) * kRowsPerWarp};
      put_state(row, std::exchange(states_[row], {index, cycle}), cycle);
    }
  }
}

void TimelineFile::finish() {
  file_.write("\n]}\n");
  file_.flush();
}

}  // namespace heddle::observers
