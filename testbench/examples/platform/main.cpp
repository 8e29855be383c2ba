// Puts a GT200 in front of a memory model of our own, boots it, and runs a kernel on the RTL.
#include <fmt/core.h>

#include <array>
#include <span>
#include <string_view>

#include "firmware/driver/module.h"
#include "paged_memory.h"
#include "tlm/gpu.h"
#include "tlm/platform/firmware_image.h"
#include "tlm/platform/platform.h"

namespace {

constexpr std::uint32_t kThreads = 64;
constexpr const char* kSquares = R"(
.version 9.0
.target sm_75
.address_size 64
.entry squares(.param .u64 out) {
  .reg .b32 thread, square;
  .reg .b64 address;
  mov.u32 thread, %tid.x;
  mul.lo.u32 square, thread, thread;
  ld.param.u64 address, [out];
  mad.wide.u32 address, thread, 4, address;
  st.global.u32 [address], square;
})";

}  // namespace

int sc_main(int, char*[]) {
  using namespace heddle;

  PagedMemory memory("memory");
  const auto bind = [&](model::InitiatorSocket& from, model::TargetSocket& to) {
    if (std::string_view(from.basename()) == "to_video_memory") {
      from.bind(memory.from_gpu);
    } else {
      from.bind(to);
    }
  };
  model::Gpu gpu("gpu", model::load_chip("gt200"), {}, platform::default_host_options(), bind);

  // The PCI host. Yours may bind the sockets of gpu.host() instead.
  platform::Platform host(gpu.host(), {[&] { gpu.rethrow_failure(); }, ""});
  driver::Device device(host);
  driver::Context context(device);
  driver::Module module(context, {"squares.ptx", kSquares});

  std::array<std::uint32_t, kThreads> squares{};
  const driver::Address out = device.allocate(driver::Memory::kVideo, sizeof squares);
  module.find_kernel("squares")->launch({.block = {kThreads, 1, 1}},
                                        std::as_bytes(std::span(&out, 1)));
  device.copy({}, {reinterpret_cast<std::uint64_t>(squares.data())}, {out}, {sizeof squares});
  context.finish();
  if (device.failure()) {
    fmt::print(stderr, "{}\n", device.failure()->message);
    return 1;
  }

  fmt::print("{} squared is {}\n", kThreads - 1, squares.back());
  fmt::print("by {} our memory had read {} bytes and written {}\n",
             sc_core::sc_time_stamp().to_string(), memory.bytes_read, memory.bytes_written);
  return 0;
}
