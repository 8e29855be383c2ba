#pragma once

#include <cstdint>
#include <vector>

#include "rtl/spec/isa.h"
#include "tlm/base/lanes.h"

namespace heddle::model {

/// Where the lowest of some lanes goes by brx, and all of them that go there too.
struct IndirectTarget {
  std::uint32_t pc;
  LaneMask lanes;
};
IndirectTarget first_target(const Lanes& targets, LaneMask lanes);

/// The meaning of control flow for one warp, with no notion of time. Fast mode runs on it, and
/// `--check results` holds a scheduler to it. After every call the warp stands at its next
/// instruction with at least one active lane, or has none because its stack has run out.
class WarpFlow {
 public:
  enum class Kind : std::uint8_t { kPath, kBreak, kCall };
  struct Entry {
    Kind kind;
    std::uint32_t pc, join;
    LaneMask lanes;
  };

  void start(std::uint32_t pc, LaneMask lanes) {
    pc_ = pc;
    join_ = spec::kNoJoin;
    active_ = live_ = lanes;
    broken_ = returned_ = 0;
    stack_.clear();
  }

  std::uint32_t pc() const { return pc_; }
  std::uint32_t join() const { return join_; }
  LaneMask active() const { return active_; }
  /// Lanes that have not exited. If some are live and none active, the stack has underflowed.
  LaneMask live() const { return live_; }
  std::size_t depth() const { return stack_.size(); }
  const std::vector<Entry>& stack() const { return stack_; }

  void go_to(std::uint32_t pc) {
    pc_ = pc;
    if (pc_ == join_) pop();
  }
  void step() { go_to(pc_ + 1); }

  /// Runs bra, cal, ret, pbk, brk or exit. `guarded` is the active lanes that pass the guard.
  void execute(const spec::Instruction& instruction, LaneMask guarded);
  /// Runs brx, given each lane's target.
  void branch_indirect(const spec::Instruction& instruction, LaneMask guarded,
                       const Lanes& targets);

 private:
  void split(std::uint32_t join, std::uint32_t first_pc, LaneMask first, std::uint32_t second_pc);
  void open(Kind kind, std::uint32_t resume_pc, std::uint32_t pc);
  void leave(LaneMask lanes);
  void pop();

  std::uint32_t pc_ = 0, join_ = spec::kNoJoin;
  LaneMask active_ = 0, live_ = 0, broken_ = 0, returned_ = 0;
  std::vector<Entry> stack_;
};

}  // namespace heddle::model
