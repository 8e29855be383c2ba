#include "waveforms/wave_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <fstream>
#include <system_error>

#include "rtl/spec/input_error.h"
#include "waveforms/fst_file.h"
#include "waveforms/fst_hierarchy.h"
#include "waveforms/vcd_file.h"

namespace heddle::waves {
namespace {

constexpr std::string_view kNotePrefix = "heddle:";

void check(bool written) {
  if (!written)
    throw std::system_error(errno, std::generic_category(), "cannot write the waveform");
}

}  // namespace

std::unique_ptr<WaveFile> WaveFile::create(const std::filesystem::path& path, Format format,
                                           std::vector<Variable> variables) {
  std::stable_sort(variables.begin(), variables.end(), [](const Variable& a, const Variable& b) {
    return comes_before(a.declaration, b.declaration);
  });
  return format == Format::kFst ? create_fst(path, variables) : create_vcd(path, variables);
}

WaveFile::WaveFile(const std::filesystem::path& path)
    : file_(std::fopen(path.c_str(), "we"), std::fclose) {
  check(file_ != nullptr);
}

void WaveFile::put(std::string_view bytes) {
  check(std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
}

void WaveFile::rewind() { check(std::fseek(file_.get(), 0, SEEK_SET) == 0); }

void WaveFile::close_file() { check(std::fclose(file_.release()) == 0); }

Index read_index(const std::filesystem::path& path, Format format) {
  std::ifstream file(path, std::ios::binary);
  if (!file)
    throw InputError(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
  Index index = format == Format::kFst ? read_fst_index(file) : read_vcd_index(file);
  if (index.signals.empty() || index.notes.empty()) {
    throw InputError(
        fmt::format("cannot read {} as a waveform: Heddle did not write it, or it "
                    "has been cut short",
                    path.string()));
  }
  return index;
}

bool comes_before(const Declaration& a, const Declaration& b) {
  return strverscmp(a.path.c_str(), b.path.c_str()) < 0;
}

void walk_tree(std::span<const Variable> variables, const TreeVisitor& visitor) {
  std::string_view scope;  // With its last dot.
  const auto leave = [&] {
    scope = scope.substr(0, scope.rfind('.', scope.size() - 2) + 1);
    visitor.leave();
  };
  for (const Variable& variable : variables) {
    const Declaration& declaration = variable.declaration;
    const std::string_view path = declaration.path;
    while (!path.starts_with(scope)) leave();
    for (std::size_t dot = 0; (dot = path.find('.', scope.size())) != path.npos;) {
      visitor.enter(path.substr(scope.size(), dot - scope.size()));
      scope = path.substr(0, dot + 1);
    }
    std::string label(path.substr(scope.size()));
    if (declaration.width > 1) {
      const int high_bit = declaration.low_bit + static_cast<int>(declaration.width) - 1;
      label += fmt::format(" [{}:{}]", high_bit, declaration.low_bit);
    }
    visitor.variable(variable, label);
  }
  while (!scope.empty()) leave();
}

void IndexBuilder::enter(std::string_view name) { scope_.append(name) += '.'; }

void IndexBuilder::leave() { scope_.erase(scope_.rfind('.', scope_.size() - 2) + 1); }

void IndexBuilder::add_variable(std::string_view label, Kind kind, unsigned width) {
  Declaration declaration{scope_ + std::string(label.substr(0, label.find(' '))), kind, width};
  if (const std::size_t colon = label.rfind(':'); colon != label.npos)
    std::from_chars(label.begin() + colon + 1, label.end(), declaration.low_bit);
  index.signals.push_back(std::move(declaration));
}

void IndexBuilder::add_comment(std::string_view comment) {
  if (!comment.starts_with(kNotePrefix)) return;
  comment.remove_prefix(kNotePrefix.size());
  const std::size_t equals = comment.find('=');
  index.notes.emplace(comment.substr(0, equals), comment.substr(equals + 1));
}

std::string comment_of(const Notes::value_type& note) {
  return fmt::format("{}{}={}", kNotePrefix, note.first, note.second);
}

}  // namespace heddle::waves
