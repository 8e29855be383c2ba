// Many warps stream through one level of memory.
#include <fmt/format.h>

#include "testbench/bench/benchmark.h"
#include "testbench/bench/ring.h"

namespace heddle::bench {
namespace {

constexpr unsigned kThreads = 256;
constexpr unsigned kGlobalAtomicsCapability = 11;

/// `words` of %r`first` onwards, as a type and an operand.
std::pair<std::string, std::string> registers(unsigned words, unsigned first) {
  if (words == 1) return {"u32", fmt::format("%r{}", first)};
  std::string list;
  for (unsigned i = 0; i < words; ++i) list += fmt::format("{}%r{}", i == 0 ? "" : ", ", first + i);
  return {fmt::format("v{}.u32", words), '{' + list + '}'};
}

std::string add_up(unsigned words, unsigned first) {
  std::string ptx;
  for (unsigned i = 0; i < words; ++i) {
    ptx += fmt::format("add.u32 %{0}, %{0}, %r{1};", i % 2 == 0 ? 'a' : 'b', first + i);
  }
  return ptx;
}

/// Of a full block, in each cycle.
double accesses(Stopwatch& stopwatch, const Loop& loop, unsigned per_step,
                driver::Address data = 0) {
  const unsigned threads = stopwatch.chip().limits.threads_per_block;
  return threads * per_step /
         stopwatch.cycles_per_step(loop, {.threads = threads, .trips = 16, .data = data});
}

double shared_rate(Stopwatch& stopwatch, unsigned words) {
  const auto [type, values] = registers(words, 0);
  return accesses(
      stopwatch,
      {fmt::format("ld.volatile.shared.{} {}, [%r8];", type, values), 64,
       fmt::format("mov.u32 %r8, words; and.b32 %r0, %thread, 31; mad.lo.u32 %r8, %r0, {}, %r8;",
                   4 * words),
       ".shared .align 16 .u32 words[128];"},
      1);
}

/// 64 loads from `address` onwards, with an add for each word.
std::string loads_and_adds(const std::string& load, const std::string& address, unsigned words,
                           unsigned stride_bytes) {
  const auto [type, values] = registers(words, 0);
  std::string ptx;
  for (unsigned i = 0; i < 64; ++i) {
    ptx += fmt::format("{}.{} {}, [{}+{}];", load, type, values, address, i * stride_bytes) +
           add_up(words, 0);
  }
  return ptx;
}

double constant_rate(Stopwatch& stopwatch, unsigned words) {
  return accesses(stopwatch,
                  {"xor.b32 %r8, %r8, 16;" + loads_and_adds("ld.const", "%r8", words, 4 * words), 2,
                   "mov.u32 %r8, table;", ".const .align 16 .u32 table[1024];"},
                  64);
}

double l1_rate(Stopwatch& stopwatch) {
  const driver::Buffer buffer = stopwatch.allocate(16 << 10);
  return accesses(stopwatch,
                  {"xor.b64 %q0, %q0, 4;" + loads_and_adds("ld.global.ca", "%q0", 1, 128), 1,
                   "and.b32 %r0, %thread, 31; mad.wide.u32 %q0, %r0, 4, %data;"},
                  64, buffer.address());
}

struct Stream {
  unsigned footprint_bytes;  ///< a power of two
  unsigned words = 1;        ///< in each access
  bool copies = false;
  const char* load = "ld.global";
};

/// Read and written by the whole chip in each cycle. An untimed launch comes first, to settle L2.
double bytes_per_cycle(Stopwatch& stopwatch, const Stream& stream) {
  constexpr unsigned kBytesInAll = 8 * kMb;
  const spec::Limits& limits = stopwatch.chip().limits;
  const unsigned loads = 8 / stream.words;
  const unsigned row_bytes = kThreads * 4 * stream.words;
  const unsigned blocks = limits.sms * std::max(1U, limits.warps_per_sm * 32 / kThreads / 2);
  const unsigned step_bytes = blocks * loads * row_bytes;
  // Blocks read side by side, but each keeps to rows of its own where the stream wraps round.
  const bool wraps = stream.footprint_bytes < kBytesInAll;
  const unsigned block_bytes = wraps ? loads * row_bytes : row_bytes;
  const unsigned load_bytes = wraps ? row_bytes : blocks * row_bytes;

  Loop loop;
  loop.setup = fmt::format(
      "mov.u32 %r0, %ctaid.x; mov.u32 %r1, %tid.x; mul.lo.u32 %r1, %r1, {};"
      "mad.lo.u32 %r8, %r0, {}, %r1;",
      4 * stream.words, block_bytes);
  loop.step = fmt::format(
      "and.b32 %r8, %r8, {}; cvt.u64.u32 %q0, %r8; add.u64 %q0, %q0, %data;"
      "add.u32 %r8, %r8, {}; add.u64 %q1, %q0, {};",
      stream.footprint_bytes - 1, step_bytes, stream.footprint_bytes);
  std::string uses;
  for (unsigned i = 0; i < loads; ++i) {
    const auto [type, values] = registers(stream.words, i * stream.words);
    loop.step += fmt::format("{}.{} {}, [%q0+{}];", stream.load, type, values, i * load_bytes);
    uses += stream.copies ? fmt::format("st.global.{} [%q1+{}], {};", type, i * load_bytes, values)
                          : add_up(stream.words, i * stream.words);
  }
  loop.step += uses;

  const driver::Buffer buffer = stopwatch.allocate(2 * stream.footprint_bytes);
  const Launch launch{kThreads, blocks, 0, std::max(1U, kBytesInAll / step_bytes),
                      buffer.address()};
  stopwatch.cycles_per_step(loop, launch);
  return step_bytes * (stream.copies ? 2 : 1) / stopwatch.cycles_per_step(loop, launch);
}

double percent_of_pins(Stopwatch& stopwatch, const Stream& stream) {
  const model::Chip& chip = stopwatch.chip();
  return 100 * bytes_per_cycle(stopwatch, stream) * 1e6 * chip.limits.shader_clock_mhz /
         chip.memory.pin_bytes_per_second();
}

double cycles_per_core_clock(const model::Chip& chip) {
  return 1.0 * chip.limits.shader_clock_mhz / chip.memory.core_mhz;
}

/// By the whole chip in each core clock.
double atomic_rate(Stopwatch& stopwatch, unsigned stride_bytes) {
  const unsigned blocks = stopwatch.chip().limits.sms * 2;
  const driver::Buffer buffer = stopwatch.allocate(blocks * kThreads * 4);
  Loop loop{.unroll = 1,
            .setup = fmt::format("mad.wide.u32 %q0, %thread, {}, %data;", stride_bytes)};
  constexpr unsigned kEach = 128;
  for (unsigned i = 0; i < kEach; ++i) loop.step += "red.global.add.u32 [%q0], %a;";
  loop.step += "membar.gl;";
  return kEach * blocks * kThreads * cycles_per_core_clock(stopwatch.chip()) /
         stopwatch.cycles_per_step(loop, {kThreads, blocks, 0, 2, buffer.address()});
}

}  // namespace

void add_bandwidth_benchmarks(const model::Chip& chip, Benchmarks& list) {
  constexpr const char* kAccesses = "accesses/cycle/SM";
  for (const unsigned words : {1, 2, 4}) {
    list.push_back({fmt::format("shared {}-bit throughput", 32 * words), kAccesses,
                    [=](Stopwatch& stopwatch) { return shared_rate(stopwatch, words); }});
  }
  for (const unsigned words : {1, 2, 4}) {
    list.push_back({fmt::format("constant {}-bit throughput", 32 * words), kAccesses,
                    [=](Stopwatch& stopwatch) { return constant_rate(stopwatch, words); }});
  }
  if (chip.memory.l1.holds_global) list.push_back({"L1 hit throughput", kAccesses, l1_rate});
  if (chip.memory.l2.size_bytes != 0) {
    const Stream stream{std::bit_floor(chip.memory.l2.size_bytes / 2), 1, false, "ld.global.cg"};
    list.push_back({"L2 read bandwidth", "bytes/core clock", [=](Stopwatch& stopwatch) {
                      return bytes_per_cycle(stopwatch, stream) *
                             cycles_per_core_clock(stopwatch.chip());
                    }});
  }
  using Named = std::pair<const char*, Stream>;
  for (const Named& each :
       {Named{"DRAM read bandwidth", {8 * kMb}}, Named{"DRAM float4 read bandwidth", {8 * kMb, 4}},
        Named{"DRAM copy bandwidth", {8 * kMb, 1, true}}}) {
    list.push_back({each.first, "% of pins",
                    [=](Stopwatch& stopwatch) { return percent_of_pins(stopwatch, each.second); }});
  }
  if (chip.limits.capability < kGlobalAtomicsCapability) return;
  list.push_back({"global atomics on one address", "ops/core clock",
                  [](Stopwatch& stopwatch) { return atomic_rate(stopwatch, 0); }});
  list.push_back({"global atomics on distinct addresses", "ops/core clock",
                  [](Stopwatch& stopwatch) { return atomic_rate(stopwatch, 4); }});
}

}  // namespace heddle::bench
