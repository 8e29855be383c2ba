// Copies and launches, timed by the chip's timestamps as CUDA events are.
#include <vector>

#include "firmware/driver/module.h"
#include "testbench/bench/benchmark.h"

namespace heddle::bench {
namespace {

using driver::Buffer;
using driver::Memory;

constexpr std::uint64_t kCopyBytes = 16 << 20;

constexpr const char* kSpin = R"(
.entry spin(.param .u32 cycles) {
  .reg .u32 %start, %now, %cycles;
  .reg .pred %more;
  ld.param.u32 %cycles, [cycles];
  mov.u32 %start, %clock;
again:
  mov.u32 %now, %clock;
  sub.u32 %now, %now, %start;
  setp.lt.u32 %more, %now, %cycles;
  @%more bra again;
  ret;
}
)";

/// The second time that `work` is given to the first queue.
double nanoseconds(driver::Device& device, const std::function<void()>& work) {
  work();
  device.wait_idle();
  const driver::Timestamp start = device.timestamp({});
  work();
  const driver::Timestamp end = device.timestamp({});
  device.wait_idle();
  return static_cast<double>(*end.time_ns - *start.time_ns);
}

void spin(driver::Module& module, std::uint32_t cycles) {
  module.find_kernel("spin")->launch({}, std::as_bytes(std::span(&cycles, 1)));
}

double gigabytes_per_second(Stopwatch& stopwatch, Memory to, Memory from) {
  driver::Device& device = stopwatch.device();
  const Buffer target(device, to, kCopyBytes), source(device, from, kCopyBytes);
  return kCopyBytes / nanoseconds(device, [&] {
           device.copy({}, {target.address()}, {source.address()}, {kCopyBytes});
         });
}

/// How much of a copy in another stream a longer kernel hides.
double percent_overlapped(Stopwatch& stopwatch) {
  constexpr std::uint64_t kBytes = 1 << 20;
  driver::Device& device = stopwatch.device();
  driver::Module module(stopwatch.context(), {"spin.ptx", stopwatch.ptx_header() + kSpin});
  const Buffer video(device, Memory::kVideo, kBytes), host(device, Memory::kPinned, kBytes);
  const driver::Queue other = device.create_queue();
  const auto run = [&](bool copies, bool spins) {
    return nanoseconds(device, [&] {
      if (copies) device.copy(other, {video.address()}, {host.address()}, {kBytes});
      if (spins) spin(module, 1'000'000);
      device.order_after({}, device.fence(other));
    });
  };
  const double copy = run(true, false), kernel = run(false, true), both = run(true, true);
  device.destroy_queue(other);
  return 100 * (copy + kernel - both) / copy;
}

}  // namespace

void add_host_benchmarks(Benchmarks& list) {
  list.push_back(
      {"kernel launch latency", "us", [](Stopwatch& stopwatch) {
         driver::Module module(stopwatch.context(), {"spin.ptx", stopwatch.ptx_header() + kSpin});
         return nanoseconds(stopwatch.device(), [&] { spin(module, 0); }) / 1000;
       }});
  list.push_back({"device to device copy", "% of pins", [](Stopwatch& stopwatch) {
                    return 100 * 2e9 *
                           gigabytes_per_second(stopwatch, Memory::kVideo, Memory::kVideo) /
                           stopwatch.chip().memory.pin_bytes_per_second();
                  }});
  list.push_back({"pinned host to device", "GB/s", [](Stopwatch& stopwatch) {
                    return gigabytes_per_second(stopwatch, Memory::kVideo, Memory::kPinned);
                  }});
  list.push_back({"pinned device to host", "GB/s", [](Stopwatch& stopwatch) {
                    return gigabytes_per_second(stopwatch, Memory::kPinned, Memory::kVideo);
                  }});
  list.push_back({"copy hidden by a kernel", "%", percent_overlapped});
}

}  // namespace heddle::bench
