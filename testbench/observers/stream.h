// Files that observers add to as a run goes on.
#pragma once

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <system_error>

namespace heddle::observers {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// A failed write shows only in `flush`. That and the constructor throw std::system_error.
class Stream {
 public:
  /// `what` names the file in messages.
  Stream(const std::filesystem::path& path, const std::string& what)
      : failure_("cannot write " + what), file_(std::fopen(path.c_str(), "ae"), std::fclose) {
    require(file_ != nullptr);
  }

  void write(std::string_view text) { std::fwrite(text.data(), 1, text.size(), file_.get()); }
  bool has_failed() const { return std::ferror(file_.get()) != 0; }
  void flush() { require(std::fflush(file_.get()) == 0 && !has_failed()); }

 private:
  void require(bool done) const {
    if (!done) throw std::system_error(errno, std::generic_category(), failure_);
  }

  std::string failure_;
  File file_;
};

}  // namespace heddle::observers
