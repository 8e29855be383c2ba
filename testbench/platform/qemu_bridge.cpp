#include "testbench/platform/qemu_bridge.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "rtl/spec/pci.h"
#include "rtl/spec/registers.h"

namespace heddle::platform {
namespace {

constexpr unsigned kSlot = 0x10;

// The messages of QEMU's multi-process link.
enum Command : std::int32_t {
  kShareMemory,
  kReply,
  kConfigWrite,
  kConfigRead,
  kBarWrite,
  kBarRead,
  kSetInterruptFiles,
  kReset,
};

struct Header {
  std::int32_t command;
  std::uint64_t data_bytes;
};

struct MemoryRegions {
  std::array<std::uint64_t, 8> addresses, sizes, offsets;
};

struct ConfigAccess {
  std::uint32_t offset, value, size;
};

struct BarAccess {
  std::uint64_t address, value;
  std::uint32_t size;
};

template <class Record>
Record record_in(std::span<const std::byte> bytes) {
  Record record{};
  std::memcpy(&record, bytes.data(), std::min(sizeof record, bytes.size()));
  return record;
}

}  // namespace

std::string qemu_value(const std::string& text) {
  std::string value;
  for (const char character : text) value.append(character == ',' ? 2 : 1, character);
  return value;
}

std::vector<std::string> QemuBridge::arguments(const QemuBoard& board, int device_descriptor,
                                               const std::string& interrupts) {
  // clang-format off
  return {"-m", board.memory,
          "-object", fmt::format("memory-backend-memfd,id=heddle-ram,size={},share=on", board.memory),
          "-machine", fmt::format("{},{}memory-backend=heddle-ram", board.name, board.options),
          "-accel", "tcg",
          "-device", fmt::format("x-pci-proxy-dev,id=heddle,addr={:#x},fd={}", kSlot, device_descriptor),
          "-chardev", "socket,id=qtest," + interrupts,
          "-qtest", "chardev:qtest", "-qtest-log", "none"};
  // clang-format on
}

QemuBridge::QemuBridge(Platform& platform, const QemuBoard& board, Descriptor device,
                       Descriptor interrupts)
    : platform_(platform),
      interrupt_input_(board.interrupt_input),
      device_(std::move(device)),
      interrupts_(std::move(interrupts)) {
  platform_.on_msi = [this](std::uint64_t address, std::uint32_t data) {
    tell_qtest(fmt::format("writel {:#x} {:#x}\n", address, data));
  };
}

QemuBridge::~QemuBridge() {
  platform_.on_msi = nullptr;
  platform_.reset_function();
  drop_memory();
}

bool QemuBridge::serve_until(const std::vector<int>& others) {
  std::vector<int> watched = others;
  watched.insert(watched.end(), {interrupts_.number(), device_.number()});
  for (;;) {
    std::vector<bool> ready = readable(watched, platform_.quiet_ms(kTickMs));
    platform_.keep_time();
    follow_interrupt_line();
    if (ready[others.size()] && !receive_acknowledgements()) return false;
    if (ready.back() && !receive_requests()) return false;
    ready.resize(others.size());
    if (std::ranges::count(ready, true) > 0) return true;
  }
}

void QemuBridge::tell_qtest(const std::string& command) {
  if (send_at_once(interrupts_, std::as_bytes(std::span(command)))) ++unacknowledged_;
}

bool QemuBridge::receive_acknowledgements() {
  std::vector<std::byte> lines;
  std::deque<Descriptor> none;
  const bool open = receive(interrupts_, lines, none);
  unacknowledged_ -=
      std::min<std::size_t>(unacknowledged_, std::ranges::count(lines, std::byte{'\n'}));
  return open;
}

void QemuBridge::follow_interrupt_line() {
  if (line_ == platform_.interrupt_line()) return;
  line_ = !line_;
  tell_qtest(fmt::format("set_irq_in ioapic unnamed-gpio-in {} {:d}\n", interrupt_input_, line_));
  // A handler that returned before the line fell would be called again, for nothing.
  while (!line_ && unacknowledged_ > 0 && readable({interrupts_.number()}, kTickMs)[0] &&
         receive_acknowledgements()) {
  }
}

bool QemuBridge::receive_requests() {
  if (!receive(device_, input_, files_)) return false;
  while (input_.size() >= sizeof(Header)) {
    const auto header = record_in<Header>(input_);
    if (header.data_bytes > sizeof(MemoryRegions)) return false;
    const std::size_t size = sizeof header + header.data_bytes;
    if (input_.size() < size) break;
    if (!answer(header.command, std::span(input_).subspan(sizeof header, header.data_bytes)))
      return false;
    input_.erase(input_.begin(), input_.begin() + size);
  }
  return files_.size() <= kMaxHeldFiles;
}

bool QemuBridge::answer(std::int32_t command, std::span<const std::byte> data) {
  struct {
    Header header{kReply, sizeof(std::uint64_t)};
    std::uint64_t value = 0;
  } reply;
  switch (command) {
    case kShareMemory:
      share_memory(data);
      return true;
    case kSetInterruptFiles:
      files_.erase(files_.begin(), files_.begin() + std::min<std::size_t>(files_.size(), 2));
      return true;
    case kConfigWrite:
    case kConfigRead: {
      const auto [offset, value, size] = record_in<ConfigAccess>(data);
      reply.value = access(HEDDLE_SPACE_CONFIG, offset, value, size, command == kConfigWrite);
      if (command == kConfigWrite && offset == HEDDLE_PCI_BAR0)
        bar0_ = value & ~(HEDDLE_BAR0_BYTES - 1);
      break;
    }
    case kBarWrite:
    case kBarRead: {
      // A BAR is aligned to its size.
      const auto [address, value, size] = record_in<BarAccess>(data);
      const bool bar0 = address - bar0_ < HEDDLE_BAR0_BYTES;
      reply.value = access(bar0 ? HEDDLE_SPACE_BAR0 : HEDDLE_SPACE_BAR1,
                           address % (bar0 ? HEDDLE_BAR0_BYTES : HEDDLE_BAR1_BYTES), value, size,
                           command == kBarWrite);
      break;
    }
    case kReset:
      platform_.reset_function();
      break;
    default:
      return false;
  }
  return send_at_once(device_, std::as_bytes(std::span(&reply, 1)));
}

std::uint64_t QemuBridge::access(heddle_space space, std::uint64_t offset, std::uint64_t value,
                                 unsigned size, bool writing) {
  const auto bytes = std::as_writable_bytes(std::span(&value, 1)).first(std::min(size, 8U));
  if (writing) {
    platform_.write(space, offset, bytes);
    if (line_) platform_.wait_for_interrupt(0);  // Lets the line show an acknowledgement.
    follow_interrupt_line();
    return 0;
  }
  value = 0;
  platform_.read(space, offset, bytes);
  return value;
}

void QemuBridge::share_memory(std::span<const std::byte> data) {
  drop_memory();
  const auto [addresses, sizes, offsets] = record_in<MemoryRegions>(data);
  for (std::size_t i = 0; i < sizes.size() && sizes[i] != 0 && !files_.empty(); ++i) {
    if (will_always_hold(files_.front(), offsets[i], sizes[i])) {
      const auto region =
          memory_.try_emplace(addresses[i], files_.front(), offsets[i], sizes[i]).first;
      platform_.grant_at(addresses[i], region->second.bytes());
    }
    files_.pop_front();
  }
}

void QemuBridge::drop_memory() {
  for (const auto& [address, pages] : memory_) platform_.revoke(address, pages.bytes(), false);
  memory_.clear();
}

}  // namespace heddle::platform
