#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace heddle::platform {

/// A recording of all that crossed the bus, in order: a versioned header, then events with their
/// data.
class Tape {
 public:
  enum class Kind : std::uint16_t { kRead, kWrite, kRun, kDmaRead, kDmaWrite };

  struct Event {
    Kind kind = Kind::kRead;
    std::uint16_t detail = 0;  ///< The space; for a run, "until an interrupt"; for DMA, "granted".
    std::uint32_t data_bytes = 0;
    std::uint64_t address = 0;  ///< For a run, its nanoseconds.
  };

  /// Both throw InputError.
  static Tape create(const std::string& path);
  static Tape open(const std::string& path);

  void put(Kind kind, unsigned detail, std::uint64_t address, std::span<const std::byte> data = {});
  /// Throws std::system_error if anything could not be written.
  void check() const;

  /// Gives nothing at the end, which may cut an event short if the recording was interrupted.
  std::optional<Event> next();
  std::span<std::byte> data() { return data_; }
  const std::string& path() const { return path_; }

 private:
  Tape(const std::string& path, const char* mode);

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::vector<std::byte> data_;
};

}  // namespace heddle::platform
