/* The symbols of an ELF file. The loader runs in every process, so it needs no library but C's. */
#pragma once

#include <elf.h>
#include <stddef.h>

struct symbols {
  const Elf64_Sym* entries;
  size_t count;               /* 0 if the file cannot be read, or has no such table. */
  Elf64_Addr entries_address; /* If they are loaded. */
  const char* names;
  size_t name_bytes;
  Elf64_Addr dynamic; /* Where the file says that its dynamic section is loaded. */
  size_t thread_local_bytes;
  void* file;
  size_t file_bytes;
};

/* `table` is SHT_SYMTAB or SHT_DYNSYM. */
struct symbols open_symbols(const char* path, Elf64_Word table);
void close_symbols(struct symbols symbols);

/* As mprotect takes it, for an address in the file's own terms. */
int protection_at(struct symbols symbols, Elf64_Addr address);

/* Null unless the entry is a function that the file defines. */
const char* function_name(struct symbols symbols, size_t index);
int defines_function(struct symbols symbols, const char* name);
