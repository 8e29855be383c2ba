#pragma once

#include <cstddef>
#include <cstdint>

namespace heddle::model {

/// Untimed access by physical address (rtl/spec/page_table.h). An access returns false where
/// nothing answers: past the end of video memory, or in system memory that was not granted.
class PhysicalMemory {
 public:
  virtual ~PhysicalMemory() = default;

  [[nodiscard]] virtual bool read(std::uint64_t address, void* bytes, std::size_t size) = 0;
  [[nodiscard]] virtual bool write(std::uint64_t address, const void* bytes, std::size_t size) = 0;

  /// The bytes themselves, where direct access is granted for reading and writing; else null.
  virtual std::uint8_t* direct(std::uint64_t address, std::size_t size) = 0;
};

}  // namespace heddle::model
