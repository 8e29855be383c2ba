#include <gmock/gmock.h>

#include <random>

#include "rtl/spec/texture_descriptor.h"
#include "testbench/tests/memory/memory_rig.h"
#include "tlm/protocol/line_buffer.h"
#include "tlm/protocol/memory_client.h"

namespace heddle::model {
namespace {

constexpr std::uint32_t kData = MemoryRig::kData;
constexpr std::uint32_t kPhysical = MemoryRig::kDataPhysical;
using Command = WarpRequest::Command;
constexpr auto same = MemoryRig::same;
constexpr auto from = MemoryRig::from;

constexpr const char* kLoad = "ld.global.b32 r0, [r1]";
constexpr const char* kStore = "st.global.b32 [r1], r2";
constexpr const char* kAdd = "atom.global.add.u32 r0, [r1], r2";
constexpr const char* kFetch = "tex.1d.x.integer r0, r1, r2, rz";

/// Makes handle 0 a texture of the words at kData.
void bind_texture(MemoryRig& rig) {
  constexpr std::uint32_t kTable = 1 << 20;
  rig.launch.descriptor.texture_table = kData + kTable;
  rig.poke(kPhysical + kTable, spec::TextureDescriptor{.base = kData, .width = 1 << 16});
}

TEST(PageTables, AHostPointerMapsAtItselfIntoSystemMemory) {
  MemoryRig rig("gk104");
  constexpr std::uint64_t kPointer = 0x7ffd'1234'5000;
  rig.map(kPointer, HEDDLE_PHYSICAL_SYSTEM | 0x3000, HEDDLE_PTE_READ_ONLY);
  const Translation found = walk_page_tables(rig.memory, 0, kPointer + 8).translation.value();
  EXPECT_EQ(found.physical, HEDDLE_PHYSICAL_SYSTEM | 0x3008);
  EXPECT_EQ(found.contiguous_bytes, HEDDLE_PAGE_BYTES - 8);
  EXPECT_TRUE(found.read_only);
  EXPECT_FALSE(walk_page_tables(rig.memory, 0, kPointer + HEDDLE_PAGE_BYTES).translation);
  EXPECT_FALSE(
      walk_page_tables(rig.memory, 0, kPointer | 1ull << HEDDLE_VIRTUAL_ADDRESS_BITS).translation);
}

TEST(Mmu, AStaleTranslationIsUsedAndNamedUntilItIsInvalidated) {
  MemoryRig rig("gk104");
  MmuPort& mmu = rig.outside.mmu;
  rig.map(0x5000, kPhysical);
  ASSERT_EQ(mmu.look_up(0x5000).physical, kPhysical);

  rig.map(0x5000, kPhysical + 0x1000);
  rig.start_launch();
  EXPECT_EQ(mmu.look_up(0x5004).physical, kPhysical + 4);
  rig.start_launch(HEDDLE_INVALIDATE_TLBS);
  EXPECT_EQ(mmu.look_up(0x5004).physical, kPhysical + 0x1004);
  EXPECT_THAT(rig.stale_entries, testing::ElementsAre(0x5000));
}

TEST(Mmu, AColdWalkReadsTheTablesThroughTheCrossbar) {
  MemoryRig rig("gt200");
  rig.run(0, kLoad, same(kData), same(0), 1);
  EXPECT_EQ(rig.take_counters().dram_read_bytes, (3 + 1) * kSectorBytes);
  rig.run(0, kLoad, same(kData + HEDDLE_LARGE_PAGE_BYTES), same(0), 1);
  EXPECT_EQ(rig.take_counters().dram_read_bytes, (1 + 1) * kSectorBytes);
}

TEST(Mmu, AProtectedPageTakesNoStoreOfAKernel) {
  MemoryRig rig("gf100");
  rig.map(0x5000, kPhysical, HEDDLE_PTE_PROTECTED);
  EXPECT_EQ(rig.run(0, kStore, same(0x5000), same(1)).fault.kind, HEDDLE_FAULT_READ_ONLY);
  EXPECT_FALSE(rig.run(0, kLoad, same(0x5000)).fault);
}

TEST(L2, HoldsAStoreThatDramHasNotSeenAndShowsItToTheHost) {
  VideoMemory bytes("bytes", 16 << 20);
  struct Probe : sc_core::sc_module {
    Probe(const sc_core::sc_module_name& name, TargetSocket& to) : sc_module(name) {
      port.socket.bind(to);
    }
    MemoryPort port{"port"};
  } behind_l2("probe", bytes.from_dram);
  MemoryRig rig("gk104", {.stand_ins = {{"to_video_memory", &bytes.from_dram}}});
  rig.run(0, kStore, same(kData), same(5));
  EXPECT_EQ(*behind_l2.port.direct(kPhysical, 1), 0);
  EXPECT_EQ(rig.peek(kPhysical), 5);
  EXPECT_EQ(rig.memory.direct(kPhysical, 1), nullptr);

  for (unsigned i = 1; i <= 512; ++i) rig.start(0, kLoad, from(kData + i * 4096, 128));
  rig.settle();
  EXPECT_EQ(*behind_l2.port.direct(kPhysical, 1), 5);
}

TEST(L2, WritesNeighbouringLinesBackTogether) {
  MemoryRig rig("gf100");
  for (const unsigned line : {0, 1}) rig.run(0, kStore, from(kData + line * kLineBytes, 4));
  std::uint64_t written = 0;
  for (unsigned i = 1; written == 0 && i < 2000; ++i) {
    rig.run(0, kLoad, from(kData + i * 4096, kLineBytes));
    written = rig.take_counters().dram_write_bytes;
  }
  EXPECT_EQ(written, 2 * kLineBytes);
}

TEST(Partition, OfTeslaTakesWritesMoreSlowlyThanReads) {
  MemoryRig rig("gt200");
  constexpr unsigned kWarps = 480;
  const auto cycles = [&](const char* instruction) {
    const Cycle start = rig.now();
    for (unsigned i = 0; i < kWarps; ++i) {
      rig.start(i % 30, instruction, from(kData + i / 2 * 2048 + i % 2 * 128, 4));
    }
    rig.settle();
    return rig.now() - start;
  };
  const MemoryConfig& memory = rig.chip.memory;
  const double at_its_width = kWarps * 128.0 / memory.partitions.write_bytes_per_clock *
                              rig.chip.limits.shader_clock_mhz / memory.core_mhz;
  EXPECT_LT(cycles(kLoad), 0.7 * at_its_width);
  EXPECT_NEAR(cycles(kStore), at_its_width, 0.1 * at_its_width);
}

TEST(L2, TakesTheHostsWritesAndClears) {
  MemoryRig rig("gk104");
  rig.run(0, kStore, from(kData, 4), same(5));
  rig.poke(kPhysical, 6u);
  ASSERT_TRUE(rig.memory.clear(kPhysical + 4, 4));
  const Lanes& read = rig.run(0, kLoad, from(kData, 4)).results[0];
  EXPECT_THAT(std::span(read.lane).first(3), testing::ElementsAre(6, 0, 5));
}

TEST(VideoMemory, ClearZeroesJustItsRangeAndRefusesToPassTheEnd) {
  MemoryRig rig("g80");
  for (const unsigned at : {96, 100, 8192, 12296, 12300}) rig.poke(kPhysical + at, 7u);
  ASSERT_TRUE(rig.memory.clear(kPhysical + 100, 12200));
  for (const unsigned at : {100, 8192, 12296}) EXPECT_EQ(rig.peek(kPhysical + at), 0) << at;
  for (const unsigned at : {96, 12300}) EXPECT_EQ(rig.peek(kPhysical + at), 7) << at;
  EXPECT_FALSE(rig.memory.clear(rig.chip.memory.size_bytes() - 4, 8));
}

TEST(GlobalAccess, FaultsNameTheLowestLaneAndItsAddress) {
  MemoryRig rig("gf100");
  rig.map(0x5000, kPhysical, HEDDLE_PTE_READ_ONLY);
  const LaneFault unmapped = rig.run(0, kLoad, from(0x6000 - 20, 4)).fault;
  EXPECT_EQ(unmapped.kind, HEDDLE_FAULT_UNMAPPED);
  EXPECT_EQ(unmapped.lane, 5);
  EXPECT_EQ(unmapped.address, 0x6000);
  EXPECT_EQ(rig.run(0, kStore, same(0x5000), same(1)).fault.kind, HEDDLE_FAULT_READ_ONLY);
  EXPECT_EQ(rig.peek(kPhysical), 0);
}

TEST(GlobalAccess, SystemMemoryIsReachedOverTheLink) {
  MemoryRig rig("gk104");
  rig.map(0x5000, HEDDLE_PHYSICAL_SYSTEM | 0x1000);
  rig.run(0, kStore, from(0x5000, 8), from(10, 1));
  EXPECT_EQ(rig.peek(HEDDLE_PHYSICAL_SYSTEM | 0x1008), 11);
  const auto& load = rig.run(0, kAdd, same(0x5008), same(1), 1);
  EXPECT_EQ(load.results[0][0], 11);
  EXPECT_GT(load.cycles() * rig.chip.cycle_ps(), rig.chip.host.link_latency_ns * 1000);
}

TEST(StaleReads, FermisL1KeepsALineThatAnotherSmWroteUnlessTheLoadIsVolatile) {
  MemoryRig rig("gf100");
  rig.run(0, kLoad, same(kData));
  rig.run(1, kStore, same(kData), same(5));
  EXPECT_EQ(rig.run(0, kLoad, same(kData)).results[0][0], 0);
  EXPECT_EQ(rig.run(0, "ld.global.b32.volatile r0, [r1]", same(kData)).results[0][0], 5);
}

TEST(StaleReads, AFenceOrAnInvalidationCuresFermisL1) {
  MemoryRig rig("gf100");
  for (const unsigned sm : {0, 1}) rig.run(sm, kLoad, same(kData));
  rig.poke(kPhysical, 5u);
  rig.command(0, Command::kFence);
  EXPECT_EQ(rig.run(0, kLoad, same(kData)).results[0][0], 5);
  EXPECT_EQ(rig.run(1, kLoad, same(kData)).results[0][0], 0);
  rig.start_launch(HEDDLE_INVALIDATE_L1);
  EXPECT_EQ(rig.run(1, kLoad, same(kData)).results[0][0], 5);
}

TEST(StaleReads, KeplersL1HoldsNoGlobalData) {
  MemoryRig rig("gk104");
  rig.run(0, kLoad, same(kData));
  rig.run(1, kStore, same(kData), same(5));
  EXPECT_EQ(rig.run(0, kLoad, same(kData)).results[0][0], 5);
}

TEST(StaleReads, ATextureMissesItsOwnSmsStoreUntilInvalidated) {
  MemoryRig rig("gk104");
  bind_texture(rig);
  rig.run(0, kFetch, same(0));
  rig.run(0, kStore, same(kData), same(5));
  EXPECT_EQ(rig.run(0, kFetch, same(0)).results[0][0], 0);
  rig.start_launch(HEDDLE_INVALIDATE_TEXTURES);
  EXPECT_EQ(rig.run(0, kFetch, same(0)).results[0][0], 5);
}

TEST(StaleReads, TeslasTextureL2GivesAnotherClusterTheOldTexel) {
  MemoryRig rig("gt200");
  bind_texture(rig);
  rig.run(0, kFetch, same(0));
  rig.poke(kPhysical, 5u);
  EXPECT_EQ(rig.run(3, kFetch, same(0)).results[0][0], 0);
  rig.start_launch(HEDDLE_INVALIDATE_TEXTURES);
  EXPECT_EQ(rig.run(3, kFetch, same(0)).results[0][0], 5);
}

TEST(StaleReads, AConstantStaysUntilInvalidated) {
  MemoryRig rig("gt200");
  constexpr const char* kConstant = "ldc.b32 r0, c[2][r1]";
  rig.run(0, kConstant, same(0));
  rig.poke(kPhysical, 5u);
  EXPECT_EQ(rig.run(0, kConstant, same(0)).results[0][0], 0);
  rig.start_launch(HEDDLE_INVALIDATE_CONSTANTS);
  EXPECT_EQ(rig.run(0, kConstant, same(0)).results[0][0], 5);
}

TEST(StaleReads, CodeStaysUntilInvalidated) {
  MemoryRig rig("gf100");
  rig.fetch_code(0, kData);
  rig.poke(kPhysical, 5u);
  rig.start_launch(HEDDLE_INVALIDATE_CONSTANTS);
  EXPECT_EQ(rig.fetch_code(0, kData), 0);
  rig.start_launch(HEDDLE_INVALIDATE_CODE);
  EXPECT_EQ(rig.fetch_code(0, kData), 5);
  EXPECT_EQ(rig.fetch_code(0, 0), std::nullopt);
}

TEST(Constants, EachDistinctAddressOfAHalfWarpIsReplayedOnTesla) {
  MemoryRig rig("gt200");
  rig.run(0, "ldc.b32 r0, c[2][r1]", [](unsigned lane) { return lane % 4 * 4; });
  EXPECT_EQ(rig.take_counters().constant_replays, 2 * 3);
}

TEST(LocalMemory, StoresStayInL1UntilTheLaunchDrains) {
  MemoryRig rig("gk104");
  const std::uint64_t physical = MemoryRig::kLocal - kData + kPhysical;
  rig.run(0, "st.local.b64 [r1], r2", same(0), from(100, 10));
  EXPECT_EQ(rig.run(0, "ld.local.b32 r0, [r1]", same(4)).results[0][1], 111);
  EXPECT_EQ(rig.peek(physical + 4), 0);
  const auto& drain = rig.command(0, Command::kDrain);
  EXPECT_EQ(drain.done, kNever);
  rig.settle();
  EXPECT_NE(drain.done, kNever);
  EXPECT_EQ(rig.peek(physical + kLocalWordStride + 4), 111);
}

TEST(L1, GrowsByTheSharedMemoryThatIsGivenUp) {
  MemoryRig rig("gf100");
  rig.launch.shared_carve_bytes -= 32 << 10;
  rig.command(1, Command::kConfigure);
  for (const unsigned sm : {0, 1}) {
    for (unsigned i = 0; i < 2 * 12; ++i) rig.run(sm, kLoad, from(kData + i % 12 * 4096, 128));
    // Too small an L1 keeps a few lines by chance.
    const std::uint64_t hits = rig.take_counters().l1.hits;
    EXPECT_TRUE(sm == 0 ? hits < 2 * 32 : hits == 12 * 32) << hits;
  }
}

TEST(Fence, WaitsUntilEarlierStoresAreAcknowledged) {
  MemoryRig rig("gt200");
  const auto& store = rig.start(0, kStore, from(kData, 2048));
  const auto& fence = rig.command(0, Command::kFence);
  EXPECT_EQ(fence.done, kNever);
  rig.settle();
  EXPECT_NE(fence.done, kNever);
  EXPECT_GT(fence.done, store.done + rig.chip.memory.load_store.latency_cycles);
}

TEST(Atomics, LanesOnOneAddressTakeTurnsInGlobalAndSharedMemory) {
  MemoryRig rig("gf100");
  for (const auto& [add, base] :
       {std::pair{kAdd, kData}, {"atom.shared.add.u32 r0, [r1], r2", 0}}) {
    rig.run(0, add, from(base, 4));
    const auto& apart = rig.run(0, add, from(base, 4));
    const auto& together = rig.run(0, add, same(base), same(2));
    EXPECT_EQ(together.results[0][31], 62);
    EXPECT_GT(together.cycles(), 2 * apart.cycles());
  }
  EXPECT_EQ(rig.take_counters().shared_lock_retries, 31);
}

TEST(Atomics, TheQueueForASharedLockHoldsTheUnitBack) {
  MemoryRig rig("gk104");
  const unsigned depth = rig.chip.memory.load_store.max_requests;
  std::vector<Cycle> done;
  for (unsigned i = 0; i < 3 * depth; ++i) {
    done.push_back(rig.start(0, "atom.shared.add.u32 rz, [r1], r2", same(0)).done);
  }
  EXPECT_GE(rig.sms[0].load_store.ready_cycle(), done[depth]);
}

TEST(SharedMemoryOnG80, StrideOfTwoWordsTakesTwoPassesPerHalfWarp) {
  MemoryRig rig("g80");
  const auto& first = rig.start(0, "ld.shared.b32 r0, [r1]", from(0, 8));
  const auto& second = rig.start(0, "ld.shared.b32 r0, [r1]", from(0, 8));
  EXPECT_EQ(second.done - first.done, 4 * rig.chip.memory.shared.pass_cycles);
  EXPECT_EQ(rig.take_counters().shared_bank_conflicts, 2 * 2);
}

TEST(Counters, AStridedLoadShowsItsTransactionsAndItsOnePartition) {
  MemoryRig rig("gt200");
  rig.run(1, kLoad, from(kData, 2048));  // Walks the tables.
  rig.take_counters();
  rig.run(0, kLoad, from(kData, 2048));
  const MemoryCounters counters = rig.take_counters();
  EXPECT_EQ(counters.global_load.requests, 1);
  EXPECT_EQ(counters.global_load.transactions, 32);
  EXPECT_EQ(counters.dram_read_bytes, 32 * 32);
  EXPECT_EQ(counters.l1_tlb.misses, 1);
  EXPECT_THAT(counters.partition_bytes, testing::ElementsAre(32 * 32, 0, 0, 0, 0, 0, 0, 0));
}

TEST(Counters, ASecondSmFindsTheSectorsInL2) {
  MemoryRig rig("gk104");
  rig.run(2, kLoad, same(kData + 4096));  // Walks the tables.
  rig.take_counters();
  for (const unsigned sm : {0, 1}) rig.run(sm, kLoad, from(kData, 4));
  const MemoryCounters counters = rig.take_counters();
  EXPECT_EQ(counters.l2.misses, 4);
  EXPECT_EQ(counters.l2.hits, 4);
  EXPECT_EQ(counters.l2_tlb.hits, 2);
}

TEST(BackPressure, ACampedPartitionStallsTheCrossbarAndThenTheSms) {
  MemoryRig rig("gt200");
  for (unsigned i = 0; i < 3 * 30; ++i) rig.start(i % 30, kLoad, from(kData + (i << 16), 2048));
  EXPECT_EQ(rig.sms[0].load_store.ready_cycle(), kNever);
  rig.settle();
  EXPECT_GT(rig.take_counters().crossbar_refusals, 1000);
  EXPECT_EQ(rig.unblockings, 30);
  EXPECT_EQ(rig.checkers.open_transactions(), 0);
}

TEST(Abandon, TheCoreHearsNothingMore) {
  MemoryRig rig("gf100");
  const auto& load = rig.start(0, kLoad, from(kData, 4));
  const auto& fence = rig.command(0, Command::kFence);
  rig.command(0, Command::kAbandon);
  rig.settle();
  EXPECT_EQ(load.done, kNever);
  EXPECT_EQ(fence.done, kNever);
}

/// Reaches the crossbar with payloads that have no extension.
struct PlainClient : sc_core::sc_module, tlm::tlm_mm_interface {
  struct Channel : RequestChannel {
    using RequestChannel::RequestChannel;
    Cycle responded(Payload&, Cycle cycle) override { return cycle; }
  };

  explicit PlainClient(const sc_core::sc_module_name& name) : sc_module(name) {}
  void free(Payload*) override {}

  Timeline timeline{"timeline", 1000};
  Channel channel{"socket", timeline};
};

TEST(UsersModels, APlainPayloadCrossesUnlessItSpansTwoLines) {
  PlainClient client("client");
  MemoryRig rig("gk104", {.crossbar_client = &client.channel.socket});
  rig.poke(kPhysical, std::uint64_t{5});
  std::uint64_t value = 0;
  Payload within(&client), across(&client);
  prepare(within, tlm::TLM_READ_COMMAND, kPhysical, &value, sizeof value);
  within.acquire();
  client.channel.request(within, 0);
  rig.settle();
  EXPECT_EQ(value, 5);
  EXPECT_EQ(within.get_extension<MemoryRequest>(), nullptr);

  prepare(across, tlm::TLM_READ_COMMAND, kPhysical + kLineBytes - 4, &value, sizeof value);
  across.acquire();
  client.channel.request(across, 0);
  EXPECT_THAT([&] { rig.settle(); },
              testing::ThrowsMessage<LinkError>(testing::HasSubstr("TLM_BURST_ERROR_RESPONSE")));
}

TEST(Packets, ComeBackFromTheirPoolWithNoAutoExtensionOfTheLastUse) {
  struct Note : Extension<Note> {};
  PacketPool<LineBuffer> pool;
  Payload& first = pool.take();
  first.set_auto_extension(new Note);
  first.release();
  Payload& second = pool.take();
  ASSERT_EQ(&second, &first);
  EXPECT_EQ(second.get_extension<Note>(), nullptr);
  EXPECT_NE(second.get_extension<MemoryRequest>(), nullptr);
}

class EveryChip : public testing::TestWithParam<std::string> {};

// Each lane keeps to its own bytes, so whatever the timing it must read what it last wrote.
TEST_P(EveryChip, RandomAccessesUnderJitterReadWhatTheirThreadLastWrote) {
  constexpr unsigned kSeed = 1;
  MemoryRig rig(GetParam().c_str(), {.jitter_seed = kSeed});
  std::mt19937 random(kSeed);
  std::map<std::tuple<unsigned, unsigned, unsigned, unsigned>, std::uint8_t> written;
  std::vector<std::tuple<const MemoryRig::Access*, unsigned, unsigned, std::uint32_t>> expected;
  const char* const kSpaces[] = {"global", "local", "shared"};
  const char* const kSizes[] = {"u8", "u16", "b32", "b64", "b128"};

  for (unsigned step = 0; step < 1500; ++step) {
    const unsigned sm = random() % 4, space = random() % 3, size = random() % 5;
    const unsigned bytes = 1 << size, spread = random() % 2 * (space == 2 ? 0 : 255);
    const bool store = random() % 2 == 0;
    const LaneMask lanes = random() % 2 == 0 ? kAllLanes : random() | 1;
    Lanes addresses, values;
    for (unsigned lane = 0; lane < 32; ++lane) {
      const unsigned row = (step / 100 + (random() & spread)) % 16, byte = random() % 16 & -bytes;
      addresses[lane] = space == 1 ? row * 256 + byte : (row * 32 + lane) * 16 + byte;
      addresses[lane] += space == 0 ? kData + sm * 8192 : 0;
      values[lane] = random();
    }
    const std::string kind = std::string(kSpaces[space]) + '.' + kSizes[size];
    const std::string assembly = store ? "st." + kind + " [r1], r4" : "ld." + kind + " r4, [r1]";
    const auto& access = rig.start(
        sm, assembly.c_str(), [&](auto i) { return addresses[i]; },
        [&](auto i) { return values[i]; }, lanes);
    for (const unsigned lane : SetBits(lanes)) {
      std::uint32_t words[4] = {};
      for (unsigned i = 0; i < bytes; ++i) {
        std::uint8_t& byte = written[{sm, space, lane, addresses[lane] + i}];
        if (store) byte = access.values.c[i / 4][lane] >> i % 4 * 8;
        words[i / 4] |= byte << i % 4 * 8;
      }
      for (unsigned word = 0; !store && word * 4 < bytes; ++word) {
        expected.emplace_back(&access, word, lane, words[word]);
      }
    }
    if (random() % 16 == 0) rig.settle();
  }
  rig.settle();
  for (const auto& [access, word, lane, value] : expected) {
    ASSERT_EQ(access->results[word][lane], value) << spec::disassemble(access->instruction);
  }
  EXPECT_EQ(rig.checkers.open_transactions(), 0);
  EXPECT_GT(rig.checkers.finished_transactions(), 1500);
}

INSTANTIATE_TEST_SUITE_P(, EveryChip, testing::ValuesIn(builtin_chip_names()),
                         [](const auto& each) {
                           std::string name = each.param;
                           std::erase(name, '-');
                           return name;
                         });

}  // namespace
}  // namespace heddle::model
