#include <gmock/gmock.h>

#include <random>

#include "rtl/spec/texture_descriptor.h"
#include "testbench/tests/memory/memory_rig.h"
#include "tlm/memory/crossbar/crossbar.h"
#include "tlm/memory/partition/partition.h"

namespace heddle::model {
namespace {

constexpr std::uint32_t kData = MemoryRig::kData;
constexpr std::uint32_t kPhysical = MemoryRig::kDataPhysical;
constexpr auto same = MemoryRig::same;
constexpr auto from = MemoryRig::from;

constexpr const char* kLoad = "ld.global.b32 r0, [r1]";
constexpr const char* kStore = "st.global.b32 [r1], r2";
constexpr const char* kAdd = "atom.global.add.u32 r0, [r1], r2";
constexpr const char* kFetch = "tex.1d.x.integer r0, r1, r2, rz";

std::uint32_t word_at(const CachedWord& cached) {
  std::uint32_t word = 0;
  std::memcpy(&word, cached.bytes, sizeof word);
  return word;
}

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
  const Translation found = walk_page_tables(rig.memory, 0, kPointer + 8).value();
  EXPECT_EQ(found.physical, HEDDLE_PHYSICAL_SYSTEM | 0x3008);
  EXPECT_EQ(found.contiguous_bytes, HEDDLE_PAGE_BYTES - 8);
  EXPECT_TRUE(found.read_only);
  EXPECT_FALSE(walk_page_tables(rig.memory, 0, kPointer + HEDDLE_PAGE_BYTES));
  EXPECT_FALSE(walk_page_tables(rig.memory, 0, kPointer | 1ull << HEDDLE_VIRTUAL_ADDRESS_BITS));
}

TEST(Mmu, AStaleTranslationIsUsedAndNamedUntilItIsInvalidated) {
  MemoryRig rig("gk104");
  Mmu& mmu = rig.memory.mmu();
  std::vector<std::uint64_t> stale;
  mmu.on_stale_entry = [&](std::uint64_t address) { stale.push_back(address); };
  rig.map(0x5000, kPhysical);
  ASSERT_EQ(mmu.find(0x5000)->physical, kPhysical);

  rig.map(0x5000, kPhysical + 0x1000);
  rig.memory.select_address_space(0);
  EXPECT_EQ(mmu.find(0x5004)->physical, kPhysical);
  rig.memory.invalidate(HEDDLE_INVALIDATE_TLBS);
  EXPECT_EQ(mmu.find(0x5004)->physical, kPhysical + 0x1000);
  EXPECT_THAT(stale, testing::ElementsAre(0x5000));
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
  EXPECT_GT(load.cycles() * rig.chip.cycle_ps(), MemoryOptions{}.link_latency_ns * 1000);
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
  rig.sms[0]->fence(0, rig.now());
  EXPECT_EQ(rig.run(0, kLoad, same(kData)).results[0][0], 5);
  EXPECT_EQ(rig.run(1, kLoad, same(kData)).results[0][0], 0);
  rig.memory.invalidate(HEDDLE_INVALIDATE_L1);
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
  rig.memory.invalidate(HEDDLE_INVALIDATE_TEXTURES);
  EXPECT_EQ(rig.run(0, kFetch, same(0)).results[0][0], 5);
}

TEST(StaleReads, TeslasTextureL2GivesAnotherClusterTheOldTexel) {
  MemoryRig rig("gt200");
  bind_texture(rig);
  rig.run(0, kFetch, same(0));
  rig.poke(kPhysical, 5u);
  EXPECT_EQ(rig.run(3, kFetch, same(0)).results[0][0], 0);
  rig.memory.invalidate(HEDDLE_INVALIDATE_TEXTURES);
  EXPECT_EQ(rig.run(3, kFetch, same(0)).results[0][0], 5);
}

TEST(StaleReads, AConstantStaysUntilInvalidated) {
  MemoryRig rig("gt200");
  constexpr const char* kConstant = "ldc.b32 r0, c[2][r1]";
  rig.run(0, kConstant, same(0));
  rig.poke(kPhysical, 5u);
  EXPECT_EQ(rig.run(0, kConstant, same(0)).results[0][0], 0);
  rig.memory.invalidate(HEDDLE_INVALIDATE_CONSTANTS);
  EXPECT_EQ(word_at(rig.sms[0]->read_constant(kData, rig.now())), 5);
}

TEST(StaleReads, CodeStaysUntilInvalidated) {
  MemoryRig rig("gf100");
  SmMemory& sm = *rig.sms[0];
  sm.fetch_instruction(kData, 0);
  rig.poke(kPhysical, 5u);
  rig.memory.invalidate(HEDDLE_INVALIDATE_CONSTANTS);
  EXPECT_EQ(word_at(sm.fetch_instruction(kData, 0)), 0);
  rig.memory.invalidate(HEDDLE_INVALIDATE_CODE);
  EXPECT_EQ(word_at(sm.fetch_instruction(kData, 0)), 5);
  EXPECT_EQ(sm.fetch_instruction(0, 0).bytes, nullptr);
}

TEST(Constants, EachDistinctAddressOfAHalfWarpIsReplayedOnTesla) {
  MemoryRig rig("gt200");
  rig.run(0, "ldc.b32 r0, c[2][r1]", [](unsigned lane) { return lane % 4 * 4; });
  EXPECT_EQ(rig.memory.take_counters().constant_replays, 2 * 3);
}

TEST(LocalMemory, StoresStayInL1UntilTheLaunchDrains) {
  MemoryRig rig("gk104");
  const std::uint64_t physical = MemoryRig::kLocal - kData + kPhysical;
  rig.run(0, "st.local.b64 [r1], r2", same(0), from(100, 10));
  EXPECT_EQ(rig.run(0, "ld.local.b32 r0, [r1]", same(4)).results[0][1], 111);
  EXPECT_EQ(rig.peek(physical + 4), 0);
  bool drained = false;
  rig.memory.drain([&] { drained = rig.peek(physical + kLocalWordStride + 4) == 111; });
  rig.settle();
  EXPECT_TRUE(drained);
}

TEST(L1, GrowsByTheSharedMemoryThatIsGivenUp) {
  MemoryRig rig("gf100");
  rig.sms[1]->configure(32 << 10, false, 0);
  for (const unsigned sm : {0, 1}) {
    for (unsigned i = 0; i < 2 * 12; ++i) rig.run(sm, kLoad, from(kData + i % 12 * 4096, 128));
    EXPECT_EQ(rig.memory.take_counters().l1.hits, sm == 0 ? 0 : 12 * 32);
  }
}

TEST(Fence, WaitsUntilEarlierStoresAreAcknowledged) {
  MemoryRig rig("gt200");
  const auto& store = rig.start(0, kStore, from(kData, 2048));
  rig.sms[0]->fence(7, 0);
  EXPECT_THAT(rig.fenced_at, testing::IsEmpty());
  rig.settle();
  EXPECT_GT(rig.fenced_at.at(7), store.done + rig.chip.memory.load_store.latency_cycles);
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
  EXPECT_EQ(rig.memory.take_counters().shared_lock_retries, 31);
}

TEST(SharedMemoryOnG80, StrideOfTwoWordsTakesTwoPassesPerHalfWarp) {
  MemoryRig rig("g80");
  const auto& first = rig.start(0, "ld.shared.b32 r0, [r1]", from(0, 8));
  const auto& second = rig.start(0, "ld.shared.b32 r0, [r1]", from(0, 8));
  EXPECT_EQ(second.done - first.done, 4 * rig.chip.memory.shared.pass_cycles);
  EXPECT_EQ(rig.memory.take_counters().shared_bank_conflicts, 2 * 2);
}

TEST(Counters, AStridedLoadShowsItsTransactionsAndItsOnePartition) {
  MemoryRig rig("gt200");
  rig.run(0, kLoad, from(kData, 2048));
  const MemoryCounters counters = rig.memory.take_counters();
  EXPECT_EQ(counters.global_load.requests, 1);
  EXPECT_EQ(counters.global_load.transactions, 32);
  EXPECT_EQ(counters.dram_read_bytes, 32 * 32);
  EXPECT_EQ(counters.l1_tlb.misses, 1);
  EXPECT_THAT(counters.partition_bytes, testing::ElementsAre(32 * 32, 0, 0, 0, 0, 0, 0, 0));
}

TEST(Counters, ASecondSmFindsTheSectorsInL2) {
  MemoryRig rig("gk104");
  for (const unsigned sm : {0, 1}) rig.run(sm, kLoad, from(kData, 4));
  const MemoryCounters counters = rig.memory.take_counters();
  EXPECT_EQ(counters.l2.misses, 4);
  EXPECT_EQ(counters.l2.hits, 4);
  EXPECT_EQ(counters.l2_tlb.hits, 1);
}

TEST(BackPressure, ACampedPartitionStallsTheCrossbarAndThenTheSms) {
  MemoryRig rig("gt200");
  for (unsigned i = 0; i < 3 * 30; ++i) rig.start(i % 30, kLoad, from(kData + (i << 16), 2048));
  EXPECT_EQ(rig.sms[0]->ready_cycle(MemoryUnit::kLoadStore), kNever);
  rig.settle();
  EXPECT_GT(rig.memory.take_counters().crossbar_refusals, 1000);
  EXPECT_EQ(rig.unblockings, 30);
  EXPECT_EQ(rig.checkers.open_transactions(), 0);
}

TEST(Abandon, TheSinkHearsNothingMore) {
  MemoryRig rig("gf100");
  const auto& load = rig.start(0, kLoad, from(kData, 4));
  rig.sms[0]->fence(0, 0);
  rig.sms[0]->abandon();
  rig.settle();
  EXPECT_EQ(load.done, kNever);
  EXPECT_THAT(rig.fenced_at, testing::IsEmpty());
}

/// A user's model that answers every read at once, with bytes of one value.
struct ConstantMemory : sc_core::sc_module, BlockingTarget {
  TargetSocket socket{"socket"};
  explicit ConstantMemory(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.bind(*this);
  }
  void b_transport(tlm::tlm_generic_payload& access, sc_core::sc_time& delay) override {
    std::memset(access.get_data_ptr(), 0x11, access.get_data_length());
    access.set_response_status(tlm::TLM_OK_RESPONSE);
    delay += sc_core::sc_time(5, sc_core::SC_US);
  }
};

TEST(UsersModels, OneStandsInForAPartition) {
  ConstantMemory own("own");
  MemoryRig rig("gt200", {.stand_ins = {{"to_partition1", &own.socket}}});
  const auto& load = rig.run(0, kLoad, from(kData, 256));
  EXPECT_EQ(load.results[0][0], 0);
  EXPECT_EQ(load.results[0][1], 0x11111111);
  EXPECT_GT(load.cycles() * rig.chip.cycle_ps(), 5'000'000);
}

TEST(UsersModels, OneStandsInForVideoMemory) {
  VideoMemory own("own", 16 << 20);
  MemoryRig rig("gf100", {.stand_ins = {{"to_video_memory", &own.from_memory_system}}});
  rig.run(0, kStore, same(kData), same(5));
  EXPECT_EQ(rig.peek(kPhysical), 5);
  EXPECT_TRUE(rig.memory.clear(kPhysical, 5000));
  EXPECT_EQ(rig.peek(kPhysical), 0);
  EXPECT_FALSE(rig.memory.clear(16 << 20, 4));
}

TEST(UsersModels, AnEngineReachesBothMemoriesByDmiAndByTransport) {
  struct Engine : sc_core::sc_module {
    explicit Engine(const sc_core::sc_module_name& name) : sc_module(name) {}
    MemoryPort port{"port"};
  } engine("engine");
  MemoryRig rig("gf100", {.elaborate = [&](MemoryRig& own) {
                  own.checkers.binder()(engine.port.socket, own.memory.from_engines);
                }});
  rig.run(0, kStore, same(kData), same(5));
  EXPECT_EQ(*engine.port.direct(kPhysical, 4), 5);

  std::uint32_t word = 7;
  Payload write;
  sc_core::sc_time delay;
  prepare(write, tlm::TLM_WRITE_COMMAND, HEDDLE_PHYSICAL_SYSTEM | 0x1000, &word, sizeof word);
  engine.port.socket->b_transport(write, delay);
  EXPECT_EQ(*engine.port.direct(HEDDLE_PHYSICAL_SYSTEM | 0x1000, 4), 7);
  EXPECT_FALSE(engine.port.read(rig.chip.memory.size_bytes(), &word, sizeof word));
}

/// A crossbar and a partition, driven by a user's initiator whose payloads have no extension.
struct PlainClient : sc_core::sc_module, tlm::tlm_mm_interface {
  struct Channel : RequestChannel {
    using RequestChannel::RequestChannel;
    Cycle responded(Payload&, Cycle cycle) override { return cycle; }
  };

  PlainClient(const sc_core::sc_module_name& name, MemoryRig& rig, const MemoryConfig& config)
      : sc_module(name),
        context(config, {.cycle_ps = rig.chip.cycle_ps(), .jitter_seed = {}}, rig.memory,
                rig.memory.mmu()) {
    rig.checkers.binder()(channel.socket, crossbar.from_client(0));
    rig.checkers.binder()(crossbar.to_partition(0), partition.from_crossbar);
  }
  void free(Payload*) override {}

  MemoryContext context;
  Throttle link;
  Channel channel{"socket", context.timeline};
  Crossbar crossbar{"crossbar", context, {0}};
  Partition partition{"partition", context, 0, link};
};

TEST(UsersModels, APlainPayloadCrossesUnlessItSpansTwoLines) {
  std::optional<PlainClient> client;
  MemoryRig rig("gk104", {.elaborate = [&](MemoryRig& own) {
                  MemoryConfig config = own.chip.memory;
                  config.partitions.count = 1;
                  client.emplace("client", own, config);
                }});
  rig.poke(kPhysical, std::uint64_t{5});
  std::uint64_t value = 0;
  Payload within(&*client), across(&*client);
  prepare(within, tlm::TLM_READ_COMMAND, kPhysical, &value, sizeof value);
  prepare(across, tlm::TLM_READ_COMMAND, kPhysical + kLineBytes - 4, &value, sizeof value);
  for (Payload* payload : {&within, &across}) {
    payload->acquire();
    client->channel.request(*payload, rig.now());
  }
  rig.settle();
  EXPECT_EQ(value, 5);
  EXPECT_EQ(within.get_extension<MemoryRequest>(), nullptr);
  EXPECT_EQ(across.get_response_status(), tlm::TLM_BURST_ERROR_RESPONSE);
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
        if (store) byte = access.c_values[i / 4][lane] >> i % 4 * 8;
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
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace heddle::model
