// What the kernels of all modules on a device share: local memory, the texture table, the heap and
// the buffer that they print to.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "firmware/driver/device.h"
#include "rtl/spec/input_error.h"

namespace heddle::driver {

class OutOfMemory : public InputError {
 public:
  using InputError::InputError;
};

/// Owns an allocation.
class Buffer {
 public:
  Buffer() = default;
  /// Throws OutOfMemory.
  Buffer(Device& device, Memory memory, std::uint64_t size_bytes, std::uint64_t alignment = 256);
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept;
  ~Buffer();

  Address address() const { return address_; }
  std::uint64_t size_bytes() const { return size_bytes_; }
  explicit operator bool() const { return address_ != 0; }

 private:
  Device* device_ = nullptr;
  Address address_ = 0;
  std::uint64_t size_bytes_ = 0;
};

class Context {
 public:
  explicit Context(Device& device);
  Context(const Context&) = delete;

  std::uint32_t stack_bytes = 1024;  ///< For each thread of a kernel that recurses.
  // These two count when the first kernel that needs them is launched.
  std::uint32_t output_bytes = 8U << 20;
  std::uint64_t heap_bytes = 8U << 20;
  bool has_output() const { return static_cast<bool>(output_); }
  bool has_heap() const { return static_cast<bool>(heap_); }

  Device& device() const { return device_; }

  /// These two pass the user's queues by, and have taken effect once `settle` returns.
  void write(Address to, std::span<const std::byte> bytes);
  void clear(Address to, std::uint64_t size_bytes);
  void settle();

  /// Writes what kernels have printed to standard output, and failed assertions to standard error.
  void flush_output();
  /// Waits for all work, and flushes.
  void finish();
  /// Whether kernels have printed anything since the last flush.
  bool holds_output() const;

  /// Each is made at the first call.
  Address texture_table();
  Address heap();
  Address output();

  /// Frees `buffer` some time after the queue's work so far is done.
  void retire(Queue queue, Buffer buffer);
  void free_retired();
  /// Gives a launch its local memory, reconvergence stacks and texture table.
  void provide(Queue queue, heddle_launch& launch);
  /// The output buffer is not emptied until the queue's work so far is done.
  void expect_output(Queue queue);

 private:
  struct Retired {
    Fence after;
    Buffer buffer;
  };

  Device& device_;
  Queue uploads_;
  Buffer texture_table_, heap_, output_;
  std::map<unsigned, Buffer> stacks_;  ///< By channel, as each runs one launch at a time.
  std::vector<Retired> retired_;
  std::map<unsigned, Fence> printing_;
  std::uint32_t flushed_bytes_ = 0;
};

}  // namespace heddle::driver
