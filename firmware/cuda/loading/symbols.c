#include "symbols.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const void* part(struct symbols symbols, size_t offset, size_t bytes) {
  const int fits = offset <= symbols.file_bytes && bytes <= symbols.file_bytes - offset;
  return fits ? (const char*)symbols.file + offset : NULL;
}

struct symbols open_symbols(const char* path, Elf64_Word table) {
  struct symbols symbols = {0};
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return symbols;
  const size_t file_bytes = (size_t)lseek(file, 0, SEEK_END);
  void* mapped = mmap(NULL, file_bytes, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (mapped == MAP_FAILED) return symbols;
  symbols.file = mapped;
  symbols.file_bytes = file_bytes;

  const Elf64_Ehdr* header = part(symbols, 0, sizeof *header);
  const Elf64_Shdr* sections =
      header ? part(symbols, header->e_shoff, header->e_shnum * sizeof *sections) : NULL;
  for (size_t i = 0; sections && i < header->e_shnum; ++i) {
    if (sections[i].sh_type == SHT_DYNAMIC) symbols.dynamic = sections[i].sh_addr;
    if (sections[i].sh_flags & SHF_TLS) symbols.thread_local_bytes += sections[i].sh_size;
    if (sections[i].sh_type != table || sections[i].sh_link >= header->e_shnum) continue;
    const Elf64_Shdr* names = &sections[sections[i].sh_link];
    symbols.entries = part(symbols, sections[i].sh_offset, sections[i].sh_size);
    symbols.names = part(symbols, names->sh_offset, names->sh_size);
    symbols.entries_address = sections[i].sh_addr;
    symbols.name_bytes = names->sh_size;
    if (symbols.entries && symbols.names) symbols.count = sections[i].sh_size / sizeof(Elf64_Sym);
  }
  return symbols;
}

void close_symbols(struct symbols symbols) {
  if (symbols.file) munmap(symbols.file, symbols.file_bytes);
}

int protection_at(struct symbols symbols, Elf64_Addr address) {
  const Elf64_Ehdr* header = symbols.file;
  const Elf64_Phdr* segment = part(symbols, header->e_phoff, header->e_phnum * sizeof *segment);
  for (size_t i = 0; segment && i < header->e_phnum; ++i, ++segment) {
    if (segment->p_type != PT_LOAD || address - segment->p_vaddr >= segment->p_memsz) continue;
    return PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
           (segment->p_flags & PF_X ? PROT_EXEC : 0);
  }
  return PROT_NONE;
}

const char* function_name(struct symbols symbols, size_t index) {
  const Elf64_Sym* entry = &symbols.entries[index];
  const int type = ELF64_ST_TYPE(entry->st_info);
  const int is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
  if (!is_function || entry->st_shndx == SHN_UNDEF || entry->st_name >= symbols.name_bytes) {
    return NULL;
  }
  return symbols.names + entry->st_name;
}

int defines_function(struct symbols symbols, const char* name) {
  for (size_t i = 0; i < symbols.count; ++i) {
    const char* defined = function_name(symbols, i);
    if (defined && strcmp(defined, name) == 0) return 1;
  }
  return 0;
}
