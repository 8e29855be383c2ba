#include "tlm/host/command_processor/command_processor.h"

#include <cctype>
#include <cstring>
#include <utility>

#include "tlm/host/trace_text.h"

namespace heddle::model {
namespace {

using Stop = Rv32Core::Stop;

constexpr unsigned kBudgetInstructions = 1000;
constexpr std::size_t kConsoleColumns = 200;

bool is_ready(const HostChannel& channel) {
  return channel.running() && channel.job == HostChannel::Job::kNone && channel.put != channel.get;
}

}  // namespace

CommandProcessor::CommandProcessor(const sc_core::sc_module_name& name, const Chip& chip,
                                   Channels& channels, Engines& engines, Attention& attention,
                                   const waves::Scope& scope)
    : sc_module(name),
      config_(chip.host),
      clock_ps_(1'000'000 / chip.memory.core_mhz),
      cycle_ps_(chip.cycle_ps()),
      channels_(channels),
      engines_(engines),
      attention_(attention),
      pc_probe_(scope.bits("firmware_pc", 32)),
      packet_probe_(scope.text("packet")) {
  SC_HAS_PROCESS(CommandProcessor);
  SC_METHOD(run);
  sensitive << resume_;
  dont_initialize();
  SC_METHOD(wake);
  sensitive << channels.changed;
  dont_initialize();
}

void CommandProcessor::start() {
  state_ = HEDDLE_FIRMWARE_BOOTING;
  resume_.notify(sc_core::SC_ZERO_TIME);
}

void CommandProcessor::reset() {
  resume_.cancel();
  core_.restart();
  stop_ = Stop::kBudget;
  state_ = HEDDLE_FIRMWARE_HALTED;
  trap_ = HEDDLE_TRAP_NONE;
  asleep_ = stuck_ = woken_ = false;
  selection_.reset();
  operands_ = {};
  packets_ = 0;
  console_.clear();
}

void CommandProcessor::deselect(unsigned channel) {
  if (selection_ == channel) selection_.reset();
}

HostChannel* CommandProcessor::selected() {
  return selection_ && channels_[*selection_].running() ? &channels_[*selection_] : nullptr;
}

void CommandProcessor::wake() {
  woken_ = true;
  if (std::exchange(asleep_, false)) resume_.notify(sc_core::SC_ZERO_TIME);
}

// The core runs ahead to its next stop, which is served when that much time has passed.
void CommandProcessor::run() {
  if (!serve_stop()) return;
  const std::uint64_t before = core_.retired();
  pc_probe_.set(core_.pc(), now_ps() / cycle_ps_);
  stop_ = core_.run(kBudgetInstructions);
  resume_.notify(picoseconds((core_.retired() - before + 1) * clock_ps_) + stall());
}

bool CommandProcessor::serve_stop() {
  std::optional<std::uint32_t> result;
  switch (stop_) {
    case Stop::kBudget:
      return true;
    case Stop::kSleep:
      asleep_ = !std::exchange(woken_, false);
      return !asleep_;
    case Stop::kStuck:
      stuck_ = true;
      attention_.warn("the firmware loops for ever at PC " + place_of(core_.pc()));
      return false;
    case Stop::kTrap:
      halt(core_.trap());
      return false;
    case Stop::kLoad:
      result = load(core_.address());
      break;
    case Stop::kStore:
      if (store(core_.address(), core_.stored_value())) result = 0;
  }
  result ? core_.complete_access(*result) : halt(HEDDLE_TRAP_BAD_ACCESS);
  return result.has_value();
}

sc_core::sc_time CommandProcessor::stall() {
  const std::uint32_t command = core_.stored_value();
  const bool accesses_memory = stop_ == Stop::kStore && core_.address() == HEDDLE_CP_COMMAND &&
                               command <= HEDDLE_COMMAND_LAUNCH && selected() != nullptr;
  if (!accesses_memory) return sc_core::SC_ZERO_TIME;
  const std::uint64_t latency_ns = channels_.in_host_memory(*selection_, operands_.address)
                                       ? config_.link_latency_ns
                                       : config_.video_latency_ns;
  return picoseconds(latency_ns * (command == HEDDLE_COMMAND_WRITE ? 500 : 1000)) +
         attention_.jitter();
}

std::optional<std::uint32_t> CommandProcessor::load(std::uint32_t address) {
  static const HostChannel kStopped;
  const HostChannel& channel = selected() != nullptr ? *selected() : kStopped;
  switch (address) {
    case HEDDLE_CP_READY:
      return channels_.mask(is_ready);
    case HEDDLE_CP_STATUS: {
      const bool free = channel.job == HostChannel::Job::kNone;
      return (channel.running() ? 0 : HEDDLE_CP_STATUS_STOPPED) |
             (channel.fresh ? HEDDLE_CP_STATUS_FRESH : 0) |
             (free && engines_.may_copy() ? HEDDLE_CP_STATUS_COPY_FREE : 0) |
             (free && engines_.may_launch() ? HEDDLE_CP_STATUS_COMPUTE_FREE : 0);
    }
    case HEDDLE_CP_PUT:
      return channel.put;
    case HEDDLE_CP_GET:
      return channel.get;
    case HEDDLE_CP_RING_LOW:
      return channel.ring;
    case HEDDLE_CP_RING_HIGH:
      return channel.ring >> 32;
    case HEDDLE_CP_RING_BYTES:
      return channel.ring_bytes();
    case HEDDLE_CP_TIME_LOW:
      operands_.time_high = now_ns() >> 32;
      return now_ns();
    case HEDDLE_CP_TIME_HIGH:
      return operands_.time_high;
    default:
      return std::nullopt;
  }
}

bool CommandProcessor::store(std::uint32_t address, std::uint32_t value) {
  HostChannel* channel = selected();
  switch (address) {
    case HEDDLE_CP_SELECT:
      if (value >= HEDDLE_CHANNEL_COUNT) return false;
      selection_ = channels_[value].enabled ? std::optional(value) : std::nullopt;
      return true;
    case HEDDLE_CP_GET:
      if (channel != nullptr) {
        channel->get = value % channel->ring_bytes();
        channel->fresh = false;
      }
      return true;
    case HEDDLE_CP_ADDRESS_LOW:
    case HEDDLE_CP_ADDRESS_HIGH:
      set_half(operands_.address, address == HEDDLE_CP_ADDRESS_HIGH, value);
      return true;
    case HEDDLE_CP_LOCAL:
      operands_.local = value;
      return true;
    case HEDDLE_CP_SIZE:
      operands_.size = value;
      return true;
    case HEDDLE_CP_PATTERN:
      operands_.pattern = value;
      return true;
    case HEDDLE_CP_COMMAND:
      return channel == nullptr || command(value);
    case HEDDLE_CP_REFUSE:
      if (channel != nullptr) refuse_packet(*channel);
      return true;
    case HEDDLE_CP_TRACE:
      if (value >= HEDDLE_SRAM_BYTES) return false;
      if (channel != nullptr) note_packet(core_.memory().subspan(value));
      return true;
    case HEDDLE_CP_FENCE:
      attention_.raise(HEDDLE_INTERRUPT_STATUS_FENCE);
      return true;
    case HEDDLE_CP_BOOTED:
      state_ = HEDDLE_FIRMWARE_READY;
      return true;
    case HEDDLE_CP_CONSOLE:
      put_on_console(static_cast<char>(value));
      return true;
    default: {
      const std::uint32_t word = (address - HEDDLE_CP_JOB(0)) / 4;
      if (word < operands_.job.size()) operands_.job[word] = value;
      return word < operands_.job.size();
    }
  }
}

bool CommandProcessor::command(std::uint32_t command) {
  const bool free = selected()->job == HostChannel::Job::kNone;
  switch (command) {
    case HEDDLE_COMMAND_READ:
    case HEDDLE_COMMAND_WRITE:
      if (std::uint64_t{operands_.local} + operands_.size > HEDDLE_SRAM_BYTES) return false;
      channels_.transfer(*selection_, operands_.address,
                         core_.memory().subspan(operands_.local, operands_.size),
                         command == HEDDLE_COMMAND_WRITE);
      return true;
    case HEDDLE_COMMAND_LAUNCH:
      if (!free || !engines_.may_launch()) return false;
      engines_.launch(*selection_, operands_.address);
      return true;
    case HEDDLE_COMMAND_COPY:
    case HEDDLE_COMMAND_FILL: {
      if (!free || !engines_.may_copy()) return false;
      heddle_copy_packet packet{};
      static_assert(sizeof packet == sizeof packet.header + sizeof operands_.job);
      std::memcpy(reinterpret_cast<char*>(&packet) + sizeof packet.header, operands_.job.data(),
                  sizeof operands_.job);
      packet.header.opcode =
          command == HEDDLE_COMMAND_FILL ? HEDDLE_PACKET_FILL : HEDDLE_PACKET_COPY;
      packet.header.argument = operands_.pattern;
      engines_.copy(*selection_, packet);
      return true;
    }
    default:
      return false;
  }
}

void CommandProcessor::note_packet(std::span<const std::uint8_t> packet) {
  ++packets_;
  if (!attention_.tracing() && !packet_probe_) return;
  const std::string text = fmt::format("channel {}: {}", *selection_, describe_packet(packet));
  attention_.trace("{}", text);
  packet_probe_.set(text, now_ps() / cycle_ps_);
}

void CommandProcessor::refuse_packet(const HostChannel& channel) {
  const unsigned number = *selection_;
  const std::uint64_t address = channel.ring + channel.get;
  heddle_packet_header header{};
  if (!channels_.transfer(number, address, bytes_of(header), false)) return;
  attention_.mistake(HEDDLE_MISTAKE_MALFORMED_PACKET,
                     "opcode {}, size {} and argument {} at offset {:#x} of channel {}'s ring, "
                     "{} bytes before PUT",
                     header.opcode, header.size_bytes, header.argument, channel.get, number,
                     (channel.put - channel.get) % channel.ring_bytes());
  channels_.stop(number, HEDDLE_CAUSE_MALFORMED_PACKET, address);
}

void CommandProcessor::put_on_console(char character) {
  if (character != '\n') {
    console_ += std::isprint(static_cast<unsigned char>(character)) != 0 ? character : '?';
  }
  if (character == '\n' || console_.size() == kConsoleColumns) {
    attention_.trace("console: {}", std::exchange(console_, {}));
  }
}

std::string CommandProcessor::place_of(std::uint32_t pc) const {
  const auto& symbol_of = attention_.options().firmware_symbol;
  const std::string symbol = symbol_of ? symbol_of(pc) : "";
  return fmt::format("{:#x}{}", pc, symbol.empty() ? "" : " in " + symbol);
}

void CommandProcessor::halt(heddle_trap trap) {
  state_ = HEDDLE_FIRMWARE_TRAPPED;
  trap_ = trap;
  if (!console_.empty()) put_on_console('\n');
  std::string text =
      fmt::format("firmware trap {} at PC {}", spec::kTrapNames[trap], place_of(core_.pc()));
  if (trap == HEDDLE_TRAP_BAD_ACCESS || trap == HEDDLE_TRAP_MISALIGNED_ACCESS) {
    text += fmt::format(", address {:#x}", core_.address());
  }
  if (core_.last_jump()) text += ", after a jump from " + place_of(*core_.last_jump());
  attention_.warn(text);
  attention_.raise(HEDDLE_INTERRUPT_STATUS_TRAP);
  for (unsigned channel = 0; channel < HEDDLE_CHANNEL_COUNT; ++channel) {
    channels_.stop(channel, HEDDLE_CAUSE_FIRMWARE_TRAP);
  }
}

}  // namespace heddle::model
