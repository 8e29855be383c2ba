// Greets a session over a socket pair, and sends it the input. The chip is reset between inputs.
#include <sys/socket.h>

#include <algorithm>
#include <cstdlib>

#include "testbench/platform/session.h"
#include "tlm/gpu.h"
#include "tlm/platform/firmware_image.h"

namespace {

using namespace heddle;

constexpr unsigned kMaxWaitSteps = 4;

platform::Platform& shared_platform() {
  // Never destroyed: SystemC elaborates once, and does not expect its modules to go.
  static auto* const gpu =
      new model::Gpu("gpu", model::load_chip("gk104"), {.mode = model::Mode::kFast},
                     platform::default_host_options());
  static auto* const host = new platform::Platform(gpu->host(), {});
  return *host;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, std::size_t size) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) != 0) std::abort();
  const platform::Descriptor client(ends[0]);
  platform::SharedChip chip(shared_platform());
  platform::Session session(chip, platform::Descriptor(ends[1]));

  const std::uint16_t greeting = size % 2 == 0 ? HEDDLE_MESSAGE_HELLO : HEDDLE_MESSAGE_JOIN;
  const heddle_message hello{greeting, 0, 0, HEDDLE_PROTOCOL_MAGIC, HEDDLE_PROTOCOL_VERSION};
  platform::send_at_once(client, std::as_bytes(std::span(&hello, 1)));
  platform::send_at_once(client, {data, size});
  session.receive();
  for (unsigned step = 0; step < kMaxWaitSteps && session.open() && session.wait_left_ns();
       ++step) {
    const std::uint64_t part_ns = std::min(*session.wait_left_ns(), platform::Platform::kStepNs);
    session.note_wait(part_ns, chip.platform.wait_for_interrupt(part_ns));
  }
  return 0;
}

// SystemC's library refers to this, though libFuzzer brings the main program.
extern "C" [[gnu::visibility("default")]] int sc_main(int, char*[]) { return 0; }
