#include "firmware/compiler/code_cache.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

namespace heddle::compiler {
namespace {

namespace fs = std::filesystem;

/// A file takes a whole block of the disk at least, which also bounds their number.
std::uintmax_t room_for(std::uintmax_t file_bytes) {
  constexpr std::uintmax_t kBlockBytes = 4096;
  return std::max(file_bytes, kBlockBytes);
}

/// An entry is this line, and then a .hbin of one kernel.
std::string seal(std::uint64_t key, std::string_view hbin) {
  return fmt::format("{:016x} {:016x}\n", key, std::hash<std::string_view>{}(hbin));
}

}  // namespace

fs::path default_cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && cache[0] == '/') return fs::path(cache) / "heddle/code";
  const char* home = std::getenv("HOME");
  return home != nullptr && home[0] == '/' ? fs::path(home) / ".cache/heddle/code" : fs::path();
}

fs::path CodeCache::path_of(std::uint64_t key) const {
  return folder_ / fmt::format("{:x}/{:016x}", key % kShards, key);
}

std::optional<Kernel> CodeCache::find(std::uint64_t key) const {
  const fs::path path = path_of(key);
  std::error_code ignored;
  const std::uintmax_t size = fs::file_size(path, ignored);
  const std::size_t seal_size = seal(key, "").size();
  if (size > shard_bytes_ || size < seal_size) return std::nullopt;
  std::string entry(size, '\0');
  std::ifstream(path, std::ios::binary).read(entry.data(), size);
  const Source hbin{path, entry.substr(seal_size)};
  if (!entry.starts_with(seal(key, hbin.bytes))) return std::nullopt;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return std::move(read_hbin(hbin).kernels.at(0));
}

void CodeCache::store(std::uint64_t key, const Kernel& kernel) {
  Binary binary{.interface = {.kernels = {Signature{}}, .variables = {}}, .kernels = {kernel}};
  for (const Relocation& each : kernel.relocations)
    binary.interface.variables.emplace_back().name = each.variable;
  const std::string hbin = write_hbin(binary);

  const fs::path path = path_of(key);
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  std::string draft = path.string() + ".XXXXXX";
  const int file = mkstemp(draft.data());
  if (file < 0) return;
  const std::string entry = seal(key, hbin) + hbin;
  const bool is_whole =
      write(file, entry.data(), entry.size()) == static_cast<ssize_t>(entry.size());
  close(file);
  if (!is_whole || rename(draft.c_str(), path.c_str()) != 0) fs::remove(draft, ignored);
  std::uintmax_t& free_bytes = free_bytes_[key % kShards];
  const std::uintmax_t taken = room_for(entry.size());
  free_bytes = free_bytes >= taken ? free_bytes - taken : make_room(path.parent_path());
}

std::uintmax_t CodeCache::make_room(const fs::path& shard) const {
  struct Entry {
    fs::file_time_type used;
    std::uintmax_t bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::uintmax_t total = 0;
  std::error_code error;
  for (fs::directory_iterator file(shard, error), end; file != end; file.increment(error)) {
    const std::uintmax_t bytes = file->file_size(error);
    if (error) continue;
    entries.push_back({file->last_write_time(error), room_for(bytes), *file});
    total += entries.back().bytes;
  }
  // A full part loses a quarter, so that many entries share the cost of this.
  const std::uintmax_t kept = total > shard_bytes_ ? shard_bytes_ / 4 * 3 : total;
  std::ranges::sort(entries, std::greater{}, &Entry::used);
  for (; total > kept; entries.pop_back()) {
    fs::remove(entries.back().path, error);
    total -= entries.back().bytes;
  }
  return shard_bytes_ - total;
}

}  // namespace heddle::compiler
