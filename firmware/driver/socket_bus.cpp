#include <sys/mman.h>

#include <new>

#include "firmware/driver/client.h"
#include "firmware/driver/port.h"
#include "rtl/spec/page_table.h"

namespace heddle::driver {
namespace {

/// Pages that are replaced by a copy must not change meanwhile, and they may be a caller's stack.
template <class Action>
[[gnu::noinline, gnu::no_sanitize_address]] void below_callers_stack_page(Action action) {
  char gap[HEDDLE_PAGE_BYTES];
  action();
  asm volatile("" : : "r"(gap) : "memory");  // Or the compiler would shrink it, or drop it early.
}

[[gnu::noinline, gnu::no_sanitize_address]] void make_private(std::span<std::byte> pages) {
  void* copy =
      mmap(nullptr, pages.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED) throw std::bad_alloc();
  // Not through memcpy: in a program built with ASan, the pages hold red zones too.
  const auto* from = reinterpret_cast<const volatile std::uint64_t*>(pages.data());
  auto* to = static_cast<std::uint64_t*>(copy);
  for (std::size_t i = 0; i < pages.size() / sizeof *to; ++i) to[i] = from[i];
  mremap(copy, pages.size(), pages.size(), MREMAP_MAYMOVE | MREMAP_FIXED, pages.data());
}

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
    std::uint64_t bus_address = 0;
    below_callers_stack_page(
        [&] { bus_address = heddle_grant(client_.get(), pages.data(), pages.size(), keep); });
    return bus_address;
  }

  void revoke(std::uint64_t bus_address, std::span<std::byte> pages, bool keep) override {
    heddle_revoke(client_.get(), bus_address);
    if (keep) below_callers_stack_page([&] { make_private(pages); });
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
