#include "testbench/tests/scheduler/scheduler_bench.h"

#include <stdexcept>

namespace heddle::model {
namespace {

using spec::Opcode;

constexpr unsigned kFirstPredicate = 128;

void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

void add_run(std::vector<unsigned>& names, unsigned first, unsigned count) {
  for (unsigned i = 0; i < count && first != spec::kZeroRegister; ++i) names.push_back(first + i);
}

void add_predicate(std::vector<unsigned>& names, unsigned index) {
  if (index != spec::kTruePredicate) names.push_back(kFirstPredicate + index);
}

}  // namespace

SchedulerBench::SchedulerBench(const WarpControlConfig& config, const RtlOptions* rtl)
    : control(make_warp_control(config, *this, rtl)) {}

void SchedulerBench::load(const std::vector<std::string>& lines) {
  code.clear();
  for (const std::string& line : lines) code.push_back(spec::encode(spec::assemble(line)));
}

void SchedulerBench::launch(unsigned block, WarpMask warps, unsigned threads, std::uint32_t pc) {
  control->launch(block, warps, threads, pc);
  resident |= warps;
  for (const unsigned warp : SetBits(warps)) {
    warps_[warp].flow.start(pc, threads >= 32 ? kAllLanes : (1U << threads) - 1);
    warps_[warp].pending.assign(kFirstPredicate + spec::kTruePredicate, false);
    threads -= 32;
  }
}

void SchedulerBench::run(unsigned clocks) {
  for (const unsigned end = clock_ + clocks; clock_ < end; ++clock_) {
    while (!actions_.empty() && actions_.begin()->first == clock_) {
      actions_.extract(actions_.begin()).mapped()();
    }
    for (UnitsReady& offer : offered_) offer = units();
    control->clock(clock_);
  }
}

void SchedulerBench::reset() {
  control->reset();
  actions_.clear();
  resident = 0;
}

unsigned SchedulerBench::clock_of(unsigned pc, unsigned warp) const {
  for (const Issued& each : issued) {
    if (each.warp == warp && pc >= each.pc && pc < each.pc + each.count) return each.clock;
  }
  throw std::logic_error("the instruction never issued");
}

void SchedulerBench::after(unsigned clocks, std::function<void()> action) {
  actions_.emplace(clock_ + clocks, std::move(action));
}

UnitsReady SchedulerBench::units_ready(unsigned scheduler) { return offered_[scheduler]; }

void SchedulerBench::issue(unsigned scheduler, unsigned warp, const Issue& issue) {
  issued.push_back({clock_, warp, issue.pc, issue.count, issue.active});
  const WarpFlow& flow = warps_[warp].flow;
  UnitsReady room = offered_[scheduler];
  for (unsigned i = 0; i < issue.count; ++i) {
    require(flow.pc() == issue.pc + i && flow.active() == issue.active && flow.live() == issue.live,
            "the warp left its path");
    require(issue.words[i] == (flow.pc() < code.size() ? code[flow.pc()] : 0), "wrong word");
    const spec::Instruction instruction = spec::decode(issue.words[i]);
    require(issue.illegal == (instruction.opcode == Opcode::kIllegal), "wrong legality");

    const unsigned unit = 1U << static_cast<unsigned>(spec::info(instruction.opcode).unit);
    require((room.for_one & unit) != 0, "the unit was not ready");
    room.for_one &= ~unit | room.for_two;
    reserve(warp, instruction, issue.tags[i]);
    steer(warp, instruction);
  }
}

void SchedulerBench::reserve(unsigned warp, const spec::Instruction& in, ResultTag tag) {
  const spec::OpcodeInfo& row = spec::info(in.opcode);
  std::vector<unsigned> written;
  add_run(written, in.d, row.d.count(in.modifiers));
  add_predicate(written, in.pd);
  std::vector<unsigned> named = written;
  add_run(named, in.a, row.a.count(in.modifiers));
  add_run(named, in.b, row.b.count(in.modifiers));
  add_run(named, in.c, row.c.count(in.modifiers));
  for (const spec::Predicate& each : {in.guard, in.pa, in.ps}) add_predicate(named, each.index);

  for (const unsigned name : named) require(!warps_[warp].pending[name], "a hazard issued");
  require(written.empty() == (tag == 0), "the tag does not tell whether there is a result");
  if (tag == 0) return;
  for (const unsigned name : written) warps_[warp].pending[name] = true;
  after(result_latency(), [this, warp, tag, written] {
    for (const unsigned name : written) warps_[warp].pending[name] = false;
    control->write_back(warp, tag);
  });
}

void SchedulerBench::steer(unsigned warp, const spec::Instruction& in) {
  WarpFlow& flow = warps_[warp].flow;
  if (spec::info(in.opcode).unit != spec::Unit::kControl) return flow.step();
  LaneMask guarded =
      in.guard.index == spec::kTruePredicate ? kAllLanes : predicate(warp, in.guard.index);
  guarded = (in.guard.negated ? ~guarded : guarded) & flow.active();

  if (in.opcode == Opcode::kMembar) {
    after(memory_latency(), [this, warp] { control->resume(warp); });
    flow.step();
  } else if (in.opcode == Opcode::kBar) {
    // With no registers to read, an immediate b is the count and the guarded lanes vote.
    const auto bar = spec::BarModifiers::unpack(in.modifiers);
    const bool waits = bar.mode != spec::Barrier::kArrive;
    control->arrive({.kind = waits ? BarrierEvent::Kind::kSync : BarrierEvent::Kind::kArrive,
                     .warp = static_cast<std::uint8_t>(warp),
                     .barrier = static_cast<std::uint8_t>(bar.number),
                     .expected_warps = static_cast<std::uint8_t>(in.immediate / 32),
                     .votes = static_cast<std::uint8_t>(std::popcount(guarded))});
    flow.step();
  } else if (in.opcode == Opcode::kBrx) {
    Lanes targets{};
    LaneMask agreeing = 0;
    std::uint32_t target = 0;
    for (const unsigned lane : SetBits(guarded)) {
      targets[lane] = indirect_target(lane);
      if (agreeing == 0) target = targets[lane];
      agreeing |= LaneMask{targets[lane] == target} << lane;
    }
    control->resolve(warp, agreeing, target);
    flow.branch_indirect(in, guarded, targets);
  } else {
    control->resolve(warp, guarded, 0);
    flow.execute(in, guarded);
  }
}

void SchedulerBench::fetch(unsigned warp, std::uint32_t pc) {
  FetchLine line{};
  for (unsigned i = 0; i < kFetchWords && pc + i < code.size(); ++i) line[i] = code[pc + i];
  after(memory_latency(), [this, warp, line] { control->deliver_line(warp, line); });
}

void SchedulerBench::spill(unsigned warp, std::uint32_t index, const SpilledEntry& entry) {
  warps_[warp].spilled[index] = entry;
  ++spills;
}

void SchedulerBench::fill(unsigned warp, std::uint32_t index) {
  after(memory_latency(),
        [this, warp, index] { control->deliver_entry(warp, warps_[warp].spilled.at(index)); });
}

void SchedulerBench::barrier_released(WarpMask, unsigned sum) { votes.push_back(sum); }

void SchedulerBench::warp_exited(unsigned warp, std::uint32_t lanes) {
  require(warps_[warp].flow.active() == 0 && warps_[warp].flow.live() == lanes, "early exit");
  for (const bool owed : warps_[warp].pending) require(!owed, "exit with a result owed");
  resident &= ~(WarpMask{1} << warp);
  stranded |= lanes;
}

std::vector<std::uint64_t> random_code(std::mt19937& random, unsigned words) {
  const auto below = [&](unsigned limit) { return static_cast<std::uint32_t>(random() % limit); };
  const unsigned registers = 8U << below(5);
  std::vector<std::uint64_t> code;
  while (code.size() + 1 < words) {
    const auto near = [&] { return std::min<unsigned>(code.size() + 1 + below(12), words - 1); };
    spec::Instruction in;
    if (below(8) != 0) {
      std::uint64_t word = std::uint64_t{random()} << 32 | random();
      for (const spec::WordField field : {spec::kDField, spec::kAField, spec::kCField}) {
        word &= ~(std::uint64_t{127 & ~(registers - 1)} << field.shift);
      }
      if (below(4) == 0) word &= ~(std::uint64_t{3} << spec::kDField.shift);  // may be a quad
      in = spec::decode(word);
      if (in.opcode == Opcode::kIllegal && below(2000) != 0) continue;
      if (spec::info(in.opcode).unit != spec::Unit::kControl) code.push_back(word);
      continue;
    }

    using enum Opcode;
    constexpr Opcode kMix[] = {kBra, kBra, kBra, kBra, kBra, kBrx,  kCal, kCal,
                               kRet, kPbk, kPbk, kBrk, kBar, kExit, kBar, kMembar};
    in = {.opcode = kMix[below(std::size(kMix))], .guard = {static_cast<std::uint8_t>(below(7))}};
    const spec::OpcodeInfo& row = spec::info(in.opcode);
    if (row.has(spec::Operand::kTarget)) in.target = below(6) == 0 ? below(words) : near();
    if (row.has(spec::Operand::kJoin) && below(8) != 0) in.join = near();
    if (in.opcode == kBra) in.modifiers = below(2);
    if (in.opcode == kBar) {
      // All waiting is at one barrier, so that no flow can deadlock.
      const bool waits = below(2) == 0;
      in.modifiers = spec::BarModifiers{waits ? spec::Barrier::kSync : spec::Barrier::kArrive,
                                        waits ? words % 16 : below(16)}
                         .pack();
      in.form = spec::Form::kImmediate;
      in.immediate = 32 * below(3);
    }
    code.push_back(spec::encode(in));
  }
  code.push_back(spec::encode({.opcode = Opcode::kExit}));
  return code;
}

}  // namespace heddle::model
