// The records of a .hbin file: a little-endian ELF64 file with one section for each table. Plain C.
//
//   .heddle.module       one heddle_hbin_module
//   .heddle.kernels      heddle_hbin_kernel
//   .heddle.parameters   heddle_hbin_parameter
//   .heddle.variables    heddle_hbin_variable
//   .heddle.relocations  heddle_hbin_relocation
//   .text                instruction words
//   .data                literals, initial values and debug records
//   .strtab              the names of sections and of everything else
#pragma once

#include <stdint.h>

enum {
  HEDDLE_HBIN_MACHINE = 0x4844,  // e_machine
  HEDDLE_HBIN_VERSION = 1,       // e_flags
};

enum heddle_hbin_space { HEDDLE_HBIN_GLOBAL, HEDDLE_HBIN_MANAGED, HEDDLE_HBIN_CONSTANT };

// Consecutive records of a table, words of .text, or bytes of .data.
struct heddle_hbin_range {
  uint32_t first;
  uint32_t count;
};

struct heddle_hbin_module {
  uint32_t chip_address_bits;  // code for 32 does not run on a chip with 64
  uint32_t pointer_bits;
  uint32_t ptx_target;
};

struct heddle_hbin_kernel {
  uint32_t name;
  uint32_t registers;
  uint32_t shared_bytes;  // static; dynamic shared memory starts here
  uint32_t local_bytes;
  uint32_t recursive;                    // 1: add a stack to local_bytes
  uint32_t max_threads;                  // 0: any
  uint32_t required_block[3];            // zeros: any
  struct heddle_hbin_range code;         // entered at its first word
  struct heddle_hbin_range literals;     // bank HEDDLE_BANK_LITERALS
  struct heddle_hbin_range relocations;  // of the literals
  struct heddle_hbin_range parameters;
  struct heddle_hbin_range debug_record;
};

struct heddle_hbin_parameter {
  uint32_t name;
  uint32_t type;    // a name such as "u64"
  uint32_t offset;  // from HEDDLE_PARAMETERS_OFFSET in bank HEDDLE_BANK_LAUNCH
  uint32_t size_bytes;
};

struct heddle_hbin_variable {
  uint32_t name;
  uint32_t space;
  uint32_t alignment;
  uint32_t bank_offset;  // of a constant, in bank HEDDLE_BANK_USER
  uint64_t size_bytes;
  struct heddle_hbin_range initial;  // the bytes after these are zero
  struct heddle_hbin_range relocations;
};

// Store the low `size_bytes` of (the variable's address + addend) >> shift at `offset`.
struct heddle_hbin_relocation {
  uint32_t offset;
  uint32_t size_bytes;
  uint32_t shift;
  uint32_t variable;  // its name
  int64_t addend;
};
