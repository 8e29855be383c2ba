/* The privileged half of the driver: boot, video memory, page tables and channels. It is plain C
 * because the kernel module and the user-mode driver both run it. The caller serialises calls.
 * Functions that return int give a negative errno when they fail. */
#pragma once

#include "rtl/spec/page_table.h"
#include "rtl/spec/registers.h"

#ifdef __cplusplus
extern "C" {
#endif

struct heddle_address_space;
struct heddle_table;

struct heddle_chip {
  uint32_t video_pages; /* of HEDDLE_LARGE_PAGE_BYTES */
  uint32_t free_video_pages;
  uint32_t lowest_free_page;
  struct heddle_address_space** page_owners;
  uint32_t open_channels;
  uint32_t window;
};

struct heddle_address_space {
  struct heddle_chip* chip;
  struct heddle_table* root;
  uint64_t next_table; /* in the video page that tables are being cut from */
  uint32_t channels;
};

/* What the surrounding driver supplies. Sizes are whole words; memory comes zeroed. */
void heddle_bar0_read(struct heddle_chip* chip, uint32_t offset, void* data, uint32_t size);
void heddle_bar0_write(struct heddle_chip* chip, uint32_t offset, const void* data, uint32_t size);
void heddle_bar1_write64(struct heddle_chip* chip, uint32_t offset, uint64_t value);
void* heddle_allocate(uint32_t size);
void heddle_release(void* memory);

/* Resets the chip, uploads the firmware from the board's ROM and waits for it to report. */
int heddle_chip_boot(struct heddle_chip* chip);
/* The same for a chip that has been booted. Video memory and address spaces stay, and the caller
 * sets up the open channels again. */
int heddle_chip_restart(struct heddle_chip* chip);
/* Resets the chip and leaves it halted. */
void heddle_chip_stop(struct heddle_chip* chip);

int heddle_space_create(struct heddle_address_space* space, struct heddle_chip* chip);
/* Stops its channels, then zeroes and frees all its video memory. */
void heddle_space_destroy(struct heddle_address_space* space);
/* In place of that, once the chip has been stopped. */
void heddle_space_forget(struct heddle_address_space* space);

/* Puts zeroed video memory behind whole small pages, from the start of a large page on. A part of a
 * large page costs as much as all of it. On failure none of them is mapped. */
int heddle_map_video(struct heddle_address_space* space, uint64_t address, uint64_t size);
int heddle_unmap_video(struct heddle_address_space* space, uint64_t address, uint64_t size);
/* Maps whole small pages onto consecutive bus addresses. On failure none of them is mapped. */
int heddle_map_host(struct heddle_address_space* space, uint64_t address, uint64_t size,
                    uint64_t bus_address);
void heddle_unmap_host(struct heddle_address_space* space, uint64_t address, uint64_t size);
/* Keeps kernels from writing pages that are mapped, until they are unmapped. */
int heddle_protect(struct heddle_address_space* space, uint64_t address, uint64_t size);

/* Returns the channel's number. The ring holds 2^ring_order bytes. */
int heddle_open_channel(struct heddle_address_space* space, uint64_t ring, uint32_t ring_order);
int heddle_set_priority(struct heddle_address_space* space, uint64_t channel, uint64_t priority);

#ifdef __cplusplus
}
#endif
