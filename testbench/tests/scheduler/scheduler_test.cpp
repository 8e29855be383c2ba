// The Verilated scheduler and barrier unit at their pins, in lockstep with their twins.

#include <gmock/gmock.h>

#include "testbench/tests/scheduler/scheduler_bench.h"
#include "testbench/verify/coverage.h"

namespace heddle::model {
namespace {

using testing::ElementsAre;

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

TEST(IssueStage, OneWarpIssuesOnEveryClock) {
  Bench bench(independent_moves(40));
  bench.run_block();
  EXPECT_EQ(bench.clock_of(39) - bench.clock_of(0), 39U);
}

TEST(IssueStage, OneWarpIssuesAPairOnEveryClock) {
  Bench bench(independent_moves(40), {.dual_issue = true});
  bench.run_block();
  EXPECT_EQ(bench.clock_of(39) - bench.clock_of(0), 19U);
}

TEST(IssueStage, PairToOneUnitNeedsRoomForTwo) {
  Bench bench({"mov r0, rz", "mov r1, rz", "shl r2, rz, rz", "exit"}, {.dual_issue = true});
  bench.units = [] { return UnitsReady{0xffff, 0}; };
  bench.run_block();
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
    bench.run(5);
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
  bench.run_block(1, 8);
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

TEST(InstructionBuffer, ReadingAheadHidesAShortFetch) {
  Bench bench(independent_moves(40));
  bench.memory_latency = [] { return 5; };
  bench.run_block();
  EXPECT_EQ(bench.clock_of(39) - bench.clock_of(0), 39U);
}

std::vector<unsigned> order_of_three_warps(IssuePolicy policy) {
  Bench bench({"nop", "nop", "exit"}, {.policy = policy});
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

TEST(FlowUnit, UniformBranchTakesThreeClocks) {
  Bench bench({"bra 2, none", "nop", "exit"});
  bench.run_block();
  EXPECT_EQ(bench.clock_of(2) - bench.clock_of(0), 3U);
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

TEST(BarrierUnit, BackToBackBarriersTakeThreeClocks) {
  Bench bench({"bar rz, rz, 0, pt", "bar rz, rz, 0, pt", "exit"});
  bench.run_block();
  EXPECT_EQ(bench.clock_of(1) - bench.clock_of(0), 3U);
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

/// Keeps all slots full of random code under random latencies and back-pressure.
std::vector<SchedulerBench::Issued> run_random(unsigned seed, const RtlOptions* rtl) {
  std::mt19937 random(seed);
  const unsigned schedulers = 1U << seed % 3;
  const auto policy = static_cast<IssuePolicy>(seed / 2 % 2);
  SchedulerBench bench({.schedulers = schedulers, .straps = {seed % 2 == 0, policy}}, rtl);
  const unsigned words = 50 + random() % 300;
  const unsigned slowest = 2U << random() % 7;
  bench.code = random_code(random, words);
  bench.result_latency = bench.memory_latency = [&] { return 1 + random() % slowest; };
  bench.indirect_target = [&](unsigned lane) { return (lane % 3 * 17 + seed) % words; };
  bench.predicate = [&](unsigned, unsigned index) -> LaneMask {
    if (index < 2) return index == 0 ? 0 : kAllLanes;
    const LaneMask half = random();
    return half & random();
  };
  bench.units = [&] {
    const UnitMask half = random();
    const UnitMask one = half | random();
    return UnitsReady{one, static_cast<UnitMask>(one & random())};
  };

  const unsigned warps_per_block = schedulers == 1 ? 2 : 4;
  for (unsigned round = 0; round < 100; ++round) {
    for (unsigned block = 0; block < kBlockSlots; ++block) {
      const WarpMask warps = ((WarpMask{1} << warps_per_block) - 1) << block * warps_per_block;
      if ((bench.resident & warps) != 0) continue;
      bench.launch(block, warps, 32 * warps_per_block - random() % 32, random() % words);
    }
    bench.run(30);
    if (round == 70) bench.reset();
  }
  return bench.issued;
}

class RandomCode : public testing::TestWithParam<unsigned> {};

TEST_P(RandomCode, IssuesAlikeOnTwinsAndOnRtlWhetherOrNotQuietClocksAreSkipped) {
  const unsigned seed = GetParam();
  const RtlOptions skipping{.lockstep = false, .power_up_seed = seed};
  const RtlOptions never_skipping{.never_skip = true, .power_up_seed = seed + 1};
  const auto every_clock = run_random(seed, &never_skipping);
  EXPECT_GT(every_clock.size(), 200U);
  EXPECT_TRUE(run_random(seed, &skipping) == every_clock);
  EXPECT_TRUE(run_random(seed, nullptr) == every_clock);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomCode, testing::Range(1U, 25U));

TEST(CoveragePlan, RandomCodeHitsEveryCoverpointAndLineOfBothBlocks) {
  const RtlOptions counting{.coverage = true};
  for (unsigned seed = 1; seed <= 24; ++seed) run_random(seed, &counting);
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
