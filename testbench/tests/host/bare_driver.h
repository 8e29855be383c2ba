#pragma once

#include <gtest/gtest.h>

#include <cstring>

#include "rtl/spec/packets.h"
#include "rtl/spec/pci.h"
#include "testbench/tests/host/board.h"
#include "testbench/tests/host/native_kernel.h"

namespace heddle::test {

/// A driver with nothing between it and the registers. Its address space is a few pages of host
/// memory, which hold the page tables too.
struct BareDriver : Board {
  enum Page : unsigned {
    kTables = 0,
    kRings = 4,
    kData = 6,
    kSpare,
    kKernels,
    kPages = kKernels + 2
  };
  static constexpr std::uint32_t kOn = HEDDLE_PCI_COMMAND_MEMORY | HEDDLE_PCI_COMMAND_MASTER;

  explicit BareDriver(const BoardOptions& options = {}) : Board(options) {}

  static constexpr std::uint64_t address_of(unsigned page) { return page * HEDDLE_PAGE_BYTES; }
  std::uint64_t physical(unsigned page) const {
    return HEDDLE_PHYSICAL_SYSTEM | (granted + address_of(page));
  }
  void map(unsigned page, std::uint64_t to, std::uint64_t flags = 0) {
    memory[kTables][page] = heddle_page_table_entry(to, flags);
  }

  void boot() {
    bus.reset_function();
    write(HEDDLE_PCI_COMMAND, kOn, HEDDLE_SPACE_CONFIG);
    std::vector<std::byte> firmware(read(HEDDLE_ROM_SIZE));
    bus.read(HEDDLE_SPACE_BAR0, HEDDLE_ROM(0), firmware);
    bus.write(HEDDLE_SPACE_BAR0, HEDDLE_SRAM(0), firmware);
    write(HEDDLE_FIRMWARE_START, 1);
    ASSERT_EQ(read(HEDDLE_FIRMWARE_STATE), HEDDLE_FIRMWARE_READY);
    std::memset(memory, 0, sizeof memory);
    for (unsigned level = 1; level < 4; ++level)
      memory[level][0] = heddle_page_table_entry(physical(level - 1), 0);
    for (unsigned page = kRings; page < kPages; ++page) map(page, physical(page));
    open(0);
    open(1);
  }

  void open(unsigned channel) {
    write(HEDDLE_SETUP_ENABLE(channel), 0);
    write(HEDDLE_SETUP_ROOT_LOW(channel), physical(3));
    write(HEDDLE_SETUP_ROOT_HIGH(channel), physical(3) >> 32);
    write(HEDDLE_SETUP_RING_LOW(channel), address_of(kRings + channel));
    write(HEDDLE_SETUP_RING_HIGH(channel), 0);
    write(HEDDLE_SETUP_RING_ORDER(channel), HEDDLE_PAGE_SHIFT);
    write(HEDDLE_SETUP_ENABLE(channel), 1);
    put[channel] = 0;
  }

  template <class Packet>
  void submit(unsigned channel, const Packet& packet) {
    for (std::size_t done = 0; done < sizeof packet;
         done += 8, put[channel] = (put[channel] + 8) % 4096) {
      std::memcpy(&memory[kRings + channel][put[channel] / 8],
                  reinterpret_cast<const char*>(&packet) + done, 8);
    }
    write(HEDDLE_CHANNEL_PUT(channel), put[channel]);
  }

  void release(unsigned channel, std::uint64_t value, std::uint32_t flags = 0) {
    submit(channel,
           heddle_semaphore_packet{{HEDDLE_PACKET_RELEASE, 24, flags}, address_of(kData), value});
  }

  void launch(unsigned channel, const std::vector<std::uint64_t>& code, unsigned data_page = kData,
              unsigned threads = 1) {
    const unsigned page = kKernels + channel;
    heddle_launch descriptor = one_thread(address_of(page) + 512, code.size());
    descriptor.block[0] = threads;
    descriptor.invalidate = HEDDLE_INVALIDATE_CODE;
    descriptor.banks[HEDDLE_BANK_LAUNCH] = {address_of(page) + 256, HEDDLE_PARAMETERS_OFFSET + 8,
                                            0};
    std::memcpy(memory[page], &descriptor, sizeof descriptor);
    memory[page][(256 + HEDDLE_PARAMETERS_OFFSET) / 8] = address_of(data_page);
    std::ranges::copy(code, &memory[page][512 / 8]);
    submit(channel, heddle_address_packet{{HEDDLE_PACKET_LAUNCH, 16, 0}, address_of(page)});
  }

  /// Of the channel's latest launch. It may be changed until time passes.
  heddle_launch& descriptor(unsigned channel) {
    return *reinterpret_cast<heddle_launch*>(memory[kKernels + channel]);
  }

  heddle_wake settle() { return bus.wait_for_interrupt(100'000); }
  std::uint32_t cause(unsigned channel) {
    settle();
    return read(HEDDLE_CHANNEL_CAUSE(channel));
  }
  std::uint64_t data() {
    settle();
    return memory[kData][0];
  }

  std::uint64_t memory[kPages][512]{};
  std::uint64_t granted = bus.grant(std::as_writable_bytes(std::span(memory)), true);
  std::uint32_t put[2]{};
};

struct BootedChip : testing::Test, BareDriver {
  void SetUp() override { boot(); }
};

struct InEachMode : testing::TestWithParam<model::Mode> {};
inline auto each_mode() {
  return testing::Values(model::Mode::kRtl, model::Mode::kCycle, model::Mode::kFast);
}

}  // namespace heddle::test
