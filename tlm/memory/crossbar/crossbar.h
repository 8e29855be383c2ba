#pragma once

#include <memory>
#include <vector>

#include "tlm/memory/memory_context.h"
#include "tlm/protocol/channel.h"
#include "waveforms/probe.h"

namespace heddle::model {

/// Carries requests from the SMs to the partition that owns their address, and responses back, by
/// the non-blocking base protocol. Each port moves so many bytes a core clock in each direction,
/// and several clients may share one. While a partition's queue is full, a request for it gets no
/// END_REQ, which holds up all that its client has behind it.
/// `b_transport` passes straight through at the latency of an idle crossbar.
class Crossbar : public sc_core::sc_module {
 public:
  /// Client i uses port `port_of_client[i]`.
  Crossbar(const sc_core::sc_module_name& name, MemoryContext& context,
           const std::vector<unsigned>& port_of_client);
  ~Crossbar() override;

  TargetSocket& from_client(unsigned client);
  InitiatorSocket& to_partition(unsigned partition);

 private:
  struct Port {
    Throttle requests;
    Throttle responses;
  };
  struct Client;
  struct Destination;

  Destination& destination_of(const Payload& payload);
  Cycle route_request(Client& client, Payload& payload, Cycle cycle);
  Cycle cross(Payload& payload, Client& client, Destination& destination, Cycle cycle);
  void make_room(Destination& destination, Cycle cycle);
  Cycle route_response(Destination& destination, Payload& payload, Cycle cycle);

  MemoryContext& context_;
  Ticks client_byte_;     ///< how long a byte takes through an SM's port
  Ticks partition_byte_;  ///< and through a partition's
  std::vector<Port> ports_;
  std::vector<std::unique_ptr<Client>> clients_;
  std::vector<std::unique_ptr<Destination>> destinations_;

  waves::Scope scope_{name()};
};

}  // namespace heddle::model
