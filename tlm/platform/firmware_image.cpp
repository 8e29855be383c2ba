#include "tlm/platform/firmware_image.h"

#include <fmt/format.h>
#include <gelf.h>

#include <algorithm>
#include <map>
#include <memory>

#include "built_in_firmware.h"
#include "rtl/spec/input_error.h"
#include "rtl/spec/registers.h"

namespace heddle::platform {
namespace {

std::map<std::uint32_t, std::string> functions_of(Elf* elf) {
  std::map<std::uint32_t, std::string> functions;
  GElf_Shdr header;
  GElf_Sym symbol;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_SYMTAB) continue;
    for (int i = 0; gelf_getsym(elf_getdata(section, nullptr), i, &symbol) != nullptr; ++i) {
      const char* name = elf_strptr(elf, header.sh_link, symbol.st_name);
      if (name == nullptr || *name == '\0' || *name == '$' || *name == '.') continue;
      // The labels of hand-written assembly have no type.
      if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC) functions[symbol.st_value] = name;
      if (GELF_ST_TYPE(symbol.st_info) == STT_NOTYPE && symbol.st_shndx < SHN_LORESERVE) {
        functions.try_emplace(symbol.st_value, name);
      }
    }
  }
  return functions;
}

/// Where the code from address 0 on ends, at the latest where data begins.
std::uint32_t end_of_code(Elf* elf) {
  std::uint64_t end = 0, data = HEDDLE_SRAM_BYTES;
  GElf_Shdr header;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    if (gelf_getshdr(section, &header) == nullptr || (header.sh_flags & SHF_ALLOC) == 0) continue;
    if ((header.sh_flags & SHF_WRITE) != 0) {
      data = std::min(data, header.sh_addr);
    } else if ((header.sh_flags & SHF_EXECINSTR) != 0) {
      end = std::max(end, header.sh_addr + header.sh_size);
    }
  }
  return std::min(end, data);
}

}  // namespace

void flash_firmware(model::HostOptions& options, std::string image, const std::string& file) {
  const auto refuse = [&](std::string_view why) {
    return InputError(fmt::format("{}: {}", file, why));
  };
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(image.data(), image.size()), elf_end);
  const Elf32_Ehdr* header = elf32_getehdr(elf.get());
  if (header == nullptr || header->e_machine != EM_RISCV || header->e_type != ET_EXEC) {
    throw refuse("not a 32-bit RISC-V executable");
  }
  if ((header->e_flags & EF_RISCV_FLOAT_ABI) != EF_RISCV_FLOAT_ABI_SOFT) {
    throw refuse("the core has no floating point: build with -march=rv32imc -mabi=ilp32");
  }
  if (header->e_entry != 0) {
    throw refuse(
        fmt::format("its entry is at {:#x}, but the core starts at 0: link with "
                    "firmware/command_processor/memory.ld",
                    header->e_entry));
  }

  options.rom.clear();
  GElf_Phdr segment;
  for (int i = 0; i < header->e_phnum; ++i) {
    if (gelf_getphdr(elf.get(), i, &segment) == nullptr ||
        segment.p_offset + segment.p_filesz > image.size()) {
      throw refuse("the file is cut short");
    }
    if (segment.p_type != PT_LOAD) continue;
    const std::uint64_t end = segment.p_paddr + std::max(segment.p_filesz, segment.p_memsz);
    if (end > HEDDLE_SRAM_BYTES) throw refuse("it does not fit the core's 64 KB of memory");
    if (segment.p_filesz == 0) continue;
    options.rom.resize(std::max(options.rom.size(), segment.p_paddr + segment.p_filesz));
    std::copy_n(&image[segment.p_offset], segment.p_filesz, &options.rom[segment.p_paddr]);
  }
  if (options.rom.empty()) throw refuse("it holds no code");
  options.rom_code_bytes = end_of_code(elf.get());
  options.firmware_functions = functions_of(elf.get());
}

model::HostOptions default_host_options() {
  model::HostOptions options;
  flash_firmware(options, std::string(built_in_firmware()[0].contents), "the built-in firmware");
  return options;
}

}  // namespace heddle::platform
