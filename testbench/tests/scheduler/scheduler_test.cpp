// The Verilated scheduler and barrier unit at their pins, in lockstep with their twins.

#include <gmock/gmock.h>

#include <random>

#include "testbench/verify/coverage.h"
#include "testbench/verify/scheduler/random_benches.h"

namespace heddle::model {
namespace {

using testing::ElementsAre;
using verify::run_scheduler_bench;

constexpr RtlOptions kRandomPowerUp{.power_up_seed = 1};

struct Bench : SchedulerBench {
  explicit Bench(const std::vector<std::string>& lines, SchedulerStraps straps = {})
      : SchedulerBench({.straps = straps}, &kRandomPowerUp) {
    load(lines);
    predicate = [](unsigned warp, unsigned index) {
      return index == 0 ? 0xffffU : warp == index ? kAllLanes : 0;  // p1 in warp 1, and so on
    };
  }

  void run_block(unsigned warps = 1, unsigned clocks = 200) {
    launch(0, (WarpMask{1} << warps) - 1, 32 * warps);
    run(clocks);
  }

  template <class Member>
  std::vector<unsigned> each(Member member) const {
    std::vector<unsigned> values;
    for (const Issued& issue : issued) values.push_back(issue.*member);
    return values;
  }
};

std::vector<std::string> independent_moves(unsigned count) {
  std::vector<std::string> lines;
  for (unsigned i = 0; i < count; ++i) lines.push_back("mov r" + std::to_string(i) + ", rz");
  lines.emplace_back("exit");
  return lines;
}

/// Lets the warps' queues fill before any unit is ready.
void run_from_full_queues(Bench& bench, unsigned warps) {
  const auto units = std::exchange(bench.units, [] { return UnitsReady{}; });
  bench.run_block(warps, 100);
  bench.units = units;
  bench.run(200);
}

TEST(IssueStage, OneWarpEmptiesItsQueueAtOneInstructionAClock) {
  Bench bench(independent_moves(40));
  run_from_full_queues(bench, 1);
  EXPECT_EQ(bench.clock_of(kQueueEntries - 1) - bench.clock_of(0), kQueueEntries - 1);
}

TEST(IssueStage, OneWarpEmptiesItsQueueAtOnePairAClock) {
  Bench bench(independent_moves(40), {.dual_issue = true});
  run_from_full_queues(bench, 1);
  EXPECT_EQ(bench.clock_of(kQueueEntries - 1) - bench.clock_of(0), kQueueEntries / 2 - 1);
}

TEST(FrontEnd, FeedsOneWarpALineInTwelveClocks) {
  Bench bench(independent_moves(41));
  bench.run_block();
  EXPECT_EQ(bench.clock_of(40) - bench.clock_of(0), 5 * 12U);
}

TEST(FrontEnd, FeedsThreeWarpsAPairOnEveryClock) {
  Bench bench(independent_moves(42), {.dual_issue = true});
  bench.run_block(3);
  EXPECT_EQ(bench.clock_of(40, 2) - bench.clock_of(8, 2), 3 * 32U / 2);
}

TEST(IssueStage, PairToOneUnitNeedsRoomForTwo) {
  Bench bench({"mov r0, rz", "mov r1, rz", "shl r2, rz, rz", "exit"}, {.dual_issue = true});
  bench.units = [] { return UnitsReady{0xffff, 0}; };
  run_from_full_queues(bench, 1);
  EXPECT_THAT(bench.each(&Bench::Issued::count), ElementsAre(1, 2, 1));
}

TEST(IssueStage, IllegalWordStopsItsWarp) {
  Bench bench({"nop"});
  bench.run_block();
  EXPECT_THAT(bench.each(&Bench::Issued::pc), ElementsAre(0, 1));
  EXPECT_EQ(bench.control->state(0), WarpState::kFaulted);
}

TEST(InstructionDecoder, AgreesWithTheTableOnRandomWords) {
  std::mt19937_64 random(1);
  Bench bench({});
  for (unsigned round = 0; round < 20000; ++round) {
    bench.code = {(random() & ~127ULL) | round % 128};
    bench.launch(0, 1, 32);
    bench.units = [] { return UnitsReady{}; };
    bench.run(7);
    const spec::Unit unit = spec::info(spec::decode(bench.code[0]).opcode).unit;
    ASSERT_EQ(bench.control->units_wanted(0), 1U << static_cast<unsigned>(unit)) << bench.code[0];
    bench.reset();
  }
}

TEST(Scoreboard, DependentIssuesOneClockAfterTheWriteBack) {
  Bench bench({"mov r0, rz", "mov r1, r0", "exit"}, {.dual_issue = true});
  bench.run_block();
  EXPECT_EQ(bench.clock_of(1) - bench.clock_of(0), 8 + kWriteBackToIssueClocks);
}

TEST(Scoreboard, WideResultHoldsBackAWriteToItsLastRegister) {
  Bench bench({"ld.global.b128 r4, [r0+0]", "mov r8, rz", "mov r7, rz", "exit"});
  bench.run_block(1, 14);
  EXPECT_EQ(bench.control->state(0), WarpState::kDependency);
  EXPECT_THAT(bench.each(&Bench::Issued::pc), ElementsAre(0, 1));
}

TEST(WarpTable, EndedWarpKeepsItsSlotUntilItsResultsAreBack) {
  Bench bench({"mov r0, rz", "exit"});
  bench.result_latency = [] { return 50; };
  bench.run_block(1, 40);
  EXPECT_EQ(bench.control->state(0), WarpState::kDraining);
  EXPECT_TRUE(bench.control->quiet());
  bench.run(40);
  EXPECT_EQ(bench.control->state(0), WarpState::kFree);
}

TEST(Scoreboard, WarpStallsWhenAllItsEntriesAreBusy) {
  Bench bench(independent_moves(40));
  bench.result_latency = [] { return 1000; };
  bench.run_block();
  EXPECT_EQ(bench.issued.size(), kScoreboardEntries);
  EXPECT_EQ(bench.control->state(0), WarpState::kDependency);
}

std::vector<unsigned> order_of_three_warps(IssuePolicy policy) {
  Bench bench({"mov rz, rz", "mov rz, rz", "exit"}, {.policy = policy});
  bench.units = [] { return UnitsReady{}; };
  for (const unsigned warp : {7, 2, 5}) bench.launch(warp, 1U << warp, 32);
  bench.run(20);
  bench.units = [] { return UnitsReady{0xffff, 0}; };
  bench.run(20);
  return bench.each(&Bench::Issued::warp);
}

TEST(WarpArbiter, RoundRobinTakesSlotsInTurn) {
  EXPECT_THAT(order_of_three_warps(IssuePolicy::kLooseRoundRobin),
              ElementsAre(2, 5, 7, 2, 5, 7, 2, 5, 7));
}

TEST(WarpArbiter, GreedyStaysWithAWarpAndThenTakesTheOldest) {
  EXPECT_THAT(order_of_three_warps(IssuePolicy::kGreedyThenOldest),
              ElementsAre(7, 7, 7, 2, 2, 2, 5, 5, 5));
}

TEST(FlowUnit, TakenSideRunsFirstAndBothMeetAtTheJoin) {
  Bench bench({"@p0 bra 3, 4", "nop", "bra 4, none", "nop", "exit"});
  bench.run_block();
  EXPECT_THAT(bench.each(&Bench::Issued::pc), ElementsAre(0, 3, 1, 2, 4));
  EXPECT_THAT(bench.each(&Bench::Issued::active),
              ElementsAre(kAllLanes, 0xffff, 0xffff0000, 0xffff0000, kAllLanes));
}

TEST(FlowUnit, UniformBranchInsideALineTakesSixClocks) {
  Bench bench({"bra 2, none", "nop", "exit"});
  bench.run_block();
  EXPECT_EQ(bench.clock_of(2) - bench.clock_of(0), 6U);
}

TEST(FlowUnit, ReturnWithoutACallStrandsItsLanes) {
  Bench bench({"@p0 ret", "exit"});
  bench.run_block();
  EXPECT_EQ(bench.stranded, 0xffffU);
}

TEST(ReconvergenceStack, DeepRecursionSpillsAndComesBack) {
  Bench bench({"cal 2", "exit", "@p0 ret", "cal 2", "ret"});
  unsigned depth = 0;
  bench.predicate = [&](unsigned, unsigned) { return 1U << depth++; };
  bench.run_block(1, 2000);
  EXPECT_EQ(bench.spills, 32 - kStackEntriesOnChip);
  EXPECT_EQ(bench.issued.back().active, kAllLanes);
  EXPECT_EQ(bench.resident, 0U);
}

TEST(BarrierUnit, HoldsWarpsUntilTheLastArrivesAndSumsTheirVotes) {
  Bench bench({"@!p1 bra 3, none", "mov r0, rz", "mov r0, r0", "@p0 bar rz, rz, 0, pt", "exit"});
  bench.run_block(3);
  EXPECT_GT(bench.clock_of(4, 0), bench.clock_of(3, 1));
  EXPECT_THAT(bench.votes, ElementsAre(48));
}

TEST(BarrierUnit, BackToBackBarriersTakeFourClocks) {
  Bench bench({"bar rz, rz, 0, pt", "bar rz, rz, 0, pt", "exit"});
  bench.run_block();
  EXPECT_EQ(bench.clock_of(1) - bench.clock_of(0), 4U);
}

TEST(BarrierUnit, ExitOpensTheBarrierOfThoseWhoRemain) {
  Bench bench({"@p1 bra 3, none", "bar.number=9 rz, rz, 0, pt", "exit", "mov r0, rz", "exit"});
  bench.run_block(2);
  EXPECT_GT(bench.clock_of(2, 0), bench.clock_of(4, 1));
}

TEST(BarrierUnit, CountedBarrierWaitsForTheLastOfItsExitedProducers) {
  Bench bench({"@p2 bra 5, none", "@p1 bra 3, none", "membar.gl", "bar.arrive rz, rz, 96, pt",
               "exit", "bar rz, rz, 96, pt", "exit"});
  bench.memory_latency = [] { return 30; };
  bench.run_block(3);
  EXPECT_GT(bench.clock_of(6, 2), bench.clock_of(3, 0));
}

TEST(BarrierUnit, WarpsAtDifferentBarriersWaitForEver) {
  Bench bench({"@p1 bra 2, none", "bar rz, rz, 0, pt", "bar.number=1 rz, rz, 0, pt", "exit"});
  bench.run_block(2);
  EXPECT_TRUE(bench.control->quiet());
  EXPECT_EQ(bench.control->states(0)[static_cast<unsigned>(WarpState::kBarrier)], 3U);
}

TEST(BarrierUnit, AgreesWithItsTwinOnRandomEventsAndCounts) {
  for (unsigned seed = 1; seed <= 5; ++seed) {
    EXPECT_GT(verify::run_barrier_bench(seed, kRandomPowerUp), 100U);
  }
}

class RandomCode : public testing::TestWithParam<unsigned> {};

TEST_P(RandomCode, IssuesAlikeOnTwinsAndOnRtlWhetherOrNotQuietClocksAreSkipped) {
  const unsigned seed = GetParam();
  const RtlOptions skipping{.lockstep = false, .power_up_seed = seed};
  const RtlOptions never_skipping{.never_skip = true, .power_up_seed = seed + 1};
  const auto every_clock = run_scheduler_bench(seed, &never_skipping);
  EXPECT_GT(every_clock.size(), 50U);
  EXPECT_TRUE(run_scheduler_bench(seed, &skipping) == every_clock);
  EXPECT_TRUE(run_scheduler_bench(seed, nullptr) == every_clock);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomCode, testing::Range(1U, 13U));

TEST(CoveragePlan, RandomCodeHitsEveryCoverpointAndLineOfBothBlocks) {
  const RtlOptions counting{.coverage = true};
  for (unsigned seed = 1; seed <= 200; ++seed) run_scheduler_bench(seed, &counting);
  verify::run_deep_stack_bench(1, counting, 1000);
  verify::run_barrier_bench(1, counting);
  const auto coverage = verify::Coverage::of_this_process();
  unsigned planned = 0;
  for (const auto& [point, hits] : coverage.hits()) {
    if (point.kind == "toggle" || !point.file.starts_with("rtl/scheduler/")) continue;
    planned += point.kind == "plan" ? 1 : 0;
    EXPECT_NE(hits, 0U) << point.file << ":" << point.line << ": " << point.name;
  }
  EXPECT_GT(planned, kWarpSlots + kBlockSlots);
}

}  // namespace
}  // namespace heddle::model
