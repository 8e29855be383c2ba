// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
/* heddle.ko: boots the chip, and gives each open file an address space of its own on it.
 * heddle_ioctl.h is its interface; firmware/driver/resources.c does the work on the chip. This file
 * is the PCI driver. */
#include <linux/debugfs.h>
#include <linux/dma-mapping.h>
#include <linux/interrupt.h>
#include <linux/module.h>

#include "firmware/linux/board.h"
#include "rtl/spec/pci.h"

/* The causes that the watchdog sees to. */
#define TROUBLE (HEDDLE_INTERRUPT_STATUS_TRAP | HEDDLE_INTERRUPT_STATUS_MEMORY_ERROR)

static void __iomem* bar(struct heddle_chip* chip, int number) {
  return container_of(chip, struct board, chip)->bars[number];
}

void heddle_bar0_read(struct heddle_chip* chip, u32 offset, void* data, u32 size) {
  __ioread32_copy(data, bar(chip, 0) + offset, size / 4);
}

void heddle_bar0_write(struct heddle_chip* chip, u32 offset, const void* data, u32 size) {
  __iowrite32_copy(bar(chip, 0) + offset, data, size / 4);
}

void heddle_bar1_write64(struct heddle_chip* chip, u32 offset, u64 value) {
  writeq(value, bar(chip, 1) + offset);
}

void* heddle_allocate(u32 size) { return kvzalloc(size, GFP_KERNEL_ACCOUNT); }

void heddle_release(void* memory) { kvfree(memory); }

static irqreturn_t on_interrupt(int irq, void* data) {
  const struct vector* vector = data;
  struct board* board = vector->board;
  const u32 status = get(board, HEDDLE_INTERRUPT_STATUS), causes = status & vector->causes;
  if (!causes || PCI_POSSIBLE_ERROR(status)) return IRQ_NONE;
  set(board, HEDDLE_INTERRUPT_STATUS, causes);
  if (causes & TROUBLE) mod_delayed_work(system_freezable_wq, &board->watchdog, 0);
  atomic_inc(&board->interrupts);
  wake_up_all(&board->changed);
  return IRQ_HANDLED;
}

void route_interrupts(struct board* board) {
  const unsigned long trouble = TROUBLE;
  unsigned bit;
  for_each_set_bit(bit, &trouble, 32)
      set(board, HEDDLE_INTERRUPT_VECTOR(bit), board->vector_count - 1);
  set(board, HEDDLE_INTERRUPT_ENABLE, get(board, HEDDLE_INTERRUPT_ENABLE) | TROUBLE);
}

/* Two vectors of MSI-X, or else MSI or INTA for all causes. */
static int request_interrupts(struct board* board) {
  static const char* const names[] = {KBUILD_MODNAME, KBUILD_MODNAME "-trouble"};
  board->vector_count = pci_alloc_irq_vectors(board->pci, 1, VECTORS, PCI_IRQ_ALL_TYPES);
  board->vectors[WORK_VECTOR] = (struct vector){board, board->vector_count == 1 ? ~0u : ~TROUBLE};
  board->vectors[TROUBLE_VECTOR] = (struct vector){board, TROUBLE};
  int error = min(board->vector_count, 0);
  for (int i = 0; !error && i < board->vector_count; ++i) {
    error = devm_request_irq(&board->pci->dev, pci_irq_vector(board->pci, i), on_interrupt,
                             IRQF_SHARED, names[i], &board->vectors[i]);
  }
  return error;
}

static void stop_board(struct board* board) {
  mutex_lock(&board->lock);
  board->lost = true;
  heddle_chip_stop(&board->chip);
  mutex_unlock(&board->lock);
  for (int i = 0; i < board->vector_count; ++i) synchronize_irq(pci_irq_vector(board->pci, i));
  cancel_delayed_work_sync(&board->watchdog);
}

static int probe(struct pci_dev* pci, const struct pci_device_id* id) {
  struct board* board = devm_kzalloc(&pci->dev, sizeof *board, GFP_KERNEL);
  if (!board) return -ENOMEM;
  board->pci = pci;
  board->node = (struct miscdevice){.minor = MISC_DYNAMIC_MINOR,
                                    .name = KBUILD_MODNAME,
                                    .fops = &client_operations,
                                    .mode = 0666};
  mutex_init(&board->lock);
  mutex_init(&board->registers_hidden);
  INIT_LIST_HEAD(&board->clients);
  INIT_DELAYED_WORK(&board->watchdog, run_watchdog);
  init_waitqueue_head(&board->changed);
  pci_set_drvdata(pci, board);

  int error = pcim_enable_device(pci);
  if (!error) error = pcim_iomap_regions(pci, BIT(0) | BIT(1), KBUILD_MODNAME);
  if (!error) error = dma_set_mask(&pci->dev, DMA_BIT_MASK(60));
  if (error) return error;
  board->bars = pcim_iomap_table(pci);
  pci_set_master(pci);

  mutex_lock(&board->lock);
  error = request_interrupts(board);
  if (!error) error = heddle_chip_boot(&board->chip);
  if (!error) route_interrupts(board);
  mutex_unlock(&board->lock);
  if (!error) error = misc_register(&board->node);
  if (error) {
    stop_board(board);
    return error;
  }
  show_in_debugfs(board);
  queue_delayed_work(system_freezable_wq, &board->watchdog, 0);
  return 0;
}

static void remove(struct pci_dev* pci) {
  struct board* board = pci_get_drvdata(pci);
  misc_deregister(&board->node);
  wait_event(board->changed, list_empty(&board->clients));
  debugfs_remove(board->debugfs);
  stop_board(board);
}

static const struct pci_device_id ids[] = {{PCI_DEVICE(HEDDLE_PCI_VENDOR, HEDDLE_PCI_DEVICE)}, {}};
MODULE_DEVICE_TABLE(pci, ids);

static struct pci_driver heddle_driver = {.name = KBUILD_MODNAME,
                                          .id_table = ids,
                                          .probe = probe,
                                          .remove = remove,
                                          .driver.pm = &power_operations,
                                          .err_handler = &reset_handlers};
module_pci_driver(heddle_driver);

MODULE_DESCRIPTION("Heddle GPU");
MODULE_LICENSE("GPL");
