// The numbers and blocks that GTKWave's FST format is made of.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace heddle::waves::fst {

enum class Block : std::uint8_t {
  kHeader = 0,
  kBlackouts = 2,
  kGeometry = 3,
  kHierarchy = 6,  ///< Packed with LZ4.
  kChanges = 8,
};

inline constexpr unsigned kMaxVarintBytes = 10;
inline constexpr unsigned kFixedBytes = 8;

/// Seven bits a byte, lowest first. Returns its end.
inline auto write_varint(auto to, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) *to++ = static_cast<char>(value | 0x80);
  *to++ = static_cast<char>(value);
  return to;
}

inline std::string varint(std::uint64_t value) {
  char bytes[kMaxVarintBytes];
  return {bytes, write_varint(bytes, value)};
}

/// The top one of its last seven bits is the sign.
inline std::string signed_varint(std::int64_t value) {
  std::string bytes;
  for (; value < -0x40 || value >= 0x40; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value & 0x7f);
}

/// Highest byte first.
inline std::string fixed(std::uint64_t value) {
  std::string bytes(kFixedBytes, 0);
  for (auto byte = bytes.rbegin(); value != 0; value >>= 8) *byte++ = static_cast<char>(value);
  return bytes;
}

/// What comes before a body of so many bytes.
inline std::string block_head(Block type, std::size_t body_bytes) {
  return static_cast<char>(type) + fixed(kFixedBytes + body_bytes);
}

inline std::string block(Block type, const std::string& body) {
  return block_head(type, body.size()) + body;
}

}  // namespace heddle::waves::fst
