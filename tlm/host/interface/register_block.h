#pragma once

#include <cstdint>
#include <systemc>

#include "rtl/spec/register_table.h"
#include "tlm/host/command_processor/command_processor.h"

namespace heddle::model {

/// The registers of BAR0, as docs/registers.md gives them. An access that is wrong is a named
/// mistake, and has no other effect.
class RegisterBlock : public sc_core::sc_module {
 public:
  RegisterBlock(const sc_core::sc_module_name& name, const Chip& chip, MemorySystem& memory,
                Channels& channels, Engines& engines, CommandProcessor& processor,
                Attention& attention, const waves::Scope& scope);

  std::uint32_t read(std::uint32_t offset);
  void write(std::uint32_t offset, std::uint32_t value);

  std::uint64_t window_address() const { return std::uint64_t{window_} * HEDDLE_BAR1_BYTES; }

  std::uint32_t interrupts_sent = 0;

 private:
  /// What kept a write from happening.
  struct Refusal {
    heddle_mistake mistake = HEDDLE_MISTAKE_NONE;
    std::string_view why = {};
  };

  std::uint32_t value_of(const spec::Register& which, std::uint32_t index);
  std::uint32_t channel_value(std::uint32_t offset, const HostChannel& channel) const;
  Refusal store(const spec::Register& which, std::uint32_t index, std::uint32_t value);
  Refusal set_up(std::uint32_t offset, HostChannel& channel, std::uint32_t value);
  Refusal enable(unsigned number, bool on);
  Refusal ring_doorbell(unsigned number, std::uint32_t put);
  void reset();
  void on_alarm();
  void show(const spec::Register& which, std::uint32_t offset, std::uint32_t value, bool writing);

  const Chip& chip_;
  MemorySystem& memory_;
  Channels& channels_;
  Engines& engines_;
  CommandProcessor& processor_;
  Attention& attention_;
  std::uint32_t window_ = 0;
  sc_core::sc_event alarm_;
  waves::Text name_probe_;
  waves::Bits write_probe_;
  waves::Bits value_probe_;
  waves::Bits doorbell_probe_;
};

}  // namespace heddle::model
