/* The page tables that the driver builds and the MMU walks. Plain C.
 *
 * A virtual address has 48 bits, so any pointer of the host process can be mapped at itself. There
 * are four levels. Each table is one 4 KB page of 512 little-endian 64-bit entries, and the root is
 * the physical address of the table of level 3. An entry of level 0 maps a 4 KB page, and one of
 * level 1 with HEDDLE_PTE_LARGE a 2 MB page; every other valid entry points at the next table.
 */
#pragma once

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdint.h>
#endif

#define HEDDLE_VIRTUAL_ADDRESS_BITS 48
#define HEDDLE_PAGE_TABLE_LEVELS 4
#define HEDDLE_PAGE_TABLE_ENTRIES 512u
#define HEDDLE_PAGE_SHIFT 12
#define HEDDLE_PAGE_BYTES (1ull << HEDDLE_PAGE_SHIFT)
#define HEDDLE_LARGE_PAGE_LEVEL 1
#define HEDDLE_LARGE_PAGE_BYTES (HEDDLE_PAGE_BYTES * HEDDLE_PAGE_TABLE_ENTRIES)

/* A physical address is an offset into video memory or, with this bit, a bus address. */
#define HEDDLE_PHYSICAL_SYSTEM (1ull << 60)

#define HEDDLE_PTE_VALID (1ull << 0)
#define HEDDLE_PTE_READ_ONLY (1ull << 1) /* at any level: covers all that lies below */
#define HEDDLE_PTE_LARGE (1ull << 2)
#define HEDDLE_PTE_PROTECTED (1ull << 3) /* as READ_ONLY, but for kernels alone */
/* The physical address of the page or table, HEDDLE_PHYSICAL_SYSTEM included. */
#define HEDDLE_PTE_ADDRESS (2 * HEDDLE_PHYSICAL_SYSTEM - HEDDLE_PAGE_BYTES)

/* Which entry of a table of `level` covers `address`. */
static inline unsigned heddle_page_table_index(uint64_t address, unsigned level) {
  return (unsigned)(address >> (HEDDLE_PAGE_SHIFT + 9 * level)) % HEDDLE_PAGE_TABLE_ENTRIES;
}

/* A valid entry. `flags` may hold HEDDLE_PTE_READ_ONLY, _LARGE and _PROTECTED. */
static inline uint64_t heddle_page_table_entry(uint64_t physical, uint64_t flags) {
  return (physical & HEDDLE_PTE_ADDRESS) | flags | HEDDLE_PTE_VALID;
}
