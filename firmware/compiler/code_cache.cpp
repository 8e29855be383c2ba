#include "firmware/compiler/code_cache.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

namespace heddle::compiler {
namespace {

namespace fs = std::filesystem;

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

void CodeCache::store(std::uint64_t key, const Kernel& kernel) const {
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
  make_room(path.parent_path());
}

void CodeCache::make_room(const fs::path& shard) const {
  // Counting each file as at least this much bounds their number, and so this scan.
  constexpr std::uintmax_t kLeastBytes = 32 << 10;
  struct Entry {
    fs::file_time_type used;
    std::uintmax_t bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::directory_iterator file(shard, error), end; file != end; file.increment(error)) {
    const std::uintmax_t bytes = file->file_size(error);
    if (!error)
      entries.push_back({file->last_write_time(error), std::max(bytes, kLeastBytes), *file});
  }
  std::ranges::sort(entries, std::greater{}, &Entry::used);
  std::uintmax_t total = 0;
  for (const Entry& entry : entries) {
    if ((total += entry.bytes) > shard_bytes_) fs::remove(entry.path, error);
  }
}

}  // namespace heddle::compiler
