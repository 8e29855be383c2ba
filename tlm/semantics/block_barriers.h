#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "rtl/spec/isa.h"
#include "tlm/base/lanes.h"
#include "tlm/protocol/warp_state.h"

namespace heddle::model {

/// The meaning of one block's barriers, with no notion of time; a warp is named by its place in the
/// block. `on_release(warps, votes)` hears of each barrier that opens.
class BlockBarriers {
 public:
  void start(unsigned warps) {
    live_ = static_cast<std::uint32_t>((1ULL << warps) - 1);
    exited_ = waiting_ = 0;
    for (const unsigned number : SetBits(in_use_)) barriers_[number] = {};
    in_use_ = 0;
  }

  std::uint32_t live() const { return live_; }
  std::uint32_t waiting() const { return waiting_; }

  template <class OnRelease>
  void arrive(unsigned warp, unsigned number, unsigned expected_warps, bool waits, unsigned votes,
              OnRelease on_release) {
    Barrier& barrier = barriers_[number];
    in_use_ |= 1U << number;
    barrier.expected_warps = expected_warps;
    barrier.votes += votes;
    ++barrier.arrivals;
    barrier.waiting |= std::uint32_t{waits} << warp;
    waiting_ |= barrier.waiting;
    try_to_open(number, on_release);
  }

  template <class OnRelease>
  void exit(unsigned warp, OnRelease on_release) {
    live_ &= ~(1U << warp);
    ++exited_;
    for (const unsigned number : SetBits(in_use_)) try_to_open(number, on_release);
  }

 private:
  struct Barrier {
    std::uint32_t waiting = 0;
    unsigned arrivals = 0, expected_warps = 0, votes = 0;
  };

  template <class OnRelease>
  void try_to_open(unsigned number, OnRelease on_release) {
    const Barrier barrier = barriers_[number];
    const bool counted_out =
        barrier.expected_warps != 0 && barrier.arrivals >= barrier.expected_warps;
    const bool all_here =
        barrier.waiting == live_ && barrier.arrivals + exited_ >= barrier.expected_warps;
    if (!counted_out && !all_here) return;
    barriers_[number] = {};
    in_use_ &= ~(1U << number);
    waiting_ &= ~barrier.waiting;
    on_release(barrier.waiting, barrier.votes);
  }

  std::uint32_t live_ = 0, waiting_ = 0, in_use_ = 0;
  unsigned exited_ = 0;
  std::array<Barrier, spec::kBarriersPerBlock> barriers_{};
};

}  // namespace heddle::model
