#include "testbench/observers/code_profile.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "testbench/observers/operands.h"
#include "tlm/semantics/warp.h"
#include "tlm/sm/load_store/transactions.h"
#include "tlm/sm/shared_memory/bank_conflicts.h"

namespace heddle::observers {
namespace {

using model::LaneMask;
using model::SetBits;
using model::SlotMask;
using Addresses = std::array<std::uint64_t, spec::kWarpLanes>;

bool reads_outside_sm(const model::Executed& instruction) {
  return instruction.lanes != 0 && instruction.operation->reads_outside_sm();
}

/// As many different addresses as the lanes have, side by side from 0.
Addresses packed(const std::uint64_t* addresses, LaneMask lanes, unsigned bytes) {
  Addresses sorted, side_by_side{};
  unsigned count = 0;
  for (const unsigned lane : SetBits(lanes)) sorted[count++] = addresses[lane];
  std::sort(sorted.begin(), sorted.begin() + count);
  const auto different = std::unique(sorted.begin(), sorted.begin() + count) - sorted.begin();
  unsigned rank = 0;
  for (const unsigned lane : SetBits(lanes))
    side_by_side[lane] = rank++ * different / count * bytes;
  return side_by_side;
}

/// The only layout that the oldest chips coalesce.
Addresses in_lane_order(unsigned bytes) {
  Addresses addresses;
  for (unsigned lane = 0; lane < addresses.size(); ++lane) addresses[lane] = lane * bytes;
  return addresses;
}

}  // namespace

std::uint64_t CodeCounts::stall_cycles() const {
  return std::reduce(warp_cycles.begin(), warp_cycles.begin() + kStallReasons);
}

void CodeCounts::operator+=(const CodeCounts& more) {
  issues += more.issues;
  active_lanes += more.active_lanes;
  executing_lanes += more.executing_lanes;
  for (std::size_t on = 0; on < warp_cycles.size(); ++on) warp_cycles[on] += more.warp_cycles[on];
  awaited_cycles += more.awaited_cycles;
  transactions += more.transactions;
  ideal_transactions += more.ideal_transactions;
  shared_requests += more.shared_requests;
  bank_conflicts += more.bank_conflicts;
}

CodeCounts total_of(const LineCode& line) {
  CodeCounts total;
  for (const auto& [instruction, counts] : line) total += counts;
  return total;
}

CodeProfile::CodeProfile(const model::Chip& chip) : chip_(chip) {}

void CodeProfile::launch_started(const model::LaunchReport& launch) {
  if (!launch.timed) return;
  // A reset takes warps away without a word.
  if (running_.empty())
    sms_.assign(chip_.limits.sms, {.schedulers = std::vector<Scheduler>(chip_.sm.schedulers)});
  running_.emplace(launch.index, Running{&kernels_[launch.debug->kernel_name()]});
}

void CodeProfile::launch_ended(const model::LaunchReport& launch) { running_.erase(launch.index); }

CodeCounts* CodeProfile::counts_of(const model::Executed& instruction) {
  const auto launch = running_.find(instruction.launch->index);
  const std::uint32_t pc = instruction.pc;
  if (launch == running_.end() || pc >= instruction.launch->descriptor.code_words) return nullptr;
  auto& [code, by_pc] = launch->second;
  if (pc >= by_pc.size()) by_pc.resize(pc + 1);
  if (by_pc[pc] == nullptr) {
    const spec::DebugRecord& debug = *instruction.launch->debug;
    const spec::DebugRecord::Line* place = debug.line_at(pc);
    const CodePlace line = place != nullptr && place->line != 0
                               ? CodePlace{debug.strings[place->file], place->line}
                               : CodePlace{};
    by_pc[pc] = &(*code)[line][{pc, instruction.operation->word}];
  }
  return by_pc[pc];
}

SlotMask CodeProfile::slot_bit_of(const model::Executed& instruction) const {
  return SlotMask{1} << instruction.warp / chip_.sm.schedulers;
}

void CodeProfile::change(Warp& warp, Spent spending, model::Cycle cycle) {
  const model::Cycle cycles = cycle - std::exchange(warp.since, cycle);
  const auto spent = static_cast<unsigned>(std::exchange(warp.spending, spending));
  if (!std::exchange(warp.is_resident, true)) return;
  if (spent < warp.waited.size()) {
    warp.waited[spent] += cycles;
  } else if (warp.last_issued != nullptr) {
    warp.last_issued->warp_cycles[spent] += cycles;
  }
}

void CodeProfile::issued(const model::Executed& instruction, model::Cycle cycle) {
  CodeCounts* counts = counts_of(instruction);
  if (counts == nullptr) return;
  ++counts->issues;
  counts->active_lanes += std::popcount(instruction.active);
  counts->executing_lanes += std::popcount(instruction.lanes);
  count_access(instruction, *counts);

  Warp& warp = sms_[instruction.sm].warps[instruction.warp];
  Scheduler& scheduler = sms_[instruction.sm].schedulers[instruction.scheduler];
  change(warp, Spent::kIssuing, cycle);
  if (CodeCounts* read = std::exchange(warp.last_read, nullptr))
    read->awaited_cycles += warp.waited[static_cast<unsigned>(Spent::kMemory)];
  for (std::size_t on = 0; on < warp.waited.size(); ++on)
    counts->warp_cycles[on] += std::exchange(warp.waited[on], 0);
  warp.last_issued = counts;
  scheduler.just_issued |= slot_bit_of(instruction);
  if (!reads_outside_sm(instruction)) return;
  ++warp.reads_out;
  scheduler.reading |= slot_bit_of(instruction);
}

void CodeProfile::retired(const model::Executed& instruction, model::Cycle /*cycle*/) {
  CodeCounts* read = reads_outside_sm(instruction) ? counts_of(instruction) : nullptr;
  if (read == nullptr) return;
  Warp& warp = sms_[instruction.sm].warps[instruction.warp];
  warp.last_read = read;
  if (warp.reads_out != 0 && --warp.reads_out == 0)
    sms_[instruction.sm].schedulers[instruction.scheduler].reading &= ~slot_bit_of(instruction);
}

void CodeProfile::warp_states(unsigned sm, unsigned number, const model::SlotStates& states,
                              model::Cycle cycle) {
  if (running_.empty()) return;
  using State = model::WarpState;
  Scheduler& scheduler = sms_[sm].schedulers[number];
  const auto warp_in = [&](unsigned slot) -> Warp& {
    return sms_[sm].warps[slot * chip_.sm.schedulers + number];
  };
  const SlotMask issuing = std::exchange(scheduler.just_issued, 0);
  const auto in = [&](State state) { return states[static_cast<unsigned>(state)] & ~issuing; };
  const std::array<SlotMask, kStallReasons> stalled = {in(State::kDependency)&scheduler.reading,
                                                       in(State::kDependency) & ~scheduler.reading,
                                                       in(State::kReady),
                                                       in(State::kFetch),
                                                       in(State::kBranch),
                                                       in(State::kBarrier),
                                                       in(State::kMemoryBarrier),
                                                       in(State::kDraining)};
  SlotMask resident = issuing;
  for (unsigned reason = 0; reason < kStallReasons; ++reason) {
    resident |= stalled[reason];
    for (const unsigned slot : SetBits(stalled[reason] & ~scheduler.stalled[reason]))
      change(warp_in(slot), static_cast<Spent>(reason), cycle);
  }
  for (const unsigned slot : SetBits(scheduler.resident & ~resident)) {
    change(warp_in(slot), Spent::kDraining, cycle);
    warp_in(slot) = {};
  }
  scheduler.stalled = stalled;
  scheduler.resident = resident;
  scheduler.reading &= resident;
}

void CodeProfile::count_access(const model::Executed& instruction, CodeCounts& counts) const {
  if (instruction.operation->unit != spec::Unit::kMemory) return;
  const std::optional<model::ResolvedAccess> where = addresses_of(instruction);
  if (!where) return;
  const model::AccessKind& kind = instruction.operation->access;
  if (where->shared != 0) {
    model::Lanes addresses{};
    for (const unsigned lane : SetBits(where->shared))
      addresses[lane] = where->address[lane] + instruction.state->block->shared_base;
    ++counts.shared_requests;
    counts.bank_conflicts += count_passes(chip_.memory.shared.banks,
                                          instruction.launch->descriptor.shared_bank_bytes == 8,
                                          addresses, where->shared, kind.bytes)
                                 .conflicts;
  }
  for (const bool local : {false, true}) {
    const LaneMask lanes = local ? where->local : where->global;
    if (lanes == 0) continue;
    // Local memory is reached a word at a time.
    const unsigned bytes = local ? 4 : kind.bytes, parts = (kind.bytes + bytes - 1) / bytes;
    const model::CoalescingRule rule = chip_.memory.load_store.coalescing;
    const bool through_l1 = goes_through_l1(chip_.memory.l1, kind, local);
    const auto transactions = [&](const std::uint64_t* addresses) {
      unsigned sum = 0;
      for (const model::LineRequest& request : coalesce(rule, addresses, lanes, bytes))
        sum += transactions_of(request, rule, through_l1);
      return sum * parts;
    };
    const unsigned made = transactions(where->address);
    counts.transactions += made;
    counts.ideal_transactions +=
        std::min({made, transactions(packed(where->address, lanes, bytes).data()),
                  transactions(in_lane_order(bytes).data())});
  }
}

}  // namespace heddle::observers
