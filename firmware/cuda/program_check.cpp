#include "firmware/cuda/program_check.h"

#include <fmt/core.h>
#include <gelf.h>

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "firmware/cuda/fat_binary.h"
#include "rtl/spec/input_error.h"

namespace heddle::cuda {
namespace {

constexpr std::string_view kRuntime = "libcudart.so.13";

struct Findings {
  bool has_ptx = false;
  bool has_machine_code = false;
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
    GElf_Dyn entry;
    for (int i = 0; header.sh_type == SHT_DYNAMIC && gelf_getdyn(data, i, &entry) != nullptr; ++i) {
      if (entry.d_tag != DT_NEEDED) continue;
      const std::string_view library = string_at(elf, header.sh_link, entry.d_un.d_val);
      if (library.starts_with("libcudart.so")) findings.runtime = library;
    }
  }
  return findings;
}

}  // namespace

void check_program(const std::filesystem::path& program) {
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
  if (!found.runtime.empty() && found.runtime != kRuntime) {
    refuse(fmt::format("needs {}, and Heddle provides {}; build it with CUDA 13", found.runtime,
                       kRuntime));
  }
  if (found.runtime.empty() && found.has_ptx) {
    refuse("is linked with the static CUDA runtime; build it with nvcc --cudart shared");
  }
  if (found.has_machine_code && !found.has_ptx && !found.runtime.empty()) refuse(kNoPtxAdvice);
}

}  // namespace heddle::cuda
