#pragma once

#include <algorithm>
#include <vector>

#include "tlm/base/timeline.h"
#include "tlm/protocol/warp_request.h"

namespace heddle::model {

/// Counts a unit's packets, and completes each kFence or kDrain once all before it are back.
class Fences {
 public:
  explicit Fences(const Timeline& timeline) : timeline_(timeline) {}

  unsigned under_way() const { return under_way_; }
  /// Returns the packet's number, for `packet_back`.
  std::uint64_t packet_sent() {
    ++under_way_;
    return next_number_++;
  }

  /// True if it need not wait. Otherwise it is completed at `earliest` or later.
  bool passes(WarpRequestTarget& client, WarpRequest& request, Cycle earliest) {
    if (under_way_ != 0)
      waiting_.push_back({&client, &request, next_number_, under_way_, earliest});
    return under_way_ == 0;
  }

  /// Calls `passing(request)` just before it completes one.
  template <class Passing>
  void packet_back(std::uint64_t number, Cycle cycle, Passing passing) {
    --under_way_;
    for (Fence& fence : waiting_) fence.packets_left -= number < fence.before_number;
    // A fence waits for all that the one before it does, so they pass in order.
    while (!waiting_.empty() && waiting_.front().packets_left == 0) {
      const Fence fence = waiting_.front();
      waiting_.erase(waiting_.begin());
      passing(*fence.request);
      fence.client->complete(*fence.request,
                             timeline_.delay_until(std::max(fence.earliest, cycle)));
    }
  }

  void abandon(const WarpRequestTarget& client) {
    std::erase_if(waiting_, [&](const Fence& fence) {
      return fence.client == &client && fence.request->command == WarpRequest::Command::kFence;
    });
  }

 private:
  struct Fence {
    WarpRequestTarget* client;
    WarpRequest* request;
    std::uint64_t before_number;
    unsigned packets_left;
    Cycle earliest;
  };

  const Timeline& timeline_;
  unsigned under_way_ = 0;
  std::uint64_t next_number_ = 0;
  std::vector<Fence> waiting_;
};

}  // namespace heddle::model
