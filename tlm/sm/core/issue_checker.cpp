#include "tlm/sm/core/issue_checker.h"

#include <fmt/core.h>

#include "tlm/cosim/lockstep/mismatch.h"

namespace heddle::model {
namespace {

template <class Registers>
void add(Registers& set, unsigned first, unsigned words) {
  for (unsigned word = 0; first != spec::kZeroRegister && word < words; ++word)
    set.set(first + word);
}

}  // namespace

void IssueChecker::started(const Warp& warp) {
  Reference& reference = warps_[warp.slot];
  reference.warp = &warp;
  reference.flow.start(warp.grid().descriptor().entry_pc, warp.threads());
  reference.outstanding.reset();
  reference.lines.clear();
  barriers_[warp.block->slot].start(warp.launch().footprint.warps);
}

void IssueChecker::fetched(unsigned warp, std::uint32_t pc, const FetchLine& line) {
  warps_[warp].lines[pc / kFetchWords] = line;
}

void IssueChecker::expect(const Reference& reference, Cycle cycle, const std::string& what,
                          std::uint64_t actual, std::uint64_t expected, LaneMask lanes) const {
  if (actual == expected) return;
  const std::uint32_t pc = reference.flow.pc();
  const auto line = reference.lines.find(pc / kFetchWords);
  const std::string instruction =
      line == reference.lines.end()
          ? ""
          : spec::disassemble(spec::decode(line->second[pc % kFetchWords]));
  throw RtlMismatch({.block = "scheduler",
                     .cycle = cycle,
                     .sm = reference.warp->block->sm,
                     .warp = reference.warp->slot,
                     .lane = lanes == 0 ? 0 : *SetBits(lanes),
                     .pc = pc,
                     .instruction = instruction},
                    what, actual, expected, "reference");
}

bool IssueChecker::at_barrier(const Reference& reference) const {
  return (barriers_[reference.warp->block->slot].waiting() >> reference.warp->index_in_block & 1) !=
         0;
}

void IssueChecker::issued(const Executed& now, Cycle cycle) {
  Reference& reference = warps_[now.warp];
  const WarpFlow& flow = reference.flow;
  expect(reference, cycle, "the barrier's being open", 1,
         !at_barrier(reference) || reference.warp->grid().cancelled(), now.active);
  expect(reference, cycle, "the pc", now.pc, flow.pc(), now.active);
  expect(reference, cycle, "the active mask", now.active, flow.active(),
         now.active ^ flow.active());
  expect(reference, cycle, "the live mask", now.live, flow.live(), now.live ^ flow.live());
  if (now.operation->fault.kind != HEDDLE_FAULT_BAD_PC) {
    expect(reference, cycle, "the instruction word", now.operation->word,
           reference.lines[now.pc / kFetchWords][now.pc % kFetchWords], now.active);
  }
  if (now.operation->illegal()) return;
  check_hazards(reference, now, cycle);
  const spec::Instruction& in = now.operation->instruction;
  add(reference.outstanding, in.d, now.operation->d_words);
  if (in.pd != spec::kTruePredicate) reference.outstanding.set(kFirstPredicate + in.pd);
  step(reference, now);
}

void IssueChecker::check_hazards(const Reference& reference, const Executed& now,
                                 Cycle cycle) const {
  const Operation& op = *now.operation;
  const spec::Instruction& in = op.instruction;
  Registers touched;
  add(touched, in.d, op.d_words);
  add(touched, in.a, op.a_words);
  add(touched, in.b, op.b_words);
  add(touched, in.c, op.c_words);
  for (const unsigned index : {in.guard.index, in.pa.index, in.ps.index, in.pd})
    touched.set(kFirstPredicate + index);
  touched &= reference.outstanding;
  if (touched.none()) return;
  unsigned index = 0;
  while (!touched[index]) ++index;
  expect(reference, cycle,
         fmt::format("the readiness of {}{}", index < kFirstPredicate ? 'r' : 'p',
                     index % kFirstPredicate),
         1, 0, now.active);
}

void IssueChecker::step(Reference& reference, const Executed& now) {
  const spec::Instruction& in = now.operation->instruction;
  const Warp& warp = *reference.warp;
  BlockBarriers& barriers = barriers_[warp.block->slot];
  const auto ignore = [](std::uint32_t, unsigned) {};
  if (in.opcode == spec::Opcode::kBar && now.lanes != 0) {
    const BarrierArrival arrival = arrival_of(warp, *now.operation, now.a, now.b, now.lanes);
    barriers.arrive(warp.index_in_block, arrival.number, arrival.expected_warps, arrival.waits, 0,
                    ignore);
  }
  follow(reference.flow, now);
  if (reference.flow.active() == 0) barriers.exit(warp.index_in_block, ignore);
}

void IssueChecker::retired(const Executed& now, Cycle /*cycle*/) {
  const spec::Instruction& in = now.operation->instruction;
  Registers written;
  add(written, in.d, now.operation->d_words);
  written.set(kFirstPredicate + in.pd);
  warps_[now.warp].outstanding &= ~written;
}

void IssueChecker::exited(unsigned warp, LaneMask stranded, Cycle cycle) {
  const Reference& reference = warps_[warp];
  const WarpFlow& flow = reference.flow;
  expect(reference, cycle, "the active mask of a warp that ends", 0, flow.active(), flow.active());
  expect(reference, cycle, "the live mask of a warp that ends", stranded, flow.live(),
         stranded ^ flow.live());
}

void IssueChecker::stalled(WarpMask resident, Cycle cycle) const {
  for (const unsigned warp : SetBits(resident)) {
    const Reference& reference = warps_[warp];
    expect(reference, cycle, "the warp's being able to go on", 0, !at_barrier(reference),
           reference.flow.active());
  }
}

}  // namespace heddle::model
