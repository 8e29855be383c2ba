// What a driver puts in memory to launch a kernel. Plain C; little-endian; addresses are virtual.
#pragma once

#ifndef __KERNEL__
#include <stdint.h>
#endif

enum {
  HEDDLE_LAUNCH_VERSION = 1,

  HEDDLE_BANK_LAUNCH = 0,       // heddle_launch_constants, then the parameters
  HEDDLE_BANK_LITERALS = 1,     // the compiler's own
  HEDDLE_BANK_USER = 2,         // the module's .const variables
  HEDDLE_BANK_ENVIRONMENT = 3,  // heddle_environment; most kernels run without it
  HEDDLE_CONSTANT_BANKS = 4,
  HEDDLE_CONSTANT_BANK_BYTES = 0x10000,
  HEDDLE_PARAMETERS_OFFSET = 0x40,

  HEDDLE_WINDOW_BYTES = 0x1000000,  // size and alignment of each generic window
  HEDDLE_FLOW_ENTRY_BYTES = 16,     // one spilled entry of a warp's reconvergence stack
};

// Caches are not coherent with writes from elsewhere. These empty them before a launch starts.
enum {
  HEDDLE_INVALIDATE_CODE = 1,
  HEDDLE_INVALIDATE_CONSTANTS = 2,
  HEDDLE_INVALIDATE_TEXTURES = 4,
  HEDDLE_INVALIDATE_L1 = 8,
  HEDDLE_INVALIDATE_TLBS = 16,
};

struct heddle_constant_bank {
  uint64_t address;
  uint32_t size_bytes;  // a read past this faults
  uint32_t reserved;
};

struct heddle_launch {
  uint32_t version;
  uint32_t invalidate;
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t registers;           // for each thread
  uint32_t shared_bytes;        // for each block, static and dynamic
  uint32_t shared_carve_bytes;  // how much of an SM's shared memory and L1 is shared; 0: default
  uint32_t shared_bank_bytes;   // 8 picks wide banks on a chip that has them
  uint32_t local_bytes;         // for each thread; a multiple of 16
  uint32_t flow_stack_entries;  // for each warp; a deeper reconvergence stack faults
  uint32_t code_words;
  uint32_t entry_pc;
  uint64_t code_address;
  // Both have a part for every warp slot of the chip, numbered sm * warps_per_sm + warp: 32 *
  // local_bytes interleaved word by word, and flow_stack_entries * HEDDLE_FLOW_ENTRY_BYTES.
  uint64_t local_address;
  uint64_t flow_stack_address;
  // Generic addresses from here on, for HEDDLE_WINDOW_BYTES, mean shared and local memory.
  uint64_t shared_window;
  uint64_t local_window;
  uint64_t texture_table;  // descriptors, indexed by a texture or surface handle
  uint64_t debug_record;   // see debug_record.h; 0 for none
  // Bank 0 is read whole when the launch starts; the others go through the constant caches.
  struct heddle_constant_bank banks[HEDDLE_CONSTANT_BANKS];
};

// The start of bank 0, by agreement between driver and compiler. Hardware does not look at it.
struct heddle_launch_constants {
  uint32_t block[3];
  uint32_t grid[3];
  uint32_t dynamic_shared_bytes;
  uint32_t local_bytes;
  uint64_t shared_window;
  uint64_t local_window;
  uint64_t user_bank_address;    // makes a .const address generic
  uint64_t launch_bank_address;  // makes a parameter's address generic
};

struct heddle_environment {
  // PTX's %envreg. In a cooperative launch, 1 and 2 are the high and the low word of the address of
  // 8 zeroed bytes, in which its blocks meet.
  uint32_t registers[32];
  // For diagnostics: 0, or the address of 32 bits that are not 0 while a host thread can still act.
  // A kernel that polls global memory meanwhile is not deadlocked.
  uint64_t host_is_live;
};
