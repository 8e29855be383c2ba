#pragma once

#include <cstdint>

#include "tlm/host/command_processor/command_processor.h"
#include "tlm/host/interface/register_words.h"

namespace heddle::model {

/// The SETUP, CONTROL, FAULT_RING and CHANNEL registers. Each is named by the offset that it has
/// in the first element of its array, and by its index.
class ChannelRegisters {
 public:
  ChannelRegisters(Channels& channels, Engines& engines, CommandProcessor& processor)
      : channels_(channels), engines_(engines), processor_(processor) {}

  std::uint32_t read(std::uint32_t offset, unsigned index) const;
  Refusal write(std::uint32_t offset, unsigned number, std::uint32_t value);
  /// What REPLAY does.
  void replay();

 private:
  Refusal set_up(std::uint32_t offset, HostChannel& channel, std::uint32_t value);
  Refusal control(std::uint32_t offset, unsigned number, std::uint32_t value);
  Refusal enable(unsigned number);
  void disable(unsigned number);
  Refusal ring_doorbell(unsigned number, std::uint32_t put);

  Channels& channels_;
  Engines& engines_;
  CommandProcessor& processor_;
};

}  // namespace heddle::model
