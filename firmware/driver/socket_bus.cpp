#include <new>

#include "firmware/driver/client.h"
#include "firmware/driver/port.h"

namespace heddle::driver {
namespace {

class SocketBus final : public Bus {
 public:
  SocketBus() {
    if (!client_) throw std::bad_alloc();
    check();
  }

  void read(heddle_space space, std::uint64_t offset, std::span<std::byte> bytes) override {
    heddle_read(client_.get(), space, offset, bytes.data(), bytes.size());
    check();
  }

  void write(heddle_space space, std::uint64_t offset, std::span<const std::byte> bytes) override {
    heddle_write(client_.get(), space, offset, bytes.data(), bytes.size());
  }

  void flush() override { heddle_flush(client_.get()); }

  std::uint64_t grant(std::span<std::byte> pages, bool keep) override {
    return heddle_grant(client_.get(), pages.data(), pages.size(), keep);
  }

  void revoke(std::uint64_t bus_address, std::span<std::byte>, bool) override {
    heddle_revoke(client_.get(), bus_address);
  }

  void work(bool launch, std::uint32_t copied_bytes) override {
    heddle_work(client_.get(), launch, copied_bytes);
    check();
  }

  heddle_wake wait_for_interrupt(std::uint64_t timeout_ns) override {
    const heddle_wake wake = heddle_wait(client_.get(), timeout_ns);
    check();
    return wake;
  }

  std::int64_t ask(const heddle_resource_request& request) {
    const std::int64_t answer = heddle_ask_resource(client_.get(), &request);
    if (request.kind != HEDDLE_RESOURCE_CLOSE_SPACE) check();  // Destructors close it.
    return answer;
  }

 private:
  void check() const {
    if (const char* error = heddle_error(client_.get())) throw DeviceLost(error);
  }

  std::unique_ptr<heddle_client, void (*)(heddle_client*)> client_{heddle_join(nullptr),
                                                                   heddle_disconnect};
};

}  // namespace

std::unique_ptr<Port> make_socket_port() {
  const auto bus = std::make_shared<SocketBus>();
  return make_bus_port(bus, [bus](const auto& request) { return bus->ask(request); });
}

}  // namespace heddle::driver
