// The user's files, as every subcommand reads and writes them.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::cli {

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

/// Throws InputError if the file cannot be read, or is longer than `max_bytes`.
std::string read_file(const std::filesystem::path& path, std::size_t max_bytes);

/// A device, a pipe or a socket.
bool is_stream(const std::filesystem::path& path);

/// Throws InputError if the file could not be written, so that a long run does not start in vain.
void check_writable(const std::filesystem::path& path);

/// Throws InputError if two paths lead to one file, which would lose what one of them stands for.
/// Empty paths and streams do not count.
void check_distinct(const std::vector<std::filesystem::path>& paths);

/// A file that appears whole or not at all: it is written beside its place and renamed by commit().
/// Devices and pipes, such as /dev/stdout, are written directly.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  ~OutputFile();

  /// Where to write until commit().
  const std::filesystem::path& draft() const { return draft_; }
  /// Throws std::system_error, for instance on a full disk.
  void write(std::string_view contents);
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path draft_;
};

void write_file(const std::filesystem::path& path, std::string_view contents);

/// A folder that only this user can read, removed with all it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace heddle::cli
