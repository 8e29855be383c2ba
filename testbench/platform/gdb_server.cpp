#include "testbench/platform/gdb_server.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <utility>

#include "tlm/host/command_processor/rv32_core.h"

namespace heddle::platform {
namespace {

using model::MachineState;

// GDB's numbers for RISC-V's registers, and for signals.
constexpr unsigned kPc = 32, kFirstCsr = 65;
enum Signal : unsigned { kInterrupt = 2, kIllegal = 4, kTrap = 5, kBusError = 10, kBadAccess = 11 };

constexpr const char* kDone = "OK";
constexpr const char* kRefused = "E01";
constexpr std::size_t kMaxWatchpoints = 1024;

std::string stopped_by(Signal signal) { return fmt::format("T{:02x}", unsigned{signal}); }

/// Takes a hexadecimal number, and the character after it.
std::uint32_t take_number(std::string_view& text) {
  std::uint32_t number = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number, 16).ptr;
  text.remove_prefix(std::min<std::size_t>(end - text.data() + 1, text.size()));
  return number;
}

/// Two digits to a byte. False if they are not just so many.
bool parse_bytes(std::string_view digits, std::span<std::uint8_t> bytes) {
  if (digits.size() != 2 * bytes.size() ||
      !std::ranges::all_of(digits, [](unsigned char each) { return std::isxdigit(each); })) {
    return false;
  }
  for (std::size_t i = 0; i < bytes.size(); ++i)
    std::from_chars(&digits[2 * i], digits.data() + 2 * i + 2, bytes[i], 16);
  return true;
}

std::string describe_target() {
  std::string text =
      R"(<?xml version="1.0"?><target version="1.0"><architecture>riscv:rv32</architecture>)"
      R"(<osabi>none</osabi><feature name="org.gnu.gdb.riscv.cpu">)";
  const auto add = [&](std::string_view name, unsigned number, const char* type = "int") {
    text +=
        fmt::format(R"(<reg name="{}" bitsize="32" regnum="{}" type="{}"/>)", name, number, type);
  };
  for (unsigned number = 0; number < kPc; ++number) add(fmt::format("x{}", number), number);
  add("pc", kPc, "code_ptr");
  text += R"(</feature><feature name="org.gnu.gdb.riscv.csr">)";
  for (const auto& [name, number] : MachineState::csrs()) add(name, kFirstCsr + number);
  return text + "</feature></target>";
}

}  // namespace

GdbServer::GdbServer(std::uint16_t port, std::function<bool()> run_ends,
                     std::vector<std::uint8_t> rom)
    : link_(port, std::move(run_ends)), rom_(std::move(rom)) {}

GdbServer::~GdbServer() {
  if (expects_reason_) link_.send("W00");
}

bool GdbServer::before_instruction() {
  rom_.clear();
  if (std::exchange(awaited_, false)) stepping_ = link_.accept(true);
  // A step from where the core slept, or had not started, begins with this instruction.
  const bool stepped = stepping_ && !std::exchange(between_instructions_, false);
  if (!stepped && !interrupted_ && !breakpoints_.contains(target_->core().pc)) return false;
  stop(stopped_by(interrupted_ ? kInterrupt : kTrap));
  return true;
}

void GdbServer::before_access(std::uint32_t address, std::uint32_t size, bool writing) {
  const auto hit = std::ranges::find_if(watchpoints_, [&](const Watchpoint& watch) {
    return watch.kind != (writing ? '3' : '2') && size != 0 &&
           (address - watch.address < watch.size || watch.address - address < size);
  });
  if (hit == watchpoints_.end()) return;
  constexpr const char* kNames[] = {"watch", "rwatch", "awatch"};
  stop(fmt::format("{}{}:{:x};", stopped_by(kTrap), kNames[hit->kind - '2'],
                   std::max(address, hit->address)));
}

void GdbServer::before_halt(heddle_trap trap) {
  const bool asked_for = trap == HEDDLE_TRAP_BREAKPOINT || trap == HEDDLE_TRAP_ENVIRONMENT_CALL;
  stop(stopped_by(asked_for                                 ? kTrap
                  : trap == HEDDLE_TRAP_ILLEGAL_INSTRUCTION ? kIllegal
                  : trap == HEDDLE_TRAP_MISALIGNED_ACCESS   ? kBusError
                                                            : kBadAccess));
}

void GdbServer::between_steps() {
  if (!link_.connected()) {
    detach();
    if (!link_.accept(false)) return;
    awaited_ = false;
    stepping_ = true;
  } else if (link_.wants_stop()) {
    interrupted_ = true;
  }
  // A core that is awake may be in the middle of an access, and stops at its next instruction.
  if (!target_->awake() && (interrupted_ || !expects_reason_)) {
    stop(stopped_by(interrupted_ ? kInterrupt : kTrap), false);
  }
}

void GdbServer::stop(const std::string& reason, bool at_instruction) {
  reason_ = reason;
  stepping_ = interrupted_ = false;
  between_instructions_ = !at_instruction;
  if (std::exchange(expects_reason_, false)) link_.send(reason_);
  while (const std::optional<std::string> packet = link_.receive()) {
    const std::optional<std::string> reply = answer(*packet);
    if (reply) link_.send(*reply);
    if (expects_reason_) return;
    if (!reply || packet->starts_with('D') || packet->starts_with("vKill")) break;
  }
  detach();
}

void GdbServer::detach() {
  link_.hang_up();
  breakpoints_.clear();
  watchpoints_.clear();
  expects_reason_ = stepping_ = interrupted_ = between_instructions_ = false;
}

std::optional<std::string> GdbServer::answer(std::string_view packet) {
  std::string_view rest = packet.substr(packet.empty() ? 0 : 1);
  switch (const char verb = packet.empty() ? ' ' : packet[0]) {
    case '?':
      return reason_;
    case 'C':
    case 'S':
      take_number(rest);  // A signal, which the core has no use for.
      [[fallthrough]];
    case 'c':
    case 's':
      if (!rest.empty()) target_->core().pc = take_number(rest);
      stepping_ = verb == 's' || verb == 'S';
      expects_reason_ = true;
      return std::nullopt;
    case 'k':
      return std::nullopt;
    case 'g': {
      std::string digits;
      for (unsigned number = 0; number <= kPc; ++number) digits += read_register(number);
      return digits;
    }
    case 'G':
      if (rest.size() != 8 * (kPc + 1)) return kRefused;
      for (unsigned number = 0; number <= kPc; ++number)
        write_register(number, rest.substr(8 * number, 8));
      return kDone;
    case 'p':
      return read_register(take_number(rest));
    case 'P': {
      const unsigned number = take_number(rest);
      return write_register(number, rest) ? kDone : kRefused;
    }
    case 'm':
    case 'M': {
      const std::uint32_t address = take_number(rest), size = take_number(rest);
      if (verb == 'm') return read_memory(address, size);
      return write_memory(address, rest) ? kDone : kRefused;
    }
    case 'Z':
    case 'z':
      return change_stop_point(packet);
    case 'D':
    case 'H':
    case 'T':
      return kDone;
    default:
      return answer_query(packet);
  }
}

std::string GdbServer::answer_query(std::string_view packet) const {
  constexpr std::string_view kReadTarget = "qXfer:features:read:target.xml:";
  if (packet.starts_with("qSupported")) {
    return fmt::format("PacketSize={:x};qXfer:features:read+", GdbLink::kMaxPacketBytes);
  }
  if (packet.starts_with("qAttached")) return "1";
  if (packet.starts_with("vKill")) return kDone;
  if (!packet.starts_with(kReadTarget)) return "";
  packet.remove_prefix(kReadTarget.size());
  const std::string text = describe_target();
  const std::size_t offset = std::min<std::size_t>(take_number(packet), text.size());
  const std::string part = text.substr(offset, take_number(packet));
  return (offset + part.size() == text.size() ? 'l' : 'm') + part;
}

std::string GdbServer::change_stop_point(std::string_view packet) {
  if (packet.size() < 3 || packet[1] < '0' || packet[1] > '4') return "";
  const bool adds = packet[0] == 'Z';
  std::string_view rest = packet.substr(3);
  const Watchpoint point{packet[1], take_number(rest), take_number(rest)};
  if (point.kind <= '1') {
    if (point.address >= HEDDLE_SRAM_BYTES) return kRefused;
    adds ? void(breakpoints_.insert(point.address)) : void(breakpoints_.erase(point.address));
  } else {
    std::erase(watchpoints_, point);
    if (watchpoints_.size() == kMaxWatchpoints) return kRefused;
    if (adds) watchpoints_.push_back(point);
  }
  return kDone;
}

std::string GdbServer::read_register(unsigned number) const {
  const model::Rv32Core& core = target_->core();
  const std::optional<std::uint32_t> value = number < kPc ? core.x[number]
                                             : number == kPc
                                                 ? core.pc
                                                 : core.machine.read(number - kFirstCsr);
  return value ? fmt::format("{:08x}", __builtin_bswap32(*value)) : kRefused;
}

bool GdbServer::write_register(unsigned number, std::string_view digits) {
  model::Rv32Core& core = target_->core();
  std::uint32_t value = 0;
  if (!parse_bytes(digits, {reinterpret_cast<std::uint8_t*>(&value), sizeof value})) return false;
  if (number > kPc) return core.machine.write(number - kFirstCsr, value);
  if (number != 0) (number == kPc ? core.pc : core.x[number]) = value;
  return true;
}

std::string GdbServer::read_memory(std::uint32_t address, std::uint32_t size) const {
  const std::span<const std::uint8_t> memory = target_->core().memory();
  std::string digits;
  for (; size-- > 0 && digits.size() < GdbLink::kMaxPacketBytes; ++address) {
    std::uint8_t byte = 0;
    if (address < memory.size()) {
      byte = address < rom_.size() ? rom_[address] : memory[address];
    } else if (const std::optional<std::uint32_t> word = target_->peek(address & ~3U)) {
      byte = *word >> address % 4 * 8;
    } else {
      break;
    }
    digits += fmt::format("{:02x}", byte);
  }
  return digits.empty() ? kRefused : digits;
}

bool GdbServer::write_memory(std::uint32_t address, std::string_view digits) {
  const std::span<std::uint8_t> memory = target_->core().memory();
  return address + digits.size() / 2 <= memory.size() &&
         parse_bytes(digits, memory.subspan(address, digits.size() / 2));
}

}  // namespace heddle::platform
