#include "firmware/cuda/cubin.h"

#include <gelf.h>

#include <algorithm>
#include <memory>

namespace heddle::cuda {

std::optional<std::string> ptx_in_cubin(std::string_view bytes) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(
      elf_memory(const_cast<char*>(bytes.data()), bytes.size()), elf_end);
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf.get(), &names) != 0) return std::nullopt;
  std::optional<std::string> ptx;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    const char* name = elf_strptr(elf.get(), names, header.sh_name);
    if (name == nullptr || !std::string_view(name).starts_with(".nv_debug_ptx_txt")) continue;
    const Elf_Data* data = elf_rawdata(section, nullptr);
    if (ptx || data == nullptr || data->d_buf == nullptr) return std::nullopt;
    ptx.emplace(static_cast<const char*>(data->d_buf), data->d_size);
    std::ranges::replace(*ptx, '\0', '\n');
  }
  return ptx;
}

}  // namespace heddle::cuda
