#pragma once

#include <memory>
#include <systemc>
#include <vector>

#include "tlm/host/host_options.h"
#include "tlm/protocol/compute_command.h"
#include "tlm/protocol/mmu_link.h"

namespace heddle::model {

struct ChipFacts;
struct HostConfig;
class Observer;
class PhysicalMemory;
class Timeline;

/// The chip as a PCI function: configuration space, registers, a window on video memory, DMA and
/// an interrupt, with the command processor and the copy engines behind them.
///
/// Its targets take offsets, never wait and add no delay. They take no byte enables or streaming.
/// An access that fails gets an error response, reads all ones, and is a named mistake.
class HostInterface : public sc_core::sc_module {
  class Blocks;
  std::unique_ptr<Blocks> blocks_;

 public:
  // The host's side.
  TargetSocket& config;
  TargetSocket& bar0;
  TargetSocket& bar1;
  /// DMA and MSI, by bus address, with DMI where granted. The target must not wait.
  InitiatorSocket& to_host;
  /// INTA, a level. It stays low while MSI or MSI-X is enabled.
  const sc_core::sc_signal_in_if<bool>& interrupt;

  // The chip's side.
  MessageInitiator<ComputeCommand>& to_distributor;
  MessageTarget<ComputeReport>& from_distributor;
  TargetSocket& from_memory;
  MessageTarget<StaleEntry>& from_mmu;
  /// That of BAR1 and the command processor, which take no time there, and each copy engine's.
  std::vector<InitiatorSocket*> to_crossbar();

  HostInterface(const sc_core::sc_module_name& name, const ChipFacts& chip,
                const HostOptions& options, const std::vector<Observer*>& observers,
                Timeline& timeline);
  ~HostInterface() override;

  /// The slot's reset wire: configuration space and registers are as at power-up, at once. Video
  /// memory stays.
  void reset();
  /// Gives the firmware's debugger, if there is one, a turn. Call it outside the simulation.
  void serve_debugger();

  /// For tools that only look: no trace, waveform or mistake shows these two. A register that
  /// cannot be read gives all ones.
  std::uint32_t peek(std::uint32_t bar0_offset) const;
  PhysicalMemory& memory();

  const HostConfig& timing() const;
};

}  // namespace heddle::model
