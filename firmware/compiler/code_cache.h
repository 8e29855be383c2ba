#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>

#include "firmware/compiler/binary.h"

namespace heddle::compiler {

/// Compiled kernels on disk, a file each. Any number of processes may share the folder, since a
/// file appears whole or not at all. An entry that is damaged, or cannot be read or written, is a
/// miss.
class CodeCache {
 public:
  /// The folder has this many parts, and each drops its least recently used entries when full.
  static constexpr unsigned kShards = 16;
  static constexpr std::uintmax_t kDefaultBytes = 128 << 20;

  explicit CodeCache(std::filesystem::path folder, std::uintmax_t max_bytes = kDefaultBytes)
      : folder_(std::move(folder)), shard_bytes_(max_bytes / kShards) {}

  std::optional<Kernel> find(std::uint64_t key) const;
  void store(std::uint64_t key, const Kernel& kernel);

 private:
  std::filesystem::path path_of(std::uint64_t key) const;
  /// Returns the bytes that are then free.
  std::uintmax_t make_room(const std::filesystem::path& shard) const;

  std::filesystem::path folder_;
  std::uintmax_t shard_bytes_;
  /// What may still be stored in each part before it must be looked through again.
  std::array<std::uintmax_t, kShards> free_bytes_{};
};

}  // namespace heddle::compiler
