#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "waveforms/probe.h"

namespace heddle::waves {

enum class Format : std::uint8_t { kFst, kVcd };

/// A name for a signal in the file. A signal may have several.
struct Variable {
  Declaration declaration;
  SignalId signal = 0;
};

/// By path, with warp9 before warp10.
bool comes_before(const Declaration& a, const Declaration& b);

/// Writes a waveform through GTKWave's FST library, in bounded memory. A VCD is converted from the
/// FST when it is closed. Throws std::system_error when the disk takes no more.
class WaveFile {
 public:
  /// Signals are numbered from 0, without gaps.
  WaveFile(std::filesystem::path path, Format format, std::vector<Variable> variables);
  WaveFile(const WaveFile&) = delete;
  ~WaveFile();

  /// Time never falls.
  void advance(std::uint64_t time_ps);
  /// Text, or a character for each bit.
  void write(SignalId signal, std::string_view value);
  /// Viewers shade the time in which nothing was recorded.
  void set_recording(bool recording);
  void close();

 private:
  struct Handle {
    std::uint32_t fst = 0;
    bool is_text = false;
  };

  void declare(const Variable& variable, const std::string& name);
  void convert_to_vcd(void* reader);
  void check_disk();

  std::filesystem::path path_;
  Format format_;
  void* writer_;
  std::vector<Handle> handles_;
  std::size_t buffered_bytes_ = 0;
};

/// The signals of an FST or VCD file, without the names of enums' values.
/// Throws InputError if it is neither.
std::vector<Declaration> read_declarations(const std::filesystem::path& path, Format format);

}  // namespace heddle::waves
