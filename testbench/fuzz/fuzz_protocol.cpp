// Greets a session over a socket pair, and sends it the input. The chip is reset between inputs.
#include <sys/socket.h>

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
  platform::Session* owner = nullptr;
  platform::Session session(shared_platform(), platform::Descriptor(ends[1]), owner);

  const heddle_message hello{HEDDLE_MESSAGE_HELLO, 0, 0, HEDDLE_PROTOCOL_MAGIC,
                             HEDDLE_PROTOCOL_VERSION};
  platform::send_at_once(client, std::as_bytes(std::span(&hello, 1)));
  platform::send_at_once(client, {data, size});
  session.receive();
  for (unsigned step = 0; step < kMaxWaitSteps && session.open() && session.waiting(); ++step) {
    session.go_on_waiting();
  }
  return 0;
}

// SystemC's library refers to this, though libFuzzer brings the main program.
extern "C" [[gnu::visibility("default")]] int sc_main(int, char*[]) { return 0; }
