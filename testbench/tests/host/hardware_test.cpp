#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include "rtl/spec/packets.h"
#include "rtl/spec/pci.h"
#include "rtl/spec/register_table.h"
#include "testbench/tests/host/board.h"
#include "testbench/tests/host/native_kernel.h"

namespace heddle::test {
namespace {

using testing::HasSubstr;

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

struct Hardware : testing::Test, BareDriver {
  void SetUp() override { boot(); }
};

TEST_F(Hardware, BarsGiveTheirSizes) {
  write(HEDDLE_PCI_BAR0, ~0U, HEDDLE_SPACE_CONFIG);
  write(HEDDLE_PCI_BAR1, ~0U, HEDDLE_SPACE_CONFIG);
  EXPECT_EQ(-read(HEDDLE_PCI_BAR0, HEDDLE_SPACE_CONFIG), HEDDLE_BAR0_BYTES);
  EXPECT_EQ(-read(HEDDLE_PCI_BAR1, HEDDLE_SPACE_CONFIG), HEDDLE_BAR1_BYTES);
}

TEST_F(Hardware, WindowMovesBar1OverVideoMemory) {
  write(8, 0x11, HEDDLE_SPACE_BAR1);
  write(HEDDLE_WINDOW, 1);
  EXPECT_EQ(read(8, HEDDLE_SPACE_BAR1), 0U);
  write(HEDDLE_WINDOW, 0);
  EXPECT_EQ(read(8, HEDDLE_SPACE_BAR1), 0x11U);
}

TEST_F(Hardware, InterruptIsHeldByItsMaskAndEndedByAcknowledgement) {
  release(0, 1, HEDDLE_RELEASE_INTERRUPT);
  EXPECT_EQ(settle(), HEDDLE_WAKE_IDLE);
  write(HEDDLE_INTERRUPT_ENABLE, HEDDLE_INTERRUPT_ENABLE_FENCE);
  EXPECT_EQ(settle(), HEDDLE_WAKE_INTERRUPT);
  write(HEDDLE_INTERRUPT_STATUS, HEDDLE_INTERRUPT_STATUS_FENCE);
  EXPECT_EQ(settle(), HEDDLE_WAKE_IDLE);
}

TEST_F(Hardware, AlarmInterruptsAfterItsTime) {
  write(HEDDLE_INTERRUPT_ENABLE, HEDDLE_INTERRUPT_ENABLE_ALARM);
  const std::uint32_t start = read(HEDDLE_INFO_TIME_LOW);
  write(HEDDLE_ALARM, 33'000);
  EXPECT_EQ(settle(), HEDDLE_WAKE_INTERRUPT);
  EXPECT_EQ(read(HEDDLE_INFO_TIME_LOW) - start, 33'000 + platform::Platform::kReadQuantumNs);
}

TEST_F(Hardware, FirmwareSleepsWhileASemaphoreHoldsItsOnlyWork) {
  submit(0, heddle_semaphore_packet{{HEDDLE_PACKET_ACQUIRE, 24, 0}, address_of(kData), 1});
  release(0, 2);
  EXPECT_EQ(settle(), HEDDLE_WAKE_IDLE);
  EXPECT_EQ(data(), 0U);
  release(1, 1);
  EXPECT_EQ(data(), 2U);
}

TEST_F(Hardware, HungChannelIsRecoveredWhileAnotherGoesOn) {
  launch(0, endless_code(), kSpare);
  release(1, 5);
  EXPECT_EQ(data(), 5U);
  EXPECT_EQ(read(HEDDLE_CHANNEL_BUSY(0)), 1U);
  open(0);
  EXPECT_EQ(settle(), HEDDLE_WAKE_IDLE);
  launch(0, increment_code());
  EXPECT_EQ(data(), 6U);
}

class HardwareInEachMode : public testing::TestWithParam<model::Mode> {};

TEST_P(HardwareInEachMode, HungKernelIsAbortedWhileTheKernelBesideItGoesOn) {
  const std::vector<std::uint64_t> hangs[] = {
      endless_code(),
      code_of({"s2r.tid_x r2", "isetp.lt p0, r2, 0x28, pt", "iadd r2, pt, r2, 0x1, pt",
               "@p0 bra 0x2, 0x4", "bar.sync rz, rz, 0x0, pt", "exit"})};
  BareDriver chip({.mode = GetParam()});
  chip.boot();
  chip.launch(1, endless_code());
  for (const auto& hang : hangs) {
    chip.launch(0, hang, BareDriver::kSpare, 96);
    chip.settle();
    ASSERT_EQ(chip.gpu.running().size(), 2U);
    chip.write(HEDDLE_SETUP_ENABLE(0), 0);
    const std::uint64_t count = chip.data();
    EXPECT_EQ(chip.read(HEDDLE_CHANNEL_BUSY(0)), 0U);
    EXPECT_EQ(chip.cause(1), HEDDLE_CAUSE_NONE);
    EXPECT_GT(chip.data(), count);
    chip.open(0);
  }
}

INSTANTIATE_TEST_SUITE_P(, HardwareInEachMode,
                         testing::Values(model::Mode::kRtl, model::Mode::kCycle,
                                         model::Mode::kFast));

TEST(InjectedHang, LeavesTheChannelBusyAndTheChipInactive) {
  BareDriver chip({.injections = {{model::Injection::Kind::kHang, 1}}});
  chip.boot();
  chip.launch(0, increment_code());
  chip.settle();
  EXPECT_EQ(chip.read(HEDDLE_CHANNEL_BUSY(0)), 1U);
  EXPECT_EQ(chip.read(HEDDLE_INFO_ACTIVE), 0U);
  chip.launch(1, endless_code());
  chip.settle();
  EXPECT_EQ(chip.read(HEDDLE_INFO_ACTIVE), 1U);
}

TEST_F(Hardware, ChannelMayBeReopenedAtAnyMomentOfAPacket) {
  for (std::uint64_t delay_ns = 0; delay_ns < 2500; delay_ns += 5) {
    release(0, 1);
    bus.wait_for_interrupt(delay_ns);
    open(0);
    ASSERT_EQ(cause(0), HEDDLE_CAUSE_NONE) << "after " << delay_ns << " ns";
  }
}

TEST_F(Hardware, ReadOnlyPageStopsAPacketAndAKernel) {
  map(kData, physical(kData), HEDDLE_PTE_READ_ONLY);
  release(0, 1);
  launch(1, increment_code());
  EXPECT_EQ(cause(0), HEDDLE_CAUSE_READ_ONLY);
  EXPECT_EQ(read(HEDDLE_CHANNEL_FAULT_KIND(1)), HEDDLE_FAULT_READ_ONLY);
  EXPECT_EQ(data(), 0U);
}

TEST_F(Hardware, StaleTlbEntryIsUsedAndNamedUntilInvalidated) {
  launch(0, increment_code());
  settle();
  map(kData, physical(kSpare));
  launch(0, increment_code());
  EXPECT_EQ(data(), 2U);
  EXPECT_EQ(read(HEDDLE_LAST_MISTAKE), HEDDLE_MISTAKE_STALE_TLB);
  write(HEDDLE_INVALIDATE_TLB, 1);
  launch(0, increment_code());
  EXPECT_EQ(data(), 2U);
  EXPECT_EQ(memory[kSpare][0], 1U);
}

TEST_F(Hardware, MalformedPacketStopsItsChannelOnly) {
  release(0, 1);
  submit(0, heddle_packet_header{0x77, 8, 0});
  EXPECT_EQ(cause(0), HEDDLE_CAUSE_MALFORMED_PACKET);
  EXPECT_THAT(last_mistake,
              HasSubstr("opcode 119, size 8 and argument 0 at offset 0x18 of channel 0"));
  release(1, 2);
  EXPECT_EQ(data(), 2U);
}

TEST_F(Hardware, DmaOutsideAGrantIsNamed) {
  map(kData, physical(kPages));
  release(0, 1);
  EXPECT_EQ(cause(0), HEDDLE_CAUSE_BUS_ERROR);
  EXPECT_EQ(read(HEDDLE_LAST_MISTAKE), HEDDLE_MISTAKE_DMA_NOT_GRANTED);
  EXPECT_EQ(last_mistake, "channel 0 stops: BUS_ERROR at 0x6000");
}

TEST_F(Hardware, DmaWithBusMasteringOffIsNamed) {
  release(0, 1);
  settle();
  write(HEDDLE_PCI_COMMAND, HEDDLE_PCI_COMMAND_MEMORY, HEDDLE_SPACE_CONFIG);
  release(0, 2);
  EXPECT_EQ(data(), 1U);
  EXPECT_EQ(read(HEDDLE_LAST_MISTAKE), HEDDLE_MISTAKE_BUS_MASTER_OFF);
}

TEST_F(Hardware, EachWrongRegisterAccessIsNamed) {
  const auto mistake_of = [&](std::uint32_t offset, std::uint32_t value) {
    last_mistake.clear();
    write(offset, value);
    return last_mistake;
  };
  EXPECT_THAT(mistake_of(HEDDLE_ID, 1), HasSubstr("READ_ONLY_REGISTER: write of 0x1 to ID"));
  EXPECT_THAT(mistake_of(0x500, 1), HasSubstr("RESERVED_REGISTER"));
  EXPECT_THAT(mistake_of(HEDDLE_INTERRUPT_ENABLE, 0x100), HasSubstr("RESERVED_BITS"));
  EXPECT_THAT(mistake_of(HEDDLE_WINDOW + 1, 0), HasSubstr("BAD_ACCESS"));
  EXPECT_THAT(mistake_of(HEDDLE_CHANNEL_PUT(1), 4),
              HasSubstr("BAD_VALUE: write of 0x4 to CHANNEL_PUT(1)"));
  EXPECT_THAT(mistake_of(HEDDLE_SRAM(0), 0), HasSubstr("WRONG_STATE"));
  EXPECT_EQ(read(HEDDLE_SCRUB), ~0U);
  EXPECT_THAT(last_mistake, HasSubstr("WRITE_ONLY_REGISTER"));
  EXPECT_EQ(mistake_of(HEDDLE_RESET, 1), "");
  EXPECT_THAT(mistake_of(HEDDLE_CHANNEL_PUT(0), 8), HasSubstr("DOORBELL_BEFORE_BOOT"));
  write(HEDDLE_PCI_COMMAND, 0, HEDDLE_SPACE_CONFIG);
  EXPECT_THAT(mistake_of(HEDDLE_WINDOW, 0), HasSubstr("DECODE_OFF"));
}

/// Writes and packets that are wrong, but near enough to right to get deep into the chip.
class WildDriver : public BareDriver {
 public:
  WildDriver(model::Mode mode, unsigned seed)
      : BareDriver({.mode = mode, .max_cycles = 20'000}), random_(seed) {}

  void act() {
    const unsigned choice = below(100);
    if (choice < 45)
      write_register();
    else if (choice < 90)
      send_packet();
    else if (choice < 93)
      send_launch();
    else if (choice < 95)
      write(below(HEDDLE_BAR1_BYTES + 64), value(), HEDDLE_SPACE_BAR1);
    else if (choice < 96)
      write(below(280), value() | kOn, HEDDLE_SPACE_CONFIG);
    else
      read(below(0x3000) & ~3U);
  }

 private:
  unsigned below(unsigned limit) { return random_() % limit; }
  std::uint64_t value() {
    const std::uint64_t kinds[] = {below(2), below(64), 8 * below(512),
                                   address_of(kData) + below(8192), random_()};
    return kinds[below(std::size(kinds))];
  }

  void write_register() {
    const spec::Register& which = spec::kRegisters[below(std::size(spec::kRegisters))];
    if (which.offset == HEDDLE_RESET && below(8) != 0) return;
    const unsigned index = below(below(2) == 0 ? which.count : std::min(which.count, 2U));
    write(below(16) == 0 ? below(HEDDLE_BAR0_BYTES + 64) : which.offset + index * which.stride,
          value());
  }

  void send_packet() {
    const unsigned channel = below(2);
    if (below(8) == 0 && read(HEDDLE_CHANNEL_CAUSE(channel)) != HEDDLE_CAUSE_NONE) open(channel);
    const auto header = [&](unsigned opcode, unsigned size) {
      return heddle_packet_header{static_cast<std::uint16_t>(below(32) == 0 ? value() : opcode),
                                  static_cast<std::uint16_t>(below(32) == 0 ? value() : size),
                                  below(9)};
    };
    const auto address = [&] { return below(8) == 0 ? value() : address_of(kData) + below(8192); };
    constexpr unsigned kShort[] = {HEDDLE_PACKET_NOP, HEDDLE_PACKET_WRITE, HEDDLE_PACKET_RELEASE,
                                   HEDDLE_PACKET_ACQUIRE};
    if (below(2) == 0) {
      submit(channel, heddle_semaphore_packet{header(kShort[below(4)], 24), address(),
                                              below(8) == 0 ? value() : 0});
    } else if (below(4) == 0) {
      submit(channel,
             heddle_address_packet{
                 header(below(2) == 0 ? HEDDLE_PACKET_LAUNCH : HEDDLE_PACKET_TIMESTAMP, 16),
                 address()});
    } else {
      submit(channel, heddle_copy_packet{header(HEDDLE_PACKET_COPY + below(2), 72),
                                         {address(), value(), value()},
                                         {address(), value(), value()},
                                         value(),
                                         below(4),
                                         below(3)});
    }
  }

  void send_launch() {
    std::vector<std::uint64_t> code = below(2) == 0 ? increment_ : endless_;
    code[below(code.size())] ^= std::uint64_t{below(2)} << below(64);
    const unsigned channel = below(2);
    launch(channel, code);
    memory[kKernels + channel][below(sizeof(heddle_launch) / 8)] ^= below(2) == 0 ? value() : 0;
  }

  std::mt19937_64 random_;
  std::vector<std::uint64_t> increment_ = increment_code();
  std::vector<std::uint64_t> endless_ = endless_code();
};

void expect_to_survive(model::Mode mode, unsigned rounds) {
  constexpr unsigned kActsPerRound = 500;
  const unsigned seed = 1 + GTEST_FLAG_GET(random_seed);
  WildDriver driver(mode, seed);
  for (unsigned round = 0; round < rounds; ++round) {
    driver.boot();
    driver.launch(0, increment_code());
    ASSERT_EQ(driver.data(), 1U) << "cause " << driver.cause(0) << ", fault "
                                 << driver.read(HEDDLE_CHANNEL_FAULT_KIND(0)) << " in round "
                                 << round << "; replay with --gtest_random_seed=" << seed - 1;
    for (unsigned act = 0; act < kActsPerRound; ++act) driver.act();
  }
}

TEST(RandomWritesAndPackets, AMillionLeaveAChipThatAResetMends) {
  expect_to_survive(model::Mode::kFast, 2300);
}

TEST(RandomWritesAndPackets, LeaveATimedChipThatAResetMends) {
  expect_to_survive(model::Mode::kCycle, 100);
}

}  // namespace
}  // namespace heddle::test
