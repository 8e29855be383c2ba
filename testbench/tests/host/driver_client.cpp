// A program on the user-mode driver, for tests of the socket and of the kernel module.
// Usage: driver_client SCENARIO. It prints "ok" if the scenario went as it should.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#include "firmware/linux/heddle_ioctl.h"
#include "rtl/spec/page_table.h"
#include "testbench/tests/host/native_kernel.h"

namespace heddle::test {
namespace {

using driver::Address;
using driver::Device;
using driver::Memory;

constexpr std::uint64_t kSecretBytes = 4 << 20;

bool runs_a_kernel() {
  const auto device = Device::open();
  const Address counter = device->allocate(Memory::kVideo, 4);
  std::uint32_t word = 41;
  device->copy({}, {counter}, region_of(&word), {4});
  launch(*device, {}, increment_code(), counter);
  device->copy({}, region_of(&word), {counter}, {4});
  if (device->failure()) std::puts(device->failure()->message.c_str());
  return word == 42;
}

/// Two words of one page of the stack.
bool shares_registered_memory() {
  const auto device = Device::open();
  std::uint32_t words[2] = {10, 20};
  const Address first = device->register_host(std::as_writable_bytes(std::span(words).first(1)));
  const Address second = device->register_host(std::as_writable_bytes(std::span(words).last(1)));
  launch(*device, {}, increment_code(), first);
  device->wait_idle();
  device->free(first);
  launch(*device, {}, increment_code(), second);
  device->wait_idle();
  device->free(second);
  return words[0] == 11 && words[1] == 21;
}

/// Returns once the kernel runs, having called nothing that lets time pass.
void start_endless_kernel(Device& device) {
  const Address progress = device.allocate(Memory::kPinned, 4);
  launch(device, {}, endless_code(), progress);
  while (*reinterpret_cast<volatile std::uint32_t*>(progress) == 0) usleep(1000);
}

bool dies_in_mid_kernel() {
  const auto device = Device::open();
  start_endless_kernel(*device);
  return std::raise(SIGKILL) != 0;
}

/// Its counter lives through whatever the shell command in BETWEEN does.
bool outlives_a_command() {
  const auto device = Device::open();
  const Address counter = device->allocate(Memory::kVideo, 4);
  launch(*device, {}, increment_code(), counter);
  device->wait_idle();
  const bool ran = std::system(std::getenv("BETWEEN")) == 0;
  launch(*device, {}, increment_code(), counter);
  std::uint32_t word = 0;
  device->copy({}, region_of(&word), {counter}, {4});
  if (device->failure()) std::puts(device->failure()->message.c_str());
  return ran && word == 2;
}

/// Another process's kernel never ends, and is stopped.
bool runs_beside_an_endless_kernel() {
  int told[2];
  char byte = 0;
  if (pipe(told) != 0) return false;
  if (fork() == 0) {
    const auto device = Device::open();
    start_endless_kernel(*device);
    if (write(told[1], &byte, 1) == 1) device->wait_idle();
    std::puts(device->failure() ? device->failure()->message.c_str() : "it ended");
    std::exit(0);
  }
  return read(told[0], &byte, 1) == 1 && runs_a_kernel() && wait(nullptr) > 0;
}

/// As a user with the usual limit of locked memory, it gets more than that, but not without end.
bool pins_memory_without_root() {
  const rlimit limit{8 << 20, 8 << 20};
  if (setrlimit(RLIMIT_MEMLOCK, &limit) != 0 || setuid(1000) != 0) return false;
  const auto device = Device::open();
  return device->allocate(Memory::kPinned, 9 << 20) != 0 &&
         device->allocate(Memory::kPinned, 100 << 20) == 0;
}

bool sees_a_secret(Device& device, Address address) {
  std::vector<char> seen(kSecretBytes);
  device.copy({}, region_of(seen.data()), {address}, {kSecretBytes});
  return std::ranges::count(seen, 'S') > 0;
}

/// Whether a file that has opened no channel gets any page of registers but INFO.
bool maps_privileged_registers() {
  const int file = open(HEDDLE_DEVICE_NODE, O_RDWR);
  if (file < 0) return false;  // The chip is on a socket.
  std::vector<std::uint32_t> mapped;
  for (std::uint32_t offset = 0; offset <= HEDDLE_BAR0_BYTES; offset += HEDDLE_PAGE_BYTES) {
    if (mmap(nullptr, HEDDLE_PAGE_BYTES, PROT_READ, MAP_SHARED, file, offset) != MAP_FAILED) {
      mapped.push_back(offset);
    }
  }
  return mapped != std::vector{HEDDLE_INFO_TIME_LOW};
}

/// Another process fills its memory with a secret, and later exits.
bool cannot_read_another_process() {
  int told[2];
  if (pipe(told) != 0) return false;
  const pid_t keeper = fork();
  const auto device = Device::open();
  Address secret = 0;
  if (keeper == 0) {
    // Both processes' addresses start alike, and the secret must lie past all of the other's.
    device->allocate(Memory::kVideo, 4 * kSecretBytes);
    secret = device->allocate(Memory::kVideo, kSecretBytes, kSecretBytes);
    device->fill({}, {secret}, 'S', 1, {kSecretBytes});
    if (!sees_a_secret(*device, secret)) secret = 0;
    if (write(told[1], &secret, sizeof secret) > 0) pause();
  }
  if (read(told[0], &secret, sizeof secret) != sizeof secret || secret == 0) return false;
  bool hidden =
      !maps_privileged_registers() && !sees_a_secret(*device, secret) && device->failure();
  device->reset();
  launch(*device, {}, increment_code(), secret);
  device->wait_idle();
  hidden &= device->failure() && device->failure()->kernel;

  kill(keeper, SIGKILL);
  waitpid(keeper, nullptr, 0);
  device->reset();
  for (int i = 0; i < 4; ++i) {
    hidden &= !sees_a_secret(*device, device->allocate(Memory::kVideo, kSecretBytes));
  }
  return hidden && !device->failure();
}

}  // namespace
}  // namespace heddle::test

int main(int argc, char* argv[]) try {
  using namespace heddle::test;
  const std::map<std::string, bool (*)()> scenarios = {{"kernel", runs_a_kernel},
                                                       {"registered", shares_registered_memory},
                                                       {"outlives", outlives_a_command},
                                                       {"beside", runs_beside_an_endless_kernel},
                                                       {"user", pins_memory_without_root},
                                                       {"killed", dies_in_mid_kernel},
                                                       {"isolation", cannot_read_another_process}};
  const bool good = argc == 2 && scenarios.at(argv[1])();
  std::puts(good ? "ok" : "wrong");
  return good ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
