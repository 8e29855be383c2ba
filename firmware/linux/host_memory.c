// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
/* The pages of a process that its address space on the chip reaches. */
#include <linux/dma-mapping.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched/mm.h>

#include "firmware/linux/board.h"

/* Rings, staging and the buffer of printf alone pass the usual limit of locked memory. */
static unsigned uncharged_mb = 64;
module_param(uncharged_mb, uint, 0644);
MODULE_PARM_DESC(uncharged_mb, "What an open file may pin without it counting as locked memory");

/* One MAP_HOST. */
struct pinned {
  struct list_head link;
  struct mm_struct* charged; /* null if the client's allowance covers it */
  u64 address;
  unsigned long count;
  unsigned long mapped;
  struct {
    struct page* page;
    dma_addr_t bus_address;
  } pages[];
};

/* All files together have an allowance of an eighth of memory. */
static int charge(struct client* client, struct pinned* pinned) {
  struct board* board = client->board;
  if (client->uncharged_pages + pinned->count <= PHYS_PFN((u64)uncharged_mb << 20) &&
      board->uncharged_pages + pinned->count <= totalram_pages() / 8) {
    client->uncharged_pages += pinned->count;
    board->uncharged_pages += pinned->count;
  } else if (account_locked_vm(current->mm, pinned->count, true) == 0) {
    mmgrab(current->mm);
    pinned->charged = current->mm;
  } else {
    return -EDQUOT;
  }
  client->pinned_pages += pinned->count;
  return 0;
}

static void refund(struct client* client, struct pinned* pinned) {
  client->pinned_pages -= pinned->count;
  if (pinned->charged) {
    account_locked_vm(pinned->charged, pinned->count, false);
    mmdrop(pinned->charged);
  } else {
    client->uncharged_pages -= pinned->count;
    client->board->uncharged_pages -= pinned->count;
  }
}

/* The chip must no longer have the pages in any table. */
static void unpin(struct client* client, struct pinned* pinned) {
  for (unsigned long i = 0; i < pinned->mapped; ++i) {
    dma_unmap_page(&client->board->pci->dev, pinned->pages[i].bus_address, PAGE_SIZE,
                   DMA_BIDIRECTIONAL);
    unpin_user_pages_dirty_lock(&pinned->pages[i].page, 1, true);
  }
  refund(client, pinned);
  list_del(&pinned->link);
  kvfree(pinned);
}

static void unmap(struct client* client, struct pinned* pinned) {
  heddle_unmap_host(&client->space, pinned->address, pinned->mapped * PAGE_SIZE);
  /* A read pushes the posted writes to the chip. */
  get(client->board, HEDDLE_ID);
  unpin(client, pinned);
}

static int map_next_page(struct client* client, struct pinned* pinned, u64 host) {
  struct device* device = &client->board->pci->dev;
  const u64 offset = pinned->mapped * PAGE_SIZE;
  struct page* page;
  if (pin_user_pages_fast(host + offset, 1, FOLL_WRITE | FOLL_LONGTERM, &page) != 1) return -EFAULT;
  const dma_addr_t bus_address = dma_map_page(device, page, 0, PAGE_SIZE, DMA_BIDIRECTIONAL);
  int error = dma_mapping_error(device, bus_address);
  if (!error) {
    error = heddle_map_host(&client->space, pinned->address + offset, PAGE_SIZE, bus_address);
    if (error) dma_unmap_page(device, bus_address, PAGE_SIZE, DMA_BIDIRECTIONAL);
  }
  if (error) {
    unpin_user_page(page);
    return error;
  }
  pinned->pages[pinned->mapped].page = page;
  pinned->pages[pinned->mapped++].bus_address = bus_address;
  return 0;
}

int map_host(struct client* client, struct heddle_range range) {
  const unsigned long count = range.size / PAGE_SIZE;
  if (!count || count > totalram_pages() / 2 || !PAGE_ALIGNED(range.host | range.size))
    return -EINVAL;
  struct pinned* pinned = kvzalloc(struct_size(pinned, pages, count), GFP_KERNEL_ACCOUNT);
  if (!pinned) return -ENOMEM;
  pinned->address = range.address;
  pinned->count = count;
  int error = charge(client, pinned);
  if (error) {
    kvfree(pinned);
    return error;
  }
  list_add(&pinned->link, &client->pinned);
  while (!error && pinned->mapped < count) error = map_next_page(client, pinned, range.host);
  if (error) unmap(client, pinned);
  return error;
}

int unmap_host(struct client* client, u64 address) {
  struct pinned* pinned;
  list_for_each_entry(pinned, &client->pinned, link) {
    if (pinned->address != address) continue;
    unmap(client, pinned);
    return 0;
  }
  return -ENOENT;
}

void unpin_all(struct client* client) {
  struct pinned *pinned, *next;
  list_for_each_entry_safe(pinned, next, &client->pinned, link) unpin(client, pinned);
}
