#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace heddle::spec {

/// What a launch may point at so that the model can name things. In memory it is 32-bit words:
/// magic, version, size in bytes, the name's string, and the number of lines; then the five words
/// of each line; then the strings, each ended by a zero byte. Strings are named by their number.
struct DebugRecord {
  static constexpr std::uint32_t kMagic = 0x47424448;  // "HDBG"
  static constexpr std::uint32_t kVersion = 1;
  static constexpr std::uint32_t kHeaderBytes = 20;
  static constexpr std::uint32_t kMaxBytes = 64U << 20;

  /// Covers the instructions from `pc` up to the next line's.
  struct Line {
    std::uint32_t pc = 0;
    std::uint32_t file = 0, line = 0;  ///< The CUDA source if known, otherwise the PTX or .hasm.
    std::uint32_t ptx_line = 0;        ///< 0 where `line` already is that.
    std::uint32_t opcode = 0;          ///< The PTX opcode, such as "fma.rn.f64".
    bool operator==(const Line&) const = default;
  };

  std::uint32_t name = 0;
  std::vector<Line> lines;                  ///< In order of PC.
  std::vector<std::string> strings = {""};  ///< String 0 is empty.

  const std::string& kernel_name() const { return strings[name]; }
  const Line* line_at(std::uint32_t pc) const;
  /// "file.cu:12", or nothing if the PC has no line.
  std::string place_of(std::uint32_t pc) const;

  std::vector<std::uint8_t> serialize() const;
  /// The whole record's size, from its first kHeaderBytes; nothing if they are no header.
  static std::optional<std::uint32_t> size_from_header(std::span<const std::uint8_t> header);
  static std::optional<DebugRecord> parse(std::span<const std::uint8_t> bytes);

  bool operator==(const DebugRecord&) const = default;
};

}  // namespace heddle::spec
