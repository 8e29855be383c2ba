#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "tlm/chips/memory_config.h"
#include "tlm/memory/memory_port.h"
#include "tlm/memory/mmu/mmu.h"
#include "tlm/protocol/memory_counters.h"
#include "tlm/protocol/sockets.h"

namespace heddle::model {

class SmMemory;
class SmMemorySink;
class TimedMemory;
class VideoMemory;

struct MemoryOptions {
  /// How many SMs will call `make_sm_memory`. With none, nothing that keeps time is built.
  unsigned timed_sms = 0;
  std::uint64_t cycle_ps = 1000;  ///< cycle n starts at n times this
  unsigned shared_bytes = 0;      ///< the most that one SM can have
  /// What a kernel's access to system memory costs.
  double link_latency_ns = 1000;
  double link_bytes_per_second = 6e9;
  /// Adds random latency and back-pressure, for verification.
  std::optional<std::uint64_t> jitter_seed;
  SocketBinder bind = [](InitiatorSocket& from, TargetSocket& to) { from.bind(to); };
};

/// All that lies between the engines and the bytes: MMU, caches, crossbar, partitions, video
/// memory. Its target socket and its `PhysicalMemory` calls take physical addresses, reach video
/// and system memory in no time, and are coherent with L2.
class MemorySystem : public sc_core::sc_module, public PhysicalMemory, BlockingTarget {
  MemoryPort video_{"to_video_memory"};
  MemoryPort system_{"to_system_memory"};

 public:
  /// For the host interface, the fast engine and any others: `b_transport`, DMI and debug.
  TargetSocket from_engines{"from_engines"};
  /// Carries bus addresses. An error response means that the access was not granted.
  InitiatorSocket& to_system_memory = system_.socket;

  MemorySystem(const sc_core::sc_module_name& name, const MemoryConfig& config,
               const MemoryOptions& options);
  ~MemorySystem() override;

  bool read(std::uint64_t address, void* bytes, std::size_t size) override;
  bool write(std::uint64_t address, const void* bytes, std::size_t size) override;
  std::uint8_t* direct(std::uint64_t address, std::size_t size) override;
  /// Zeroes video memory, which then costs the host nothing.
  [[nodiscard]] bool clear(std::uint64_t address, std::uint64_t size);

  /// The one that kernels go through, in every mode.
  Mmu& mmu() { return mmu_; }

  /// Called as each launch starts. Another address space than the last invalidates everything.
  void select_address_space(std::uint64_t root);
  /// `what` is a sum of the HEDDLE_INVALIDATE bits of rtl/spec/launch.h. L2 needs none.
  void invalidate(unsigned what);

  /// Call it in the constructor of each SM, in order: the blocks become that module's children.
  SmMemory& make_sm_memory(SmMemorySink& sink);

  /// Ends a timed launch: writes back the L1s, and calls `done` (perhaps at once) when every write
  /// so far has reached its partition.
  void drain(std::function<void()> done);

  /// What has been counted since the last call.
  MemoryCounters take_counters();

 private:
  MemoryPort& port_for(std::uint64_t& address);

  void b_transport(tlm::tlm_generic_payload& access, sc_core::sc_time& delay) override;
  unsigned transport_dbg(tlm::tlm_generic_payload& access) override;
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& access, tlm::tlm_dmi& region) override;

  Mmu mmu_{*this};
  std::unique_ptr<VideoMemory> video_memory_;
  std::unique_ptr<TimedMemory> timed_;
};

}  // namespace heddle::model
