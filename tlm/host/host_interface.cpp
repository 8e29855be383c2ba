#include "tlm/host/host_interface.h"

#include <algorithm>
#include <cstring>

#include "tlm/host/interface/bus_master.h"
#include "tlm/host/interface/pci_function.h"
#include "tlm/host/interface/register_block.h"
#include "tlm/host/trace_text.h"

namespace heddle::model {
namespace {

struct Access {
  std::uint64_t offset;
  std::span<std::uint8_t> bytes;
  bool writing;

  bool within(std::uint64_t size) const { return offset < size && bytes.size() <= size - offset; }
  std::string describe(std::string_view space) const {
    return fmt::format("{} of {} bytes at {:#x} of {}", writing ? "write" : "read", bytes.size(),
                       offset, space);
  }
};

/// One of the function's address spaces.
class Space : BlockingTarget {
 public:
  TargetSocket socket;

  Space(const char* name, std::function<bool(const Access&)> serve)
      : socket(name), serve_(std::move(serve)) {
    socket.bind(*this);
  }

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time&) override {
    const Access access{payload.get_address(),
                        {payload.get_data_ptr(), payload.get_data_length()},
                        payload.is_write()};
    if (payload.get_byte_enable_ptr() != nullptr) {
      payload.set_response_status(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
    } else if (payload.get_streaming_width() < access.bytes.size()) {
      payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
    } else if (payload.get_command() == tlm::TLM_IGNORE_COMMAND || serve_(access)) {
      payload.set_response_status(tlm::TLM_OK_RESPONSE);
    } else {
      payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
      if (!access.writing) std::ranges::fill(access.bytes, 0xff);
    }
  }

  std::function<bool(const Access&)> serve_;
};

}  // namespace

class HostInterface::Blocks final : PciFunction::Board {
 public:
  Blocks(const char* path, ChipFacts chip, const HostOptions& options,
         const std::vector<Observer*>& observers, Timeline& timeline)
      : chip_(std::move(chip)),
        scope_(path),
        attention_(options),
        function_(chip_.host.link_generation(), attention_, *this),
        channels_(memory_, attention_),
        engines_(chip_, observers, timeline, channels_, attention_),
        processor_("command_processor", chip_, channels_, engines_, attention_, scope_),
        registers_("registers", chip_, memory_, channels_, engines_, processor_, function_.msix,
                   attention_, scope_) {}

 private:
  bool active() const override { return registers_.active(); }
  void reset_chip() override { registers_.reset(); }
  void wipe_memory() override {
    std::ranges::fill(processor_.core().memory(), 0);
    if (memory_.clear(0, chip_.video_bytes)) channels_.scrub_record.note_all_filled();
  }
  void stop_dma() override { master_.invalidate_direct_mem_ptr(0, ~0ULL); }
  void send_message(std::uint64_t address, std::uint32_t data) override {
    master_.send_message(address, data);
  }

  bool access_config(const Access& access) {
    if (!answers(access, HEDDLE_SPACE_CONFIG, "configuration space")) return false;
    if (!access.within(HEDDLE_PCI_CONFIG_BYTES)) return refuse(access, "configuration space");
    if (!access.writing) function_.read_config(access.offset, access.bytes);
    trace(access, "config");
    if (access.writing) function_.write_config(access.offset, access.bytes);
    return true;
  }

  bool access_bar0(const Access& access) {
    if (!answers(access, HEDDLE_SPACE_BAR0, "BAR0")) return false;
    if (!access.within(HEDDLE_BAR0_BYTES) || (access.offset | access.bytes.size()) % 4 != 0) {
      return refuse(access, "BAR0");
    }
    for (std::size_t done = 0; done < access.bytes.size(); done += 4) {
      std::uint32_t word = 0;
      if (access.writing) {
        std::memcpy(&word, &access.bytes[done], sizeof word);
        registers_.write(access.offset + done, word);
      } else {
        word = registers_.read(access.offset + done);
        std::memcpy(&access.bytes[done], &word, sizeof word);
      }
    }
    return true;
  }

  bool access_bar1(const Access& access) {
    if (!answers(access, HEDDLE_SPACE_BAR1, "BAR1")) return false;
    const std::uint64_t address = registers_.window_address() + access.offset;
    if (!access.within(HEDDLE_BAR1_BYTES) ||
        !(access.writing ? memory_.write(address, access.bytes.data(), access.bytes.size())
                         : memory_.read(address, access.bytes.data(), access.bytes.size()))) {
      return refuse(access, "BAR1");
    }
    if (access.writing) channels_.scrub_record.note_written(address, access.bytes.size());
    trace(access, "BAR1");
    return true;
  }

  bool answers(const Access& access, heddle_space space, std::string_view name) {
    return function_.answers(space, [&] { return access.describe(name); });
  }

  bool refuse(const Access& access, std::string_view space) {
    attention_.mistake(HEDDLE_MISTAKE_BAD_ACCESS, "{}", access.describe(space));
    return false;
  }

  void trace(const Access& access, std::string_view space) const {
    if (!attention_.tracing()) return;
    std::uint64_t value = 0;
    std::memcpy(&value, access.bytes.data(), std::min(sizeof value, access.bytes.size()));
    attention_.trace(
        "{} {} {:#x} = {:#x}{}", access.writing ? "write" : "read ", space, access.offset, value,
        access.bytes.size() > 8 ? fmt::format(" ... {} bytes", access.bytes.size()) : "");
  }

  void signal_interrupt() {
    const std::uint32_t news = attention_.take_news();
    if (news != 0) {
      static constexpr const spec::Register& kStatus =
          *spec::find_register(HEDDLE_INTERRUPT_STATUS);
      if (attention_.tracing()) {
        attention_.trace("interrupt {}", register_value(kStatus, attention_.status()));
      }
      ++registers_.interrupts_sent;
    }
    line_.write(function_.signal(news));
    interrupt_probe_.set(attention_.pending() != 0, now_ps() / chip_.cycle_ps);
  }

  friend HostInterface;

  const ChipFacts chip_;
  MemoryPort memory_{"to_crossbar"};
  waves::Scope scope_;
  waves::Bits interrupt_probe_ = scope_.bits("interrupt", 1);
  Attention attention_;
  PciFunction function_;
  Channels channels_;
  Engines engines_;
  CommandProcessor processor_;
  RegisterBlock registers_;
  BusMaster master_{function_.config(), attention_};
  MessageReceiver<StaleEntry> stale_entries_{
      "from_mmu", [this](const StaleEntry& stale, const sc_core::sc_time&) {
        attention_.mistake(HEDDLE_MISTAKE_STALE_TLB,
                           "the entry for {:#x} was changed without INVALIDATE_TLB", stale.address);
      }};
  sc_core::sc_signal<bool> line_{"interrupt"};
  Process signal_{"signal_interrupt", [this] { signal_interrupt(); }, &attention_.changed};
  Space config_{"config", std::bind_front(&Blocks::access_config, this)};
  Space bar0_{"bar0", std::bind_front(&Blocks::access_bar0, this)};
  Space bar1_{"bar1", std::bind_front(&Blocks::access_bar1, this)};
};

HostInterface::HostInterface(const sc_core::sc_module_name& name, const ChipFacts& chip,
                             const HostOptions& options, const std::vector<Observer*>& observers,
                             Timeline& timeline)
    : sc_module(name),
      blocks_(std::make_unique<Blocks>(this->name(), chip, options, observers, timeline)),
      config(blocks_->config_.socket),
      bar0(blocks_->bar0_.socket),
      bar1(blocks_->bar1_.socket),
      to_host(blocks_->master_.to_host),
      interrupt(blocks_->line_),
      to_distributor(blocks_->engines_.to_distributor),
      from_distributor(blocks_->engines_.from_distributor),
      from_memory(blocks_->master_.from_memory),
      from_mmu(blocks_->stale_entries_.socket) {}

HostInterface::~HostInterface() = default;

std::vector<InitiatorSocket*> HostInterface::to_crossbar() {
  std::vector<InitiatorSocket*> sockets{&blocks_->memory_.socket};
  for (CopyEngine& engine : blocks_->engines_.copy_engines())
    sockets.push_back(&engine.to_crossbar);
  return sockets;
}

void HostInterface::reset() { blocks_->function_.power_up(); }

void HostInterface::serve_debugger() {
  if (const auto& debugger = blocks_->attention_.options().firmware_debugger)
    debugger->between_steps();
}

std::uint32_t HostInterface::peek(std::uint32_t bar0_offset) const {
  const spec::Register* which = spec::find_register(bar0_offset);
  if (which == nullptr || !which->readable) return ~0U;
  return blocks_->registers_.value_of(*which, which->index_of(bar0_offset));
}

PhysicalMemory& HostInterface::memory() { return blocks_->memory_; }

const HostConfig& HostInterface::timing() const { return blocks_->chip_.host; }

}  // namespace heddle::model
