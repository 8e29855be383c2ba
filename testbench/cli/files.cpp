#include "testbench/cli/files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <memory>
#include <set>

#include "rtl/spec/input_error.h"

namespace heddle::cli {
namespace {

namespace fs = std::filesystem;

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

InputError cannot(std::string_view verb, const fs::path& path, int error) {
  return InputError(fmt::format("cannot {} {}: {}", verb, path.string(), std::strerror(error)));
}

/// Follows links, so that replacing the file keeps them.
fs::path resolve(const fs::path& path) {
  std::error_code error;
  fs::path resolved = fs::weakly_canonical(fs::current_path() / path, error);
  if (error) throw cannot("write", path, error.value());
  return resolved;
}

}  // namespace

std::string extension_of(const fs::path& path) {
  std::string extension = path.extension();
  for (char& letter : extension) letter = std::tolower(static_cast<unsigned char>(letter));
  return extension;
}

std::string read_file(const fs::path& path, std::size_t max_bytes) {
  const File file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) throw cannot("read", path, errno);
  const auto check_size = [&](std::size_t bytes) {
    if (bytes <= max_bytes) return;
    throw InputError(fmt::format("{} is over the limit of {} bytes", path.string(), max_bytes));
  };
  std::string contents;
  if (fs::is_regular_file(path)) {
    check_size(fs::file_size(path));
    contents.reserve(fs::file_size(path));
  }
  std::array<char, 1 << 16> piece;
  while (const std::size_t bytes = std::fread(piece.data(), 1, piece.size(), file.get())) {
    check_size(contents.append(piece.data(), bytes).size());
  }
  if (std::ferror(file.get())) throw cannot("read", path, errno);
  return contents;
}

bool is_stream(const fs::path& path) {
  std::error_code missing;
  return fs::is_other(path, missing);
}

void check_writable(const fs::path& path) {
  if (is_stream(path)) return;
  const fs::path target = resolve(path);
  if (fs::is_directory(target)) throw cannot("write", path, EISDIR);
  if (access((target.parent_path() / ".").c_str(), W_OK) != 0 ||
      (fs::exists(target) && access(target.c_str(), W_OK) != 0)) {
    throw cannot("write", path, errno);
  }
}

void check_distinct(const std::vector<fs::path>& paths) {
  std::set<fs::path> seen;
  for (const fs::path& path : paths) {
    if (path.empty() || is_stream(path) || seen.insert(resolve(path)).second) continue;
    throw InputError(fmt::format("{} is named twice, and would be overwritten", path.string()));
  }
}

OutputFile::OutputFile(const fs::path& path) : path_(path), draft_(path) {
  check_writable(path);
  if (is_stream(path)) return;
  static unsigned drafts = 0;
  path_ = resolve(path);
  draft_ = path_.parent_path() / fmt::format(".heddle-{}-{}", getpid(), drafts++);
}

OutputFile::~OutputFile() {
  if (draft_ != path_) unlink(draft_.c_str());
}

void OutputFile::write(std::string_view contents) {
  const File file(std::fopen(draft_.c_str(), "wb"), std::fclose);
  if (!file || std::fwrite(contents.data(), 1, contents.size(), file.get()) != contents.size() ||
      std::fflush(file.get()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
  }
}

void OutputFile::commit() {
  if (draft_ == path_) return;
  if (fs::exists(path_)) fs::permissions(draft_, fs::status(path_).permissions());
  fs::rename(draft_, path_);
}

void write_file(const fs::path& path, std::string_view contents) {
  OutputFile file(path);
  file.write(contents);
  file.commit();
}

TemporaryFolder::TemporaryFolder() {
  std::string name = fs::temp_directory_path() / "heddle-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot make " + name);
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace heddle::cli
