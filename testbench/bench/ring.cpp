#include "testbench/bench/ring.h"

#include <fmt/format.h>

#include <algorithm>

#include "rtl/spec/texture_descriptor.h"

namespace heddle::bench {
namespace {

constexpr unsigned kUnroll = 64;
constexpr unsigned kLeastTrips = 4;

/// No compiler puts code at chosen addresses, so this kernel is in native assembly. Its links
/// count the steps down in r0.
constexpr const char* kJumpsKernel = R"(.kernel timed
.param u64 records
.param u64 data
.param u32 warm_trips
.param u32 trips
        mov r0, c[0][0x50]
        mov r1, c[0][0x54]
pass:   s2r.clock r2
        bra link0, none
passed: s2r.clock r3
        isetp.ne p0, r1, 0, pt
        mov r0, r1
        mov r1, 0
        @p0 bra pass, none
        mov r4, c[0][0x40]
        mov r5, c[0][0x44]
        st.global.b64.a64 [r4], r2
        exit
)";
constexpr unsigned kJumpsKernelWords = 13;
constexpr const char* kLink = R"(link{}: iadd r0, pt, r0, -1, pt
        isetp.ne p0, r0, 0, pt
        @p0 bra link{}, none
        bra passed, none
)";
constexpr unsigned kLinkWords = 4;

unsigned after(const Ring& ring, std::size_t link) { return ring[(link + 1) % ring.size()]; }

Launch launch_for(const Ring& ring, Start start) {
  const unsigned trips = (ring.size() + kUnroll - 1) / kUnroll;
  if (start == Start::kCold) return {.warm_trips = 0, .trips = trips};
  return {.warm_trips = trips + 1, .trips = std::max(trips, kLeastTrips)};
}

double chase_code(Stopwatch& stopwatch, const Ring& ring) {
  constexpr unsigned kFirstLinkWord = 32, kLeastSteps = 512;
  std::string text = kJumpsKernel;
  unsigned words = kJumpsKernelWords;
  for (std::size_t link = 0; link < ring.size(); ++link, words += kLinkWords) {
    for (; words < kFirstLinkWord + ring[link] / 8; ++words) text += "nop\n";
    text += fmt::format(kLink, link, (link + 1) % ring.size());
  }
  const unsigned lap = ring.size();
  return stopwatch.cycles_per_trip({"bench.hasm", text},
                                   {.warm_trips = lap, .trips = (kLeastSteps / lap + 1) * lap});
}

double chase_constants(Stopwatch& stopwatch, const Ring& ring, Launch launch) {
  std::vector<std::uint32_t> table(ring.back() / 4 + 1);
  for (std::size_t link = 0; link < ring.size(); ++link) table[ring[link] / 4] = after(ring, link);
  launch.constants = table;
  // The table is the module's only constant, so its offsets are addresses.
  return stopwatch.cycles_per_step({"ld.const.u32 %a, [%a];", kUnroll, "mov.u32 %a, table;",
                                    fmt::format(".const .u32 table[{}];", table.size())},
                                   launch);
}

/// One copy for each run of links that lie evenly.
void upload(Stopwatch& stopwatch, const Ring& ring, driver::Address base, bool by_pointer) {
  std::vector<std::uint64_t> links(ring.size());
  for (std::size_t link = 0; link < ring.size(); ++link) {
    links[link] = by_pointer ? base + after(ring, link) : after(ring, link) / 4;
  }
  for (std::size_t first = 0, end = 1; first < ring.size(); first = end++) {
    const unsigned stride = end < ring.size() ? ring[end] - ring[first] : 0;
    while (end < ring.size() && ring[end] - ring[end - 1] == stride) ++end;
    stopwatch.device().copy({}, {base + ring[first], stride},
                            {reinterpret_cast<std::uintptr_t>(&links[first]), sizeof links[0]},
                            {sizeof links[0], end - first});
  }
}

}  // namespace

Ring evenly(unsigned size_bytes, unsigned stride_bytes) {
  Ring ring;
  for (unsigned offset = 0; offset < size_bytes; offset += stride_bytes) ring.push_back(offset);
  return ring;
}

double chase(Stopwatch& stopwatch, Path path, const Ring& ring, Start start) {
  Launch launch = launch_for(ring, start);
  if (path == Path::kCode) return chase_code(stopwatch, ring);
  if (path == Path::kConstant) return chase_constants(stopwatch, ring, launch);
  const unsigned size_bytes = ring.back() + sizeof(std::uint64_t);
  const driver::Buffer buffer = stopwatch.allocate(size_bytes);
  const bool by_pointer = path != Path::kTexture && !has_l2(stopwatch.chip());
  upload(stopwatch, ring, buffer.address(), by_pointer);

  Loop loop{.unroll = kUnroll, .setup = "mov.u32 %a, 0;"};
  if (path == Path::kTexture) {
    constexpr unsigned kHandle = 1;
    const spec::TextureDescriptor texture{.base = buffer.address(), .width = size_bytes / 4};
    stopwatch.context().write(stopwatch.context().texture_table() + kHandle * sizeof texture,
                              std::as_bytes(std::span(&texture, 1)));
    loop.setup += fmt::format("mov.u64 %q0, {};", kHandle);
    loop.step = "tex.1d.v4.u32.s32 {%a, %r1, %r2, %r3}, [%q0, {%a}];";
  } else if (by_pointer) {
    loop = {"ld.global.u64 %a, [%a];", kUnroll, "mov.u64 %a, %data;", "", "u64"};
  } else {
    loop.step =
        fmt::format("mul.wide.u32 %q0, %a, 4; add.u64 %q0, %data, %q0; ld.global.{}.u32 %a, [%q0];",
                    path == Path::kGlobal ? "ca" : "cg");
  }
  launch.data = buffer.address();
  return stopwatch.cycles_per_step(loop, launch);
}

}  // namespace heddle::bench
