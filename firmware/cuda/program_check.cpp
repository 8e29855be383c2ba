#include "firmware/cuda/program_check.h"

#include <fmt/core.h>
#include <gelf.h>

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "firmware/cuda/fat_binary.h"
#include "firmware/cuda/loading/known_runtimes.h"
#include "rtl/spec/input_error.h"

namespace heddle::cuda {
namespace {

struct Findings {
  bool has_ptx = false;
  bool has_machine_code = false;
  bool has_symbols = false;
  bool has_static_runtime = false;
  /// The library that it needs, or that stands for the runtime which is linked into it.
  std::string runtime;
};

std::string_view string_at(Elf* elf, std::size_t table, std::size_t offset) {
  const char* text = elf_strptr(elf, table, offset);
  return text != nullptr ? text : "";
}

void read_fat_binaries(const std::string& file, std::string_view bytes, Findings& findings) {
  while (FatBinary::size_from_header(bytes)) {
    const FatBinary binary(file, bytes);
    findings.has_ptx |= binary.has_ptx();
    findings.has_machine_code |= binary.has_machine_code();
    bytes.remove_prefix(binary.size_bytes());
    bytes.remove_prefix(std::min(bytes.find_first_not_of('\0'), bytes.size()));
  }
}

void read_needs(Elf* elf, const GElf_Shdr& header, Elf_Data* data, Findings& findings) {
  GElf_Dyn entry;
  for (int i = 0; gelf_getdyn(data, i, &entry) != nullptr; ++i) {
    if (entry.d_tag != DT_NEEDED) continue;
    const std::string_view library = string_at(elf, header.sh_link, entry.d_un.d_val);
    if (library.starts_with("libcudart.so")) findings.runtime = library;
  }
}

void read_symbols(Elf* elf, const GElf_Shdr& header, Elf_Data* data, Findings& findings) {
  findings.has_symbols = true;
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
    if (symbol.st_shndx == SHN_UNDEF) continue;
    const std::string_view name = string_at(elf, header.sh_link, symbol.st_name);
    findings.has_static_runtime |= name == kHeddleRuntimeMark;
    for (const auto& runtime : kHeddleRuntimes) {
      if (name == runtime.mark) findings.runtime = runtime.library;
    }
  }
}

Findings examine(const std::string& file, Elf* elf) {
  Findings findings;
  std::size_t names;
  if (elf_getshdrstrndx(elf, &names) != 0) return findings;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header;
    Elf_Data* data = elf_getdata(section, nullptr);
    if (gelf_getshdr(section, &header) == nullptr || data == nullptr || data->d_buf == nullptr) {
      continue;
    }
    const std::string_view name = string_at(elf, names, header.sh_name);
    if (name == ".nv_fatbin" || name == "__nv_relfatbin") {
      read_fat_binaries(file, {static_cast<const char*>(data->d_buf), data->d_size}, findings);
    }
    if (header.sh_type == SHT_DYNAMIC) read_needs(elf, header, data, findings);
    if (header.sh_type == SHT_SYMTAB) read_symbols(elf, header, data, findings);
  }
  return findings;
}

}  // namespace

void check_program(const std::filesystem::path& program, const std::filesystem::path& libraries) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(program.c_str(), "rbe"),
                                                             std::fclose);
  if (!file) return;  // Starting it will say why.
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(
      elf_begin(fileno(file.get()), ELF_C_READ_MMAP, nullptr), elf_end);
  const Findings found = examine(program, elf.get());
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("{} {}", program.string(), cause));
  };
  if (found.has_static_runtime && found.runtime.empty()) {
    refuse("holds a CUDA runtime that Heddle does not know; build it with CUDA 12 or 13");
  }
  if (found.runtime.empty()) {
    if (found.has_ptx && !found.has_symbols) refuse(kStrippedAdvice);
    return;
  }
  if (!std::filesystem::exists(libraries / found.runtime)) {
    refuse(fmt::format("needs {}, which is not in {}. A full build of Heddle runs CUDA 12 and 13",
                       found.runtime, libraries.string()));
  }
  if (found.has_machine_code && !found.has_ptx) refuse(kNoPtxAdvice);
}

}  // namespace heddle::cuda
