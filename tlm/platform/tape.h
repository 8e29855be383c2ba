#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::platform {

/// A recording of all that crossed the bus, in order: a versioned header, a note, then events with
/// their data.
class Tape {
 public:
  enum class Kind : std::uint16_t { kRead, kWrite, kRun, kDmaRead, kDmaWrite, kNote, kReset };

  struct Event {
    Kind kind = Kind::kRead;
    std::uint16_t detail = 0;  ///< The space; for a run, "until an interrupt"; for DMA, "granted".
    std::uint32_t data_bytes = 0;
    std::uint64_t address = 0;  ///< For a run, its nanoseconds.
  };

  /// Both throw InputError.
  static Tape create(const std::string& path, std::string_view note);
  static Tape open(const std::string& path);

  void put(Kind kind, unsigned detail, std::uint64_t address, std::span<const std::byte> data = {});
  /// Throws std::system_error if anything could not be written.
  void check() const;

  /// Gives nothing at the end. If that comes inside an event, the tape is `damaged`.
  std::optional<Event> next();
  std::span<std::byte> data() { return data_; }
  bool damaged() const { return damaged_; }
  const std::string& note() const { return note_; }

 private:
  Tape(const std::string& path, const char* mode);

  std::string path_, note_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::vector<std::byte> data_;
  bool damaged_ = false;
};

}  // namespace heddle::platform
