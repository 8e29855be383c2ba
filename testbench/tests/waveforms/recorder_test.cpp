#include "waveforms/recorder.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>

#include "waveforms/vcd_text.h"

namespace heddle::waves {
namespace {

using testing::ElementsAre;

constexpr std::uint64_t kCyclePs = 10;

class RecorderTest : public testing::Test {
 protected:
  ~RecorderTest() override { std::filesystem::remove(path_); }

  Recorder make_recorder(Cycle history_cycles = 0) {
    return Recorder({path_, Format::kVcd, kCyclePs, [this] { return now_; },
                     [](std::string_view scope) { return scope != "hidden"; }, history_cycles});
  }

  /// Each as "picoseconds=value".
  std::vector<std::string> changes_of(const std::string& signal) const {
    std::ifstream file(path_);
    std::uint32_t wanted = 0;
    for (const VcdVariable& variable : parse_vcd_header(file)) {
      if (variable.declaration.path == signal) wanted = variable.code;
    }
    std::vector<std::string> changes;
    std::string time;
    for (std::string word; file >> word;) {
      if (word[0] == '#') time = word.substr(1);
      if (word[0] == '#' || word[0] == '$') continue;
      std::string value = word.substr(0, 1);
      std::string identifier = word.substr(1);
      if (value == "b" || value == "s") {
        value = identifier;
        file >> identifier;
      }
      if (vcd_code(identifier) == wanted) changes.push_back(time + '=' + value);
    }
    return changes;
  }

  const std::string path_ = testing::TempDir() + "recorder" + std::to_string(getpid());
  Cycle now_ = 0;
};

TEST_F(RecorderTest, FutureChangesAreWrittenInOrderOfTime) {
  Recorder recorder = make_recorder();
  const Enum state = Scope("a").enumeration("state", {"zero", "one", "two"});
  recorder.open_window(0, kForever);
  state.set(2, 7);
  state.set(0);
  now_ = 3;
  state.set(1, 1);
  now_ = 9;
  recorder.finish();
  EXPECT_THAT(changes_of("a.state"), ElementsAre("0=zero", "30=one", "70=two"));
}

TEST_F(RecorderTest, APulseEndsBlankUnlessAnotherHasTakenOver) {
  Recorder recorder = make_recorder();
  const Bits id = Scope("a").bits("id", 2);
  recorder.open_window(0, kForever);
  id.pulse(1, 1, 3);
  id.pulse(2, 2, 4);
  now_ = 9;
  recorder.finish();
  EXPECT_THAT(changes_of("a.id"), ElementsAre("0=zz", "10=01", "20=10", "60=zz"));
}

TEST_F(RecorderTest, AWindowStartsWithTheValuesSetBeforeIt) {
  Recorder recorder = make_recorder();
  const Bits count = Scope("a").bits("count", 3);
  recorder.open_window(5, 6);
  for (const unsigned value : {1, 2, 3, 4}) {
    now_ = 2 * value;
    count.set(value);
  }
  EXPECT_EQ(recorder.finish().cycles, std::pair(Cycle{5}, Cycle{6}));
  EXPECT_THAT(changes_of("a.count"), ElementsAre("50=010", "60=011"));
}

TEST_F(RecorderTest, AWindowMayOpenInThePastThatItsHistoryHolds) {
  Recorder recorder = make_recorder(10);
  const Bits flag = Scope("a").bits("flag", 1);
  now_ = 95;
  flag.pulse(true);
  now_ = 100;
  flag.set(false);
  recorder.open_window(90, 100);
  recorder.finish();
  EXPECT_THAT(changes_of("a.flag"), ElementsAre("900=0", "950=1", "960=0"));
}

TEST_F(RecorderTest, AQuietRtlBlockShowsItsStateWhenAWindowOpens) {
  Recorder recorder = make_recorder();
  std::string text =
      "$scope module top $end $scope module unit $end $var wire 1 ! clk_i $end\n"
      "$var wire 2 \" count_q [1:0] $end $upscope $end $upscope $end $enddefinitions $end\n"
      "1!\nb00 \"\n";
  std::string dumped;
  const SignalId block = recorder.declare_rtl(
      "a", [&]() -> std::string_view { return dumped = std::exchange(text, ""); });
  recorder.open_window(5, 9);
  now_ = 2;
  text = "b10 \"\n";
  recorder.sample_rtl(block);
  now_ = 9;
  recorder.finish();
  EXPECT_THAT(changes_of("a.count_q"), ElementsAre("50=10"));
  EXPECT_THAT(changes_of("a.clk_i"), ElementsAre("50=0"));
}

TEST_F(RecorderTest, ScopesThatAreNotRecordedAreNull) {
  Recorder recorder = make_recorder();
  EXPECT_FALSE(Scope("hidden").child("inner").bits("flag", 1));
  EXPECT_TRUE(Scope("shown").child("inner").bits("flag", 1));
  EXPECT_FALSE(recorder.finish().cycles);
}

}  // namespace
}  // namespace heddle::waves
