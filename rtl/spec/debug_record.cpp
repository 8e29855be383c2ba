#include "rtl/spec/debug_record.h"

#include <algorithm>
#include <cstring>

namespace heddle::spec {
namespace {

struct Header {
  std::uint32_t magic, version, size_bytes, name, lines;
};
static_assert(sizeof(Header) == DebugRecord::kHeaderBytes);

Header header_of(std::span<const std::uint8_t> bytes) {
  Header header{};
  if (bytes.size() >= sizeof header) std::memcpy(&header, bytes.data(), sizeof header);
  return header;
}

}  // namespace

const DebugRecord::Line* DebugRecord::line_at(std::uint32_t pc) const {
  const auto after = std::partition_point(lines.begin(), lines.end(),
                                          [pc](const Line& line) { return line.pc <= pc; });
  return after == lines.begin() ? nullptr : &after[-1];
}

std::string DebugRecord::place_of(std::uint32_t pc) const {
  const Line* line = line_at(pc);
  if (line == nullptr || line->line == 0) return {};
  return strings[line->file] + ":" + std::to_string(line->line);
}

std::vector<std::uint8_t> DebugRecord::serialize() const {
  std::vector<std::uint8_t> bytes(sizeof(Header) + lines.size() * sizeof(Line));
  std::copy_n(reinterpret_cast<const std::uint8_t*>(lines.data()), lines.size() * sizeof(Line),
              bytes.begin() + sizeof(Header));
  for (const std::string& text : strings) {
    bytes.insert(bytes.end(), text.c_str(), text.c_str() + std::strlen(text.c_str()) + 1);
  }
  const Header header{kMagic, kVersion, static_cast<std::uint32_t>(bytes.size()), name,
                      static_cast<std::uint32_t>(lines.size())};
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

std::optional<std::uint32_t> DebugRecord::size_from_header(std::span<const std::uint8_t> bytes) {
  const Header header = header_of(bytes);
  if (header.magic != kMagic || header.version != kVersion || header.size_bytes > kMaxBytes ||
      sizeof header + std::uint64_t{header.lines} * sizeof(Line) >= header.size_bytes) {
    return std::nullopt;
  }
  return header.size_bytes;
}

std::optional<DebugRecord> DebugRecord::parse(std::span<const std::uint8_t> bytes) {
  if (size_from_header(bytes) != bytes.size() || bytes.back() != 0) return std::nullopt;
  const Header header = header_of(bytes);
  DebugRecord record{header.name, std::vector<Line>(header.lines), {}};
  const std::size_t line_bytes = header.lines * sizeof(Line);
  std::copy_n(bytes.begin() + sizeof header, line_bytes,
              reinterpret_cast<std::uint8_t*>(record.lines.data()));
  for (std::size_t at = sizeof header + line_bytes; at < bytes.size();) {
    at += record.strings.emplace_back(reinterpret_cast<const char*>(&bytes[at])).size() + 1;
  }
  std::uint32_t highest_string = record.name;
  for (const Line& line : record.lines) {
    highest_string = std::max({highest_string, line.file, line.opcode});
  }
  const bool ordered = std::is_sorted(record.lines.begin(), record.lines.end(),
                                      [](const Line& a, const Line& b) { return a.pc < b.pc; });
  if (highest_string >= record.strings.size() || !ordered) return std::nullopt;
  return record;
}

}  // namespace heddle::spec
