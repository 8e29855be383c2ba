#include "tlm/semantics/warp.h"

#include <algorithm>

#include "tlm/semantics/octets.h"

namespace heddle::model {
namespace {

using spec::Special;

std::uint32_t by_lane(Special special, unsigned lane) {
  const std::uint32_t self = 1U << lane;
  switch (special) {
    case Special::kLanemaskEq:
      return self;
    case Special::kLanemaskLt:
      return self - 1;
    case Special::kLanemaskLe:
      return self | (self - 1);
    case Special::kLanemaskGt:
      return ~(self | (self - 1));
    case Special::kLanemaskGe:
      return ~(self - 1);
    default:
      return lane;
  }
}

void special_of(const Warp& warp, const spec::Instruction& in, LaneMask lanes, Cycle cycle,
                Lanes* d) {
  const Special special = spec::S2rModifiers::unpack(in.modifiers).special;
  const auto axis_from = [special](Special x) {
    return static_cast<unsigned>(special) - static_cast<unsigned>(x);
  };
  std::uint64_t value = cycle;
  switch (special) {
    case Special::kTidX:
    case Special::kTidY:
    case Special::kTidZ:
      repeat<4>([&](unsigned octet) {
        const auto& index = warp.launch().thread_index[warp.index_in_block];
        set_octet(*d, octet, octet_of(index[axis_from(Special::kTidX)], octet));
      });
      return;
    case Special::kCtaidX:
    case Special::kCtaidY:
    case Special::kCtaidZ:
      value = warp.block->index[axis_from(Special::kCtaidX)];
      break;
    case Special::kWarpid:
      value = warp.slot;
      break;
    case Special::kSmid:
      value = warp.block->sm;
      break;
    case Special::kNwarpid:
      value = warp.launch().limits.warps_per_sm;
      break;
    case Special::kNsmid:
      value = warp.launch().limits.sms;
      break;
    case Special::kActivemask:
      value = lanes;
      break;
    case Special::kClock:
      break;
    case Special::kTimer64:
      value = cycle * 1000 / warp.launch().limits.shader_clock_mhz;
      [[fallthrough]];
    case Special::kClock64:
      d[1] = broadcast(value >> 32);
      break;
    default:
      for (unsigned lane = 0; lane < spec::kWarpLanes; ++lane) (*d)[lane] = by_lane(special, lane);
      return;
  }
  repeat<4>([&](unsigned octet) { set_octet(*d, octet, eight_of(value)); });
}

}  // namespace

void Warp::start(const ResidentBlock& home, unsigned warp_slot, unsigned index) {
  block = &home;
  block_grid = home.grid;
  slot = warp_slot;
  index_in_block = index;
  const heddle_launch& descriptor = launch().descriptor;
  local_base = descriptor.local_address + chip_slot() * descriptor.local_bytes * spec::kWarpLanes;
  predicates = {};
  predicates[spec::kTruePredicate] = kAllLanes;
  spin.restart();
}

LaneMask Warp::threads() const {
  const unsigned count = launch().threads_per_block - index_in_block * spec::kWarpLanes;
  return count >= spec::kWarpLanes ? kAllLanes : (1U << count) - 1;
}

void Warp::read_special(const spec::Instruction& in, LaneMask lanes, Cycle cycle, Lanes* d) const {
  for_host<special_of>()(*this, in, lanes, cycle, d);
}

void Warp::prepare(WarpAccess& access, const Operation& operation, LaneMask lanes) const {
  access.launch = &launch();
  access.instruction = operation.instruction;
  access.kind = operation.access;
  access.warp = slot;
  access.lanes = lanes;
  access.shared_base = block->shared_base;
  access.local_base = local_base;
  access.fault = {};
}

Executed Warp::identify(const Operation& operation, std::uint32_t pc) const {
  return {.launch = &launch(),
          .operation = &operation,
          .sm = block->sm,
          .warp = slot,
          .block = block->index.data(),
          .warp_in_block = index_in_block,
          .pc = pc,
          .state = this};
}

WarpPlace Warp::place(std::uint32_t pc, bool at_barrier, bool diverged,
                      const SpinDetector& detector) const {
  return {*block,     slot,     index_in_block,          pc,
          at_barrier, diverged, detector.spinning(spin), spin.polls_global()};
}

bool Warp::sample(SpinDetector& detector, const Lanes* registers, std::uint32_t pc, LaneMask active,
                  const CodeReader& code) {
  return detector.sample(spin, {{registers, launch().descriptor.registers}, predicates, pc, active},
                         grid().polling_loops, code);
}

LaneFault check_issue(const Operation& operation, const Lanes* b, LaneMask lanes, LaneMask active,
                      LaneMask live) {
  if (const LaneMask raising = operation.illegal() ? active : lanes;
      operation.fault && raising != 0) {
    LaneFault fault = operation.fault;
    fault.lane = *SetBits(raising);
    return fault;
  }
  const LaneMask elsewhere = live & ~active;
  if (!operation.checks_convergence || elsewhere == 0) return {};
  for (const unsigned lane : SetBits(lanes)) {
    const LaneMask named =
        operation.instruction.opcode == spec::Opcode::kShfl ? kAllLanes : (*b)[lane];
    if ((named & elsewhere) != 0) return {HEDDLE_FAULT_DIVERGED_SYNC, lane, 0, named & elsewhere};
  }
  return {};
}

void follow(WarpFlow& flow, const Executed& issued) {
  const spec::Instruction& in = issued.operation->instruction;
  if (issued.operation->unit != spec::Unit::kControl || in.opcode == spec::Opcode::kBar ||
      in.opcode == spec::Opcode::kMembar) {
    flow.step();
  } else if (in.opcode == spec::Opcode::kBrx) {
    flow.branch_indirect(in, issued.lanes, *issued.a);
  } else {
    flow.execute(in, issued.lanes);
  }
}

BarrierArrival arrival_of(const Warp& warp, const Operation& operation, const Lanes* a,
                          const Lanes* b, LaneMask lanes) {
  const auto bar = spec::BarModifiers::unpack(operation.instruction.modifiers);
  const unsigned lane = *SetBits(lanes);
  const std::uint32_t threads = (*b)[lane];
  BarrierArrival arrival;
  arrival.number = ((*a)[lane] + bar.number) % spec::kBarriersPerBlock;
  arrival.expected_warps = threads / spec::kWarpLanes;
  arrival.waits = bar.mode != spec::Barrier::kArrive;
  if (bar.mode == spec::Barrier::kPopc)
    arrival.votes = std::popcount(warp.read(operation.instruction.ps) & lanes);
  if (threads % spec::kWarpLanes != 0 || threads > warp.launch().limits.threads_per_block) {
    arrival.fault = {HEDDLE_FAULT_BARRIER, lane, 0, threads};
  }
  return arrival;
}

}  // namespace heddle::model
