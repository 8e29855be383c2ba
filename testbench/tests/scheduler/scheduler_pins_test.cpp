// An SM that breaks its side of the contract fails an assertion in the RTL.

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "rtl/spec/isa.h"
#include "tlm/cosim/twins/scheduler_ports.h"
#include "tlm/cosim/verilator/rtl_block.h"

namespace heddle::model {
namespace {

using testing::HasSubstr;
using enum FlowCommand::Kind;

/// Gives the inputs in turn, and then three idle clocks.
template <class Outputs, class Inputs>
std::string failure_of(const char* shape, std::vector<Inputs> clocks) {
  const auto block = make_rtl_block<RtlBlock<Inputs, Outputs>>(shape, shape, {});
  clocks.resize(clocks.size() + 3);
  try {
    Outputs out;
    for (const Inputs& in : clocks) block->clock(in, out);
  } catch (const RtlAssertionFailure& failure) {
    return failure.what();
  }
  return "none";
}

std::string failure_of(const std::vector<SchedulerInputs>& clocks) {
  std::vector<SchedulerPins> pins;
  pins.reserve(clocks.size());
  for (const SchedulerInputs& in : clocks) pins.push_back({{}, in});
  return failure_of<SchedulerOutputs>("scheduler", pins);
}

SchedulerInputs command(FlowCommand::Kind kind, std::uint8_t slot, std::uint32_t lanes) {
  return {.units = {}, .command = {kind, slot, lanes}};
}

/// Slot 0 is launched with four lanes, gets its line and issues a branch. Then comes `rest`.
std::string failure_after_a_branch(const std::vector<SchedulerInputs>& rest) {
  const FetchLine line{spec::encode(spec::assemble("@p0 bra 2, 3"))};
  const SchedulerInputs idle{.units = {0xffff, 0}, .command = {}};
  std::vector clocks(10, idle);
  clocks[0] = command(kLaunch, 0, 0xf);
  clocks[3].line = &line;
  clocks.insert(clocks.end(), rest.begin(), rest.end());
  return failure_of(clocks);
}

TEST(SchedulerPins, ASecondLaunchIntoOneSlotFailsAnAssertion) {
  EXPECT_EQ(failure_after_a_branch({command(kLaunch, 1, 1)}), "none");
  EXPECT_THAT(failure_after_a_branch({command(kLaunch, 0, 1)}), HasSubstr("OnlyFreeSlotsLaunch"));
}

TEST(SchedulerPins, ALineThatNobodyAskedForFailsAnAssertion) {
  const FetchLine line{};
  EXPECT_THAT(failure_of({{.units = {}, .command = {}, .line = &line}}),
              HasSubstr("LineWasAskedFor"));
}

TEST(SchedulerPins, AResultThatIsNotOwedFailsAnAssertion) {
  EXPECT_THAT(failure_after_a_branch(
                  {{.units = {}, .command = {}, .write_back_count = 1, .write_backs = {{{0, 1}}}}}),
              HasSubstr("OnlyOwedResultsComeBack"));
}

TEST(SchedulerPins, ATransferOfAnInactiveLaneFailsAnAssertion) {
  EXPECT_EQ(failure_after_a_branch({command(kResolve, 0, 0x3)}), "none");
  EXPECT_THAT(failure_after_a_branch({command(kResolve, 0, 0x13)}),
              HasSubstr("OnlyActiveLanesTransfer"));
}

TEST(SchedulerPins, WithdrawingARefusedCommandFailsAnAssertion) {
  // The split takes two clocks, in the first of which no command is taken.
  const SchedulerInputs split = command(kResolve, 0, 0x3), launch = command(kLaunch, 1, 1);
  EXPECT_EQ(failure_after_a_branch({split, launch, launch}), "none");
  EXPECT_THAT(failure_after_a_branch({split, launch}), HasSubstr("RefusedCommandHolds"));
}

TEST(BarrierPins, AnArrivalOfAWarpThatHasExitedFailsAnAssertion) {
  const BarrierEvent launch{.kind = BarrierEvent::Kind::kLaunch, .warps = 3};
  const BarrierEvent exit{.kind = BarrierEvent::Kind::kExit};
  const BarrierEvent arrival{.kind = BarrierEvent::Kind::kArrive};
  EXPECT_EQ(failure_of<BarrierOutputs>("barrier_unit", std::vector{launch, arrival, exit}), "none");
  EXPECT_THAT(failure_of<BarrierOutputs>("barrier_unit", std::vector{launch, exit, arrival}),
              HasSubstr("EventsComeFromLiveWarps"));
}

}  // namespace
}  // namespace heddle::model
