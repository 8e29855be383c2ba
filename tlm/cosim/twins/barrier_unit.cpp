#include "tlm/cosim/twins/barrier_unit.h"

#include <bit>
#include <utility>

namespace heddle::model {
namespace {

constexpr unsigned kVoteMask = 2047;

}  // namespace

void BarrierUnit::clock(const BarrierEvent& event, BarrierOutputs& out) {
  out = std::exchange(next_, {});
  if (event.kind == BarrierEvent::Kind::kNone) return;
  out.quiet = false;
  take(event, next_);
}

void BarrierUnit::take(const BarrierEvent& event, BarrierOutputs& out) {
  using Kind = BarrierEvent::Kind;
  out.quiet = event.kind == Kind::kLaunch;
  Block& block = blocks_[event.block];
  const WarpMask warp = WarpMask{1} << event.warp;

  if (event.kind == Kind::kLaunch) {
    block = {.live = event.warps};
  } else if (event.kind == Kind::kExit) {
    block.live &= ~warp;
    ++block.exited;
    // An exit opens a barrier only if all who remain wait there, so any of them names it.
    if (block.live != 0) {
      open_if_complete(block, block.barriers[last_barrier_[std::countr_zero(block.live)]], out);
    }
  } else {
    Barrier& barrier = block.barriers[event.barrier];
    (event.kind == Kind::kSync ? barrier.waiting : out.released) |= warp;
    barrier.votes = (barrier.votes + event.votes) & kVoteMask;
    barrier.arrivals = (barrier.arrivals + 1) & kMostExpectedWarps;
    barrier.expected = event.expected_warps;
    last_barrier_[event.warp] = event.barrier;
    open_if_complete(block, barrier, out);
  }
}

void BarrierUnit::open_if_complete(const Block& block, Barrier& barrier, BarrierOutputs& out) {
  const bool counted_in = barrier.expected != 0 && barrier.arrivals >= barrier.expected;
  const bool nobody_left =
      barrier.waiting == block.live && barrier.arrivals + block.exited >= barrier.expected;
  if (!counted_in && !nobody_left) return;
  out.released |= barrier.waiting;
  out.votes = barrier.votes;
  barrier = {};
}

}  // namespace heddle::model
