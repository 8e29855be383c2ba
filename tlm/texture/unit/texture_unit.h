#pragma once

#include <array>

#include "tlm/memory/requester.h"
#include "tlm/semantics/sampler.h"
#include "waveforms/probe.h"

namespace heddle::model {

/// The texture unit of an SM or of a cluster, with its L1. It addresses and filters so many lanes a
/// core clock, and takes a further turn for each four texels or 4 bytes of a filtered sample.
/// The cache holds data, by virtual address, and is not coherent with any write. A hit takes the
/// whole of the pipeline's latency; a miss adds the trip to a partition. Surfaces pass the cache
/// by. Descriptors are read in no time.
class TextureUnit : public Requester {
 public:
  TextureUnit(const sc_core::sc_module_name& name, MemoryContext& context, Tlb& l2_tlb);

  void start(WarpAccess& access, SmMemorySink& sink, Cycle cycle);
  void invalidate() { cache_.clear(); }
  void abandon(const SmMemorySink& sink);

 private:
  struct Pending : PendingAccess {
    std::array<spec::TextureDescriptor, 32> textures;
    std::array<LaneTexels, 32> lanes;
  };

  /// Says how many turns of the unit the slowest lane takes.
  unsigned locate(Pending& pending);
  void fetch_through_cache(Pending& pending, Cycle cycle);
  unsigned request_line(Pending& pending, std::uint64_t address, unsigned lane, Cycle cycle);
  void access_surface(Pending& pending, Cycle cycle);

  void arrived(Packet& packet) override { cache_.fill(packet); }
  void serve(Packet& packet, const Packet::Waiter& waiter) override;
  void retire(PendingAccess& pending) override;

  FillingCache cache_;
  Pool<Pending> pending_;

  waves::Scope scope_{name()};
  waves::Bits id_signal_ = scope_.bits("id", 32);
  waves::Bits address_signal_ = scope_.bits("address", 64);
  waves::Bits hits_signal_ = scope_.bits("hits", 16);
  waves::Bits misses_signal_ = scope_.bits("misses", 16);
  waves::Bits completed_signal_ = scope_.bits("completed_id", 32);
};

}  // namespace heddle::model
