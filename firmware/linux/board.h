/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only */
/* What the parts of heddle.ko share. */
#pragma once

#include <linux/miscdevice.h>
#include <linux/mutex.h>
#include <linux/pci.h>
#include <linux/sched.h>
#include <linux/workqueue.h>

#include "firmware/driver/resources.h"
#include "firmware/linux/heddle_ioctl.h"

enum { WORK_VECTOR, TROUBLE_VECTOR, VECTORS };

struct vector {
  struct board* board;
  u32 causes;
};

/* What a reset clears of an open channel. */
struct saved_channel {
  u32 setup[5]; /* ROOT_LOW to RING_ORDER */
  u32 priority, get, put;
  bool failed;
};

struct board {
  struct heddle_chip chip;
  struct pci_dev* pci;
  void __iomem* const* bars;
  struct miscdevice node;
  struct dentry* debugfs;

  struct mutex lock; /* of the chip, of every client, and of all below */
  struct list_head clients;
  unsigned long uncharged_pages;
  bool lost; /* for good: it fell off the bus, or does not boot */
  struct saved_channel saved[HEDDLE_CHANNEL_COUNT];

  struct delayed_work watchdog;
  /* In the chip's time. 0 while nothing is wrong. */
  u64 unanswered_since_ns, stuck_since_ns[HEDDLE_CHANNEL_COUNT];
  u32 corrected_errors, fatal_errors; /* as last read */
  unsigned resets, stopped_channels, suspends;

  /* Held while the chip is reset, so that no process reaches its registers. Taken after `lock`. */
  struct mutex registers_hidden;

  struct vector vectors[VECTORS];
  int vector_count;
  atomic_t interrupts;
  wait_queue_head_t changed;
};

/* One open file. */
struct client {
  struct list_head link;
  struct board* board;
  struct address_space* mappings;
  pid_t process;
  char name[TASK_COMM_LEN];
  struct heddle_address_space space;
  struct list_head pinned;
  unsigned long pinned_pages, uncharged_pages;
  int interrupts_seen;
};

#define for_each_open_channel(channel, mask)                            \
  for (unsigned channel = 0; channel < HEDDLE_CHANNEL_COUNT; ++channel) \
    if ((mask) >> channel & 1)

static inline u32 get(const struct board* board, u32 offset) {
  return readl(board->bars[0] + offset);
}
static inline void set(struct board* board, u32 offset, u32 value) {
  writel(value, board->bars[0] + offset);
}

/* module.c */
void route_interrupts(struct board* board);

/* client.c */
extern const struct file_operations client_operations;

/* host_memory.c; the caller holds the lock. */
int map_host(struct client* client, struct heddle_range range);
int unmap_host(struct client* client, u64 address);
/* Once the client's address space is gone. */
void unpin_all(struct client* client);

/* recovery.c */
void run_watchdog(struct work_struct* work);
/* The caller holds the lock. */
void reset_board(struct board* board, const char* why);
extern const struct dev_pm_ops power_operations;
extern const struct pci_error_handlers reset_handlers;

/* debugfs.c */
void show_in_debugfs(struct board* board);
