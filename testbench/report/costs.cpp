#include "testbench/report/costs.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "testbench/report/html.h"

namespace heddle::report {
namespace {

using observers::CodeCounts;
using observers::Spent;
using Line = KernelView::Line;

constexpr std::size_t kCostsShown = 3;
/// No stream gets much more of the pins than this, so beyond it latency is not the cause.
constexpr double kSaturatedDram = 0.6;
constexpr double kNearlyFull = 0.8;

struct Cost {
  double cycles;
  std::string kernel, cause, explanation;
};

/// Divides one kernel's time. Idle SMs and bank conflicts are taken out first, as their cycles are
/// known. The rest is shared out as the warps' cycles are.
class TimeAccount {
 public:
  TimeAccount(const KernelView& view, std::vector<Cost>& costs)
      : view_(view), total_(view.total), costs_(costs), cycles_left_(view.kernel.cycles) {
    add_idle_sms();
    add_bank_conflicts();
    double queued_for_memory = 0;
    for (const Line& line : view.lines) {
      for (const auto& [instruction, counts] : *line.code)
        queued_for_memory += counts.transactions != 0 ? counts.spent(Spent::kUnit) : 0;
    }
    add_memory(share({Spent::kMemory, Spent::kMemoryBarrier, Spent::kDraining}) +
               share(queued_for_memory));
    add_execution(share({Spent::kIssuing, Spent::kUnit}) - share(queued_for_memory));
    add(share({Spent::kBarrier}), "Waiting at barriers",
        fmt::format("Warps wait for the slowest of their block, longest at {}. Give them equal "
                    "work, or use smaller blocks, so that another block can run meanwhile.",
                    worst(Spent::kBarrier).name()));
    add(share({Spent::kFetch}), "Fetching instructions",
        fmt::format("Warps wait for code that the instruction cache does not hold, longest at {}. "
                    "A short launch pays this once; a long one needs smaller loops.",
                    worst(Spent::kFetch).name()));
  }

 private:
  void add(double cycles, std::string cause, std::string explanation) {
    if (cycles <= 0) return;
    costs_.push_back({cycles, view_.kernel.name, std::move(cause), std::move(explanation)});
  }
  double take_out(double sm_cycles) {
    const double cycles = std::min(sm_cycles / view_.chip.limits.sms, cycles_left_);
    cycles_left_ -= cycles;
    return cycles;
  }
  double share(double warp_cycles) const {
    return cycles_left_ * ratio(warp_cycles, total_.stall_cycles() + total_.spent(Spent::kIssuing));
  }
  double share(std::initializer_list<Spent> uses) const {
    double warp_cycles = 0;
    for (const Spent use : uses) warp_cycles += total_.spent(use);
    return share(warp_cycles);
  }
  const Line& worst(const std::function<double(const CodeCounts&)>& harm) const {
    return *std::ranges::max_element(view_.lines, {},
                                     [&](const Line& line) { return harm(line.counts); });
  }
  const Line& worst(Spent use) const {
    return worst([use](const CodeCounts& counts) { return counts.spent(use); });
  }

  std::string remedy_for_latency() const {
    const spec::Occupancy& most = view_.kernel.last_occupancy;
    const double warps =
        ratio(total_.stall_cycles() + total_.spent(Spent::kIssuing),
              1.0 * view_.kernel.cycles * view_.chip.limits.sms - view_.kernel.idle_sm_cycles);
    if (warps >= kNearlyFull * view_.chip.limits.warps_per_sm)
      return "The SMs are full of warps, so only more independent instructions in each would help.";
    return fmt::format(
        "A busy SM holds {:.1f} warps on average, and has room for {} (limited by {}). More warps, "
        "or more independent instructions in each, would fill the gaps.",
        warps, most.warps_per_sm, most.limited_by);
  }

  void add_idle_sms() {
    add(take_out(view_.kernel.idle_sm_cycles), "Too few blocks",
        fmt::format("Launches have fewer blocks than the chip's {} SMs, so some SMs get no work. "
                    "Split the work into more blocks.",
                    view_.chip.limits.sms));
  }

  void add_bank_conflicts() {
    const Line& line = worst(&CodeCounts::bank_conflicts);
    add(take_out(1.0 * total_.bank_conflicts * view_.chip.memory.shared.pass_cycles),
        "Bank conflicts in shared memory",
        fmt::format("Lanes ask one bank for different words, and are served in turn: an access at "
                    "{} takes {:.1f} more passes than it needs. Pad the array's rows, or have "
                    "neighbouring threads use neighbouring words.",
                    line.name(), ratio(line.counts.bank_conflicts, line.counts.shared_requests)));
  }

  void add_memory(double cycles) {
    const auto excess = [](const CodeCounts& counts) {
      return counts.transactions - counts.ideal_transactions;
    };
    const double wasted =
        ratio(excess(total_), total_.transactions + view_.count("texture", "requests"));
    const Line& scattered = worst(excess);
    add(cycles * wasted, "Uncoalesced memory accesses",
        fmt::format("The lanes of a warp use scattered or misaligned addresses: {} makes {} "
                    "transactions where {} would do. Have neighbouring threads use neighbouring "
                    "addresses, or reorder the data through shared memory.",
                    scattered.name(), grouped(scattered.counts.transactions),
                    grouped(scattered.counts.ideal_transactions)));
    cycles *= 1 - wasted;
    if (view_.dram_share() >= kSaturatedDram) {
      return add(cycles, "Memory bandwidth",
                 fmt::format("DRAM's pins are busy {} of the time, and {} makes the most "
                             "transactions. Only moving fewer bytes will help.",
                             percent(view_.dram_share()), worst(&CodeCounts::transactions).name()));
    }
    const Line& awaited = worst([](const CodeCounts& counts) {
      return counts.awaited_cycles + (counts.transactions != 0 ? counts.spent(Spent::kUnit) : 0);
    });
    add(cycles, "Waiting for memory",
        fmt::format("Warps wait longest for the access at {}, though DRAM's pins are busy only {} "
                    "of the time. {}",
                    awaited.name(), percent(view_.dram_share()), remedy_for_latency()));
  }

  /// A warp with half of its lanes active takes twice as long for its work, waits and all.
  void add_execution(double cycles) {
    const double active = ratio(total_.active_lanes, 1.0 * spec::kWarpLanes * total_.issues);
    const Line& sparse = worst([](const CodeCounts& counts) {
      return spec::kWarpLanes * counts.issues - counts.active_lanes;
    });
    add((cycles + share({Spent::kResult, Spent::kBranch})) * (1 - active), "Idle lanes",
        fmt::format("Warps diverge, or blocks do not fill them: only {:.1f} of 32 lanes are active "
                    "at {}. Have the threads of a warp take the same branches.",
                    ratio(sparse.counts.active_lanes, sparse.counts.issues), sparse.name()));
    const auto [unit, busy] =
        std::ranges::max(view_.busy_units(), {}, [](const auto& each) { return each.second; });
    add(cycles * active, "Executing instructions",
        fmt::format("Warps issue, or queue for a unit; the fullest is \"{}\", at {}. {} issues the "
                    "most instructions. Fewer or cheaper ones would help.",
                    unit, percent(busy), worst(&CodeCounts::issues).name()));
    add(share({Spent::kResult}) * active, "Waiting for earlier results",
        fmt::format("Instructions need a result that is not there yet, most of all at {}. {}",
                    worst(Spent::kResult).name(), remedy_for_latency()));
    add(share({Spent::kBranch}) * active, "Resolving branches",
        fmt::format("A warp cannot issue until its branch is decided, which takes longest at {}. "
                    "Unrolling a short loop spares branches.",
                    worst(Spent::kBranch).name()));
  }

  const KernelView& view_;
  const CodeCounts& total_;
  std::vector<Cost>& costs_;
  double cycles_left_;
};

}  // namespace

std::string largest_costs(std::span<const KernelView> kernels) {
  std::vector<Cost> costs;
  double all_cycles = 0;
  for (const KernelView& view : kernels) {
    all_cycles += view.kernel.cycles;
    if (view.kernel.cycles != 0 && !view.lines.empty()) const TimeAccount account(view, costs);
  }
  if (costs.empty()) return "";
  std::ranges::stable_sort(costs, std::greater(), &Cost::cycles);
  std::string html = R"(<ol class="costs">)";
  for (const Cost& cost : std::span(costs).first(std::min(costs.size(), kCostsShown))) {
    html += fmt::format(
        "<li><b>{}</b> in <code>{}</code>: about {:.0f}% of the kernels' time.<br>{}", cost.cause,
        escape(cost.kernel), 100 * cost.cycles / all_cycles, cost.explanation);
  }
  return html + "</ol>";
}

}  // namespace heddle::report
