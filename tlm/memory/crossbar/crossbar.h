#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "tlm/memory/crossbar/crossbar_config.h"
#include "tlm/protocol/cache_command.h"
#include "tlm/protocol/channel.h"
#include "tlm/protocol/memory_request.h"
#include "waveforms/probe.h"

namespace heddle::model {

/// Carries requests by physical address to the partition that owns them, or to the link to system
/// memory, and responses back. Each port moves so many bytes a core clock in each direction, and
/// several clients may share one. While a destination's queue is full, a request for it gets no
/// END_REQ, which holds up all that its client has behind it. What one client sends to one line
/// arrives in order. An address past the end of video memory gets TLM_ADDRESS_ERROR_RESPONSE.
///
/// Debug transport takes any length. DMI to video memory is granted where all partitions grant the
/// same bytes.
class Crossbar : public sc_core::sc_module {
  CacheControl control_;

 public:
  struct ClientPort {
    unsigned port = 0;
    bool wide = false;         ///< as fast as all partitions together
    bool hears_early = false;  ///< of a response, as soon as its time is known
  };
  struct Config {
    CrossbarConfig crossbar;
    AddressMap map;
    unsigned partition_bytes_per_clock = 0;
    std::uint64_t video_bytes = 0;
    std::vector<ClientPort> clients;
  };

  TargetSocket& from_client(unsigned client);
  InitiatorSocket& to_partition(unsigned partition);
  InitiatorSocket& to_system_link();
  MessageTarget<CacheCommand>& control = control_.socket;

  Crossbar(const sc_core::sc_module_name& name, Config config, const Clocks& clocks);
  ~Crossbar() override;

 private:
  struct Port {
    Ticks byte = 0;  ///< how long one takes
    Throttle requests;
    Throttle responses;
  };
  struct Client;
  struct Destination;

  Destination& destination_of(std::uint64_t address);
  Cycle route_request(Client& client, Payload& payload, Cycle cycle);
  Cycle cross(Payload& payload, const MemoryRequest& request, Destination& destination,
              Cycle cycle);
  void make_room(Destination& destination, Cycle cycle);
  Cycle route_response(Destination& destination, Payload& payload, Cycle cycle);

  bool exists(std::uint64_t address, std::uint64_t size) const;
  bool route_untimed(Payload& payload);
  bool grant_direct_access(std::uint64_t address, tlm::tlm_dmi& region);
  void revoke();

  const Config config_;
  Timeline& timeline_;
  Jitter jitter_;
  std::vector<Port> ports_;
  std::vector<std::unique_ptr<Client>> clients_;
  std::vector<std::unique_ptr<Destination>> destinations_;  ///< the system link is the last
  bool refuses_direct_access_ = false;                      ///< to video memory
  std::uint64_t refusals_ = 0;

  waves::Scope scope_{name()};
};

}  // namespace heddle::model
