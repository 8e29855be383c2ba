#include "waveforms/wave_file.h"

#include <fmt/core.h>
#include <gtkwave/fstapi.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <memory>
#include <utility>

#include "rtl/spec/input_error.h"
#include "waveforms/vcd_text.h"

namespace heddle::waves {
namespace {

/// The library chases pointers all over a section, so one should fit the processor's cache.
constexpr std::size_t kSectionBytes = 8 << 20;
constexpr std::size_t kBytesBesideValue = 5;
constexpr int kPicoseconds = -12;

using Reader = std::unique_ptr<void, void (*)(void*)>;

[[noreturn]] void fail(int error) {
  throw std::system_error(error, std::generic_category(), "cannot write the waveform");
}

Reader open_reader(const std::filesystem::path& path) {
  return {fstReaderOpen(path.c_str()), fstReaderClose};
}

std::vector<std::string> split_path(std::string_view path) {
  std::vector<std::string> parts(1);
  for (const char letter : path) {
    if (letter == '.') {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

void emit_enum_table(void* writer, const Declaration& declaration, const std::string& name) {
  std::vector<std::string> codes;
  std::vector<const char*> name_pointers;
  std::vector<const char*> code_pointers;
  codes.reserve(declaration.names.size());
  for (const std::string& value_name : declaration.names) {
    codes.push_back(fmt::format("{:b}", codes.size()));
    name_pointers.push_back(value_name.c_str());
    code_pointers.push_back(codes.back().c_str());
  }
  fstWriterEmitEnumTableRef(
      writer, fstWriterCreateEnumTable(writer, name.c_str(), codes.size(), declaration.width,
                                       name_pointers.data(), code_pointers.data()));
}

std::vector<Declaration> read_fst_declarations(void* reader) {
  std::vector<Declaration> declarations;
  std::string scope;
  bool is_enum = false;
  while (const fstHier* entry = fstReaderIterateHier(reader)) {
    if (entry->htyp == FST_HT_SCOPE) {
      scope += std::string(entry->u.scope.name) + '.';
    } else if (entry->htyp == FST_HT_UPSCOPE) {
      scope.erase(scope.rfind('.', scope.size() - 2) + 1);
    } else if (entry->htyp == FST_HT_ATTRBEGIN) {
      is_enum = entry->u.attr.subtype == FST_MT_ENUMTABLE;
    } else if (entry->htyp == FST_HT_VAR) {
      const std::string_view name = entry->u.var.name;
      const Kind kind = entry->u.var.typ == FST_VT_GEN_STRING ? Kind::kText
                        : std::exchange(is_enum, false)       ? Kind::kEnum
                                                              : Kind::kBits;
      declarations.push_back(
          {scope + std::string(name.substr(0, name.find(' '))), kind, entry->u.var.length, {}});
    }
  }
  return declarations;
}

}  // namespace

bool comes_before(const Declaration& a, const Declaration& b) {
  return strverscmp(a.path.c_str(), b.path.c_str()) < 0;
}

WaveFile::WaveFile(std::filesystem::path path, Format format, std::vector<Variable> variables)
    : path_(std::move(path)),
      format_(format),
      writer_(fstWriterCreate(path_.c_str(), /*use_compressed_hier=*/1)),
      handles_(variables.size()) {
  if (writer_ == nullptr) fail(errno);
  std::filesystem::remove(path_.string() + ".hier");  // The library has it open.
  errno = 0;
  fstWriterSetVersion(writer_, "Heddle");
  fstWriterSetTimescale(writer_, kPicoseconds);
  fstWriterSetPackType(writer_, FST_WR_PT_LZ4);

  std::sort(variables.begin(), variables.end(), [](const Variable& a, const Variable& b) {
    return comes_before(a.declaration, b.declaration);
  });
  std::vector<std::string> open;
  const auto enter = [&](const std::vector<std::string>& scopes) {
    auto [left, entered] = std::mismatch(open.begin(), open.end(), scopes.begin(), scopes.end());
    for (; left != open.end(); ++left) fstWriterSetUpscope(writer_);
    for (; entered != scopes.end(); ++entered) {
      fstWriterSetScope(writer_, FST_ST_VCD_MODULE, entered->c_str(), nullptr);
    }
    open = scopes;
  };
  for (const Variable& variable : variables) {
    std::vector<std::string> scopes = split_path(variable.declaration.path);
    const std::string name = scopes.back();
    scopes.pop_back();
    enter(scopes);
    declare(variable, name);
  }
  enter({});
  std::fflush(nullptr);  // The library is about to map what it has buffered.
  check_disk();
}

WaveFile::~WaveFile() { fstWriterClose(writer_); }

void WaveFile::declare(const Variable& variable, const std::string& name) {
  const Declaration& declaration = variable.declaration;
  if (declaration.kind == Kind::kEnum) emit_enum_table(writer_, declaration, name);
  Handle& handle = handles_[variable.signal];
  handle.is_text = declaration.kind == Kind::kText;
  const std::string label =
      declaration.width > 1 ? fmt::format("{} [{}:0]", name, declaration.width - 1) : name;
  handle.fst = fstWriterCreateVar(writer_, handle.is_text ? FST_VT_GEN_STRING : FST_VT_VCD_WIRE,
                                  FST_VD_IMPLICIT, declaration.width, label.c_str(), handle.fst);
}

void WaveFile::advance(std::uint64_t time_ps) {
  if (buffered_bytes_ > kSectionBytes) {
    fstWriterFlushContext(writer_);
    buffered_bytes_ = 0;
  }
  errno = 0;
  fstWriterEmitTimeChange(writer_, time_ps);
  check_disk();
}

void WaveFile::write(SignalId signal, std::string_view value) {
  const Handle handle = handles_[signal];
  buffered_bytes_ += value.size() + kBytesBesideValue;
  if (handle.is_text) {
    fstWriterEmitVariableLengthValueChange(writer_, handle.fst, value.data(), value.size());
  } else {
    fstWriterEmitValueChange(writer_, handle.fst, value.data());
  }
}

void WaveFile::set_recording(bool recording) { fstWriterEmitDumpActive(writer_, recording); }

void WaveFile::close() {
  errno = 0;
  fstWriterClose(std::exchange(writer_, nullptr));
  check_disk();
  const Reader reader = open_reader(path_);
  if (!reader) fail(EIO);
  if (format_ == Format::kVcd) convert_to_vcd(reader.get());
}

void WaveFile::convert_to_vcd(void* reader) {
  std::filesystem::remove(path_);  // The reader keeps the FST open.
  errno = 0;
  const std::unique_ptr<FILE, int (*)(FILE*)> vcd(std::fopen(path_.c_str(), "w"), std::fclose);
  if (!vcd) fail(errno);
  fstReaderProcessHier(reader, vcd.get());
  fstReaderSetFacProcessMaskAll(reader);
  fstReaderIterBlocks(reader, nullptr, nullptr, vcd.get());
  std::fflush(vcd.get());
  check_disk();
}

// The library returns no errors, and would crash in mapping the scratch files that it could not
// write. So after a failure it is never called again, not even to close.
void WaveFile::check_disk() {
  if (errno != ENOSPC && errno != EDQUOT && errno != EFBIG && errno != EIO) return;
  writer_ = nullptr;
  fail(errno);
}

std::vector<Declaration> read_declarations(const std::filesystem::path& path, Format format) {
  std::vector<Declaration> declarations;
  if (format == Format::kVcd) {
    std::ifstream file(path);
    for (VcdVariable& variable : parse_vcd_header(file)) {
      declarations.push_back(std::move(variable.declaration));
    }
  } else if (const Reader reader = open_reader(path)) {
    declarations = read_fst_declarations(reader.get());
  }
  if (declarations.empty())
    throw InputError(fmt::format("cannot read {} as a waveform", path.string()));
  return declarations;
}

}  // namespace heddle::waves
