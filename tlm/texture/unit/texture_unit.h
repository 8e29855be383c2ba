#pragma once

#include <array>
#include <deque>

#include "tlm/protocol/cache_command.h"
#include "tlm/protocol/channel.h"
#include "tlm/protocol/fences.h"
#include "tlm/protocol/line_buffer.h"
#include "tlm/protocol/memory_request.h"
#include "tlm/semantics/sampler.h"
#include "waveforms/probe.h"

namespace heddle::model {

/// The texture unit of an SM or of a cluster. It addresses and filters so many lanes a core clock,
/// and takes a further turn for each four texels or 4 bytes of a filtered sample. It asks its cache
/// once for each line that a warp needs, and a result takes the whole of the pipeline's latency
/// after the last answer. It takes no further access while the cache holds one back. Descriptors
/// are read by debug transport, in no time.
class TextureUnit : public sc_core::sc_module {
  struct Client final : WarpRequestTarget {
    Client(TextureUnit& owner, const std::string& name)
        : WarpRequestTarget(name.c_str()), unit(owner) {}
    bool start(WarpRequest& request, sc_core::sc_time& delay) override {
      return unit.start(*this, request, delay);
    }
    TextureUnit& unit;
  };
  struct Cache final : RequestChannel {
    Cache(TextureUnit& owner, Timeline& timeline)
        : RequestChannel("to_texture_cache", timeline), unit(owner) {}
    Cycle responded(Payload& packet, Cycle cycle) override;
    void emptied(Cycle cycle) override;
    TextureUnit& unit;
  };

  std::deque<Client> clients_;
  Cache cache_;
  CacheControl control_;

 public:
  struct Config {
    unsigned clients = 1;
    unsigned lanes_per_clock = 0;
    unsigned line_bytes = 0;  ///< of its cache
    unsigned latency_cycles = 0;
  };

  MessageTarget<WarpRequest>& from_core(unsigned client) { return clients_.at(client).socket; }
  MessageTarget<CacheCommand>& control = control_.socket;
  InitiatorSocket& to_texture_cache = cache_.socket;

  TextureUnit(const sc_core::sc_module_name& name, const Config& config, const Clocks& clocks);

 private:
  /// A warp's access, from its start until the last of its answers is back.
  struct Pending {
    Client* client = nullptr;
    WarpRequest* access = nullptr;  ///< null once abandoned
    unsigned waits = 0;
    Cycle done = 0;  ///< so far
    /// The first `sets` are in use: one for each handle that the lanes have.
    std::vector<Texels> texels;
    unsigned sets = 0;
  };
  struct TexelPlace {
    std::uint8_t set, corner, lane;
  };
  struct Notes : LineBuffer {
    Pending* pending = nullptr;
    std::uint64_t number = 0;
    std::vector<TexelPlace> texels;
  };
  struct KnownDescriptor {
    std::optional<std::uint64_t> address;
    spec::TextureDescriptor descriptor;
  };

  bool start(Client& client, WarpRequest& request, sc_core::sc_time& delay);
  /// When it is done, or kNever if it waits for an answer.
  Cycle start_access(Client& client, WarpRequest& access, Cycle cycle);
  Cycle ready_cycle() const;
  Cycle lead_cycles() const {
    return std::min<Cycle>(config_.latency_cycles, timeline_.crossing_cycles());
  }
  const spec::TextureDescriptor* descriptor_at(std::uint64_t address);
  /// Says how many turns of the unit the slowest lane takes.
  unsigned locate(Pending& pending);
  void fetch_texels(Pending& pending, Cycle cycle);
  void access_surface(Pending& pending, std::uint8_t set, Cycle cycle);
  Packet<Notes>& make_packet(Pending& pending);
  void send(Packet<Notes>& packet, Cycle cycle);
  void arrived(Packet<Notes>& packet, Cycle cycle);
  Cycle finish(Pending& pending);

  const Config config_;
  Timeline& timeline_;
  Ticks turn_;
  Jitter jitter_;
  Throttle pipe_;
  Fences fences_{timeline_};
  Pool<Pending> pending_;
  PacketPool<Notes> packets_;
  std::array<KnownDescriptor, 16> descriptors_;  ///< those read since the last launch started
  std::vector<Packet<Notes>*> unsent_;
  std::uint64_t requests_ = 0, busy_cycles_ = 0;

  waves::Scope scope_{name()};
  waves::Bits id_signal_ = scope_.bits("id", 32);
  waves::Bits completed_signal_ = scope_.bits("completed_id", 32);
};

}  // namespace heddle::model
