#pragma once

#include <functional>

#include "tlm/protocol/channel.h"
#include "tlm/protocol/memory_request.h"

namespace heddle::model {

/// Reads from a cache of code or constants. `Notes` has the buffer `bytes`, and whatever else the
/// reader wants back with the answer.
template <class Notes>
class CachePort final : public RequestChannel {
 public:
  /// Called within `read_timed` on a hit. `mapped` says whether the bytes mean anything.
  using Handler = std::function<void(const Notes& notes, bool mapped, Cycle cycle)>;

  CachePort(const char* name, Timeline& timeline, Handler handler)
      : RequestChannel(name, timeline), handler_(std::move(handler)) {}

  void read_timed(const Notes& notes, std::uint64_t address, unsigned size, Cycle cycle) {
    Packet<Notes>& packet = packets_.take();
    static_cast<Notes&>(packet) = notes;
    prepare(packet, tlm::TLM_READ_COMMAND, address, &packet.bytes, size);
    request_at_once(packet, cycle);
  }

 private:
  Cycle responded(Payload& payload, Cycle cycle) override {
    handler_(static_cast<Packet<Notes>&>(payload), payload.is_response_ok(), cycle);
    payload.release();
    return cycle;
  }

  Handler handler_;
  PacketPool<Notes> packets_;
};

}  // namespace heddle::model
