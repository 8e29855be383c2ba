// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
/* /sys/kernel/debug/heddle: `state` describes the board and its users, and writing `reset` does
 * what the watchdog does when the firmware hangs. */
#include <linux/debugfs.h>

#include "firmware/linux/board.h"

static void show_channel(struct seq_file* text, const struct board* board, unsigned channel) {
  seq_printf(text, "  channel %u: priority %u, get %#x, put %#x, busy %u, cause %u, fault %u\n",
             channel, get(board, HEDDLE_CONTROL_PRIORITY(channel)),
             get(board, HEDDLE_CHANNEL_GET(channel)), get(board, HEDDLE_CHANNEL_PUT(channel)),
             get(board, HEDDLE_CHANNEL_BUSY(channel)), get(board, HEDDLE_CHANNEL_CAUSE(channel)),
             get(board, HEDDLE_CHANNEL_FAULT_KIND(channel)));
}

static int state_show(struct seq_file* text, void* unused) {
  struct board* board = text->private;
  const struct pci_dev* pci = board->pci;
  const struct client* client;
  mutex_lock(&board->lock);
  seq_printf(text, "board: %s\n",
             board->lost                      ? "lost"
             : get(board, HEDDLE_INFO_ACTIVE) ? "active"
                                              : "idle");
  seq_printf(text, "interrupts: %d by %s\n", atomic_read(&board->interrupts),
             pci->msix_enabled  ? "MSI-X"
             : pci->msi_enabled ? "MSI"
                                : "INTA");
  seq_printf(text, "free video pages: %u of %u\n", board->chip.free_video_pages,
             board->chip.video_pages);
  seq_printf(text, "resets: %u\nstopped channels: %u\nsuspends: %u\n", board->resets,
             board->stopped_channels, board->suspends);
  seq_printf(text, "memory errors: %u corrected, %u fatal\n", board->corrected_errors,
             board->fatal_errors);
  list_for_each_entry(client, &board->clients, link) {
    seq_printf(text, "%s[%d]: %lu pinned pages\n", client->name, client->process,
               client->pinned_pages);
    for_each_open_channel(channel, client->space.channels) show_channel(text, board, channel);
  }
  mutex_unlock(&board->lock);
  return 0;
}
DEFINE_SHOW_ATTRIBUTE(state);

static int set_reset(void* data, u64 value) {
  struct board* board = data;
  mutex_lock(&board->lock);
  reset_board(board, "debugfs asks for it");
  mutex_unlock(&board->lock);
  return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(reset_fops, NULL, set_reset, "%llu\n");

void show_in_debugfs(struct board* board) {
  board->debugfs = debugfs_create_dir(KBUILD_MODNAME, NULL);
  debugfs_create_file("state", 0400, board->debugfs, board, &state_fops);
  debugfs_create_file_unsafe("reset", 0200, board->debugfs, board, &reset_fops);
}
