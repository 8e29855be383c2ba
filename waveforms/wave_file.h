#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "waveforms/probe.h"

namespace heddle::waves {

enum class Format : std::uint8_t { kFst, kVcd };

/// What a recording is about, as words without spaces. A waveform carries them in comments.
using Notes = std::map<std::string, std::string>;

/// A name for a signal in the file. A signal may have several. Signals are numbered without gaps.
struct Variable {
  Declaration declaration;
  SignalId signal = 0;
};

/// A waveform being written, in bounded memory. Throws std::system_error when the disk is full.
class WaveFile {
 public:
  static std::unique_ptr<WaveFile> create(const std::filesystem::path& path, Format format,
                                          std::vector<Variable> variables);
  virtual ~WaveFile() = default;

  /// Time only rises. Every signal is written at the first time.
  virtual void advance(std::uint64_t time_ps) = 0;
  virtual void write(std::span<const Sample> samples) = 0;
  /// Sets a vector to z.
  virtual void write_blank(SignalId signal) = 0;
  virtual void write_text(SignalId signal, std::string_view text) = 0;
  /// Viewers shade the time in which nothing was recorded.
  virtual void set_recording(bool recording) = 0;
  virtual void close(const Notes& notes) = 0;

 protected:
  explicit WaveFile(const std::filesystem::path& path);

  void put(std::string_view bytes);
  /// What is put next overwrites the start.
  void rewind();
  void close_file();

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

/// What a waveform holds but its values, and the names of its enums' values.
struct Index {
  std::vector<Declaration> signals;
  Notes notes;
};

/// Throws InputError unless the file is one that a WaveFile wrote.
Index read_index(const std::filesystem::path& path, Format format);

/// By path, with warp9 before warp10.
bool comes_before(const Declaration& a, const Declaration& b);

// What the formats share.

struct TreeVisitor {
  std::function<void(std::string_view name)> enter;
  std::function<void()> leave;
  std::function<void(const Variable& variable, const std::string& label)> variable;
};

/// Walks the scopes of sorted variables. A label is a name and its range: "id [31:0]".
void walk_tree(std::span<const Variable> variables, const TreeVisitor& visitor);

/// The reverse of `walk_tree`.
class IndexBuilder {
 public:
  void enter(std::string_view name);
  void leave();
  void add_variable(std::string_view label, Kind kind, unsigned width);
  void add_comment(std::string_view comment);

  Index index;

 private:
  std::string scope_;
};

std::string comment_of(const Notes::value_type& note);

}  // namespace heddle::waves
