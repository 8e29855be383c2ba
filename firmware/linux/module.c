// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
/* heddle.ko: boots the chip, and gives each open file an address space of its own on it.
 * heddle_ioctl.h is its interface; firmware/driver/resources.c does the work on the chip. */
#include <linux/dma-mapping.h>
#include <linux/interrupt.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/sched/mm.h>
#include <linux/uaccess.h>

#include "firmware/driver/resources.h"
#include "firmware/linux/heddle_ioctl.h"
#include "rtl/spec/pci.h"

struct board {
  struct heddle_chip chip;
  struct pci_dev* pci;
  void __iomem* const* bars;
  struct miscdevice node;
  struct mutex lock; /* of the chip, and of every client's space and list */
  atomic_t clients;
  atomic_t interrupts;
  wait_queue_head_t changed;
};

struct client {
  struct board* board;
  struct heddle_address_space space;
  struct list_head pinned;
  int interrupts_seen;
};

/* One MAP_HOST. */
struct pinned {
  struct list_head link;
  struct mm_struct* charged;
  u64 address;
  unsigned long count;
  unsigned long mapped;
  struct {
    struct page* page;
    dma_addr_t bus_address;
  } pages[];
};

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
  struct board* board = data;
  const u32 causes = readl(board->bars[0] + HEDDLE_INTERRUPT_STATUS);
  if (!causes) return IRQ_NONE;
  writel(causes, board->bars[0] + HEDDLE_INTERRUPT_STATUS);
  atomic_inc(&board->interrupts);
  wake_up_all(&board->changed);
  return IRQ_HANDLED;
}

/* The chip must no longer have the pages in any table. */
static void unpin(struct board* board, struct pinned* pinned) {
  for (unsigned long i = 0; i < pinned->mapped; ++i) {
    dma_unmap_page(&board->pci->dev, pinned->pages[i].bus_address, PAGE_SIZE, DMA_BIDIRECTIONAL);
    unpin_user_pages_dirty_lock(&pinned->pages[i].page, 1, true);
  }
  account_locked_vm(pinned->charged, pinned->count, false);
  mmdrop(pinned->charged);
  list_del(&pinned->link);
  kvfree(pinned);
}

static void unmap_host(struct client* client, struct pinned* pinned) {
  heddle_unmap_host(&client->space, pinned->address, pinned->mapped * PAGE_SIZE);
  /* A read pushes the posted writes to the chip. */
  readl(client->board->bars[0] + HEDDLE_ID);
  unpin(client->board, pinned);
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

static int map_host(struct client* client, struct heddle_range range) {
  const unsigned long count = range.size / PAGE_SIZE;
  if (!count || count > totalram_pages() / 2 || !PAGE_ALIGNED(range.host | range.size))
    return -EINVAL;
  struct pinned* pinned = kvzalloc(struct_size(pinned, pages, count), GFP_KERNEL_ACCOUNT);
  if (!pinned) return -ENOMEM;
  int error = account_locked_vm(current->mm, count, true);
  if (error) {
    kvfree(pinned);
    return error;
  }
  mmgrab(current->mm);
  pinned->charged = current->mm;
  pinned->address = range.address;
  pinned->count = count;
  list_add(&pinned->link, &client->pinned);
  while (!error && pinned->mapped < count) error = map_next_page(client, pinned, range.host);
  if (error) unmap_host(client, pinned);
  return error;
}

static long change_space(struct client* client, unsigned int request, struct heddle_range range) {
  struct pinned* pinned;
  switch (request) {
    case HEDDLE_IOCTL_MAP_VIDEO:
      return heddle_map_video(&client->space, range.address, range.size);
    case HEDDLE_IOCTL_UNMAP_VIDEO:
      return heddle_unmap_video(&client->space, range.address, range.size);
    case HEDDLE_IOCTL_MAP_HOST:
      return map_host(client, range);
    case HEDDLE_IOCTL_UNMAP_HOST:
      list_for_each_entry(pinned, &client->pinned, link) {
        if (pinned->address != range.address) continue;
        unmap_host(client, pinned);
        return 0;
      }
      return -ENOENT;
    case HEDDLE_IOCTL_OPEN_CHANNEL:
      if (!is_power_of_2(range.size)) return -EINVAL;
      return heddle_open_channel(&client->space, range.address, ilog2(range.size));
    case HEDDLE_IOCTL_PROTECT:
      return heddle_protect(&client->space, range.address, range.size);
    case HEDDLE_IOCTL_SET_PRIORITY:
      return heddle_set_priority(&client->space, range.address, range.size);
    default:
      return -ENOTTY;
  }
}

static long wait_for_interrupt(struct client* client) {
  struct board* board = client->board;
  const long result = wait_event_interruptible_timeout(
      board->changed, atomic_read(&board->interrupts) != client->interrupts_seen, HZ / 10);
  client->interrupts_seen = atomic_read(&board->interrupts);
  return result;
}

static long on_ioctl(struct file* file, unsigned int request, unsigned long argument) {
  struct client* client = file->private_data;
  struct heddle_range range;
  if (request == HEDDLE_IOCTL_WAIT) return wait_for_interrupt(client);
  if (request == HEDDLE_IOCTL_FREE_PAGES) return READ_ONCE(client->board->chip.free_video_pages);
  if (copy_from_user(&range, (void __user*)argument, sizeof range)) return -EFAULT;
  mutex_lock(&client->board->lock);
  const long result = change_space(client, request, range);
  mutex_unlock(&client->board->lock);
  return result;
}

static bool may_map(const struct client* client, unsigned long page) {
  const unsigned long channel = page - PHYS_PFN(HEDDLE_CHANNEL_PUT(0));
  return page == PHYS_PFN(HEDDLE_INFO_TIME_LOW) ||
         (channel < HEDDLE_CHANNEL_COUNT && READ_ONCE(client->space.channels) >> channel & 1);
}

/* A mapping keeps its file open, and with it the channel. */
static int on_mmap(struct file* file, struct vm_area_struct* area) {
  struct client* client = file->private_data;
  if (vma_pages(area) != 1 || !(area->vm_flags & VM_SHARED)) return -EINVAL;
  if (!may_map(client, area->vm_pgoff)) return -EPERM;
  return io_remap_pfn_range(area, area->vm_start,
                            PHYS_PFN(pci_resource_start(client->board->pci, 0)) + area->vm_pgoff,
                            PAGE_SIZE, pgprot_noncached(area->vm_page_prot));
}

static int on_open(struct inode* inode, struct file* file) {
  struct board* board = container_of(file->private_data, struct board, node);
  struct client* client = kzalloc(sizeof *client, GFP_KERNEL_ACCOUNT);
  if (!client) return -ENOMEM;
  client->board = board;
  INIT_LIST_HEAD(&client->pinned);
  mutex_lock(&board->lock);
  const int error = heddle_space_create(&client->space, &board->chip);
  mutex_unlock(&board->lock);
  if (error) {
    kfree(client);
    return error;
  }
  atomic_inc(&board->clients);
  file->private_data = client;
  return 0;
}

static int on_release(struct inode* inode, struct file* file) {
  struct client* client = file->private_data;
  struct board* board = client->board;
  struct pinned *pinned, *next;
  mutex_lock(&board->lock);
  heddle_space_destroy(&client->space);
  list_for_each_entry_safe(pinned, next, &client->pinned, link) unpin(board, pinned);
  atomic_dec(&board->clients);
  wake_up_all(&board->changed);
  mutex_unlock(&board->lock);
  kfree(client);
  return 0;
}

static const struct file_operations operations = {
    .owner = THIS_MODULE,
    .open = on_open,
    .release = on_release,
    .unlocked_ioctl = on_ioctl,
    .mmap = on_mmap,
};

static int probe(struct pci_dev* pci, const struct pci_device_id* id) {
  struct board* board = devm_kzalloc(&pci->dev, sizeof *board, GFP_KERNEL);
  if (!board) return -ENOMEM;
  board->pci = pci;
  board->node = (struct miscdevice){
      .minor = MISC_DYNAMIC_MINOR, .name = KBUILD_MODNAME, .fops = &operations, .mode = 0666};
  mutex_init(&board->lock);
  init_waitqueue_head(&board->changed);
  pci_set_drvdata(pci, board);

  int error = pcim_enable_device(pci);
  if (!error) error = pcim_iomap_regions(pci, BIT(0) | BIT(1), KBUILD_MODNAME);
  if (!error) error = dma_set_mask(&pci->dev, DMA_BIT_MASK(60));
  if (!error) error = min(pci_alloc_irq_vectors(pci, 1, 1, PCI_IRQ_ALL_TYPES), 0);
  if (error) return error;
  board->bars = pcim_iomap_table(pci);
  pci_set_master(pci);

  error = devm_request_irq(&pci->dev, pci_irq_vector(pci, 0), on_interrupt, IRQF_SHARED,
                           KBUILD_MODNAME, board);
  if (!error) error = heddle_chip_boot(&board->chip);
  if (!error) error = misc_register(&board->node);
  if (error) heddle_chip_stop(&board->chip);
  return error;
}

static void remove(struct pci_dev* pci) {
  struct board* board = pci_get_drvdata(pci);
  misc_deregister(&board->node);
  wait_event(board->changed, atomic_read(&board->clients) == 0);
  mutex_lock(&board->lock);
  heddle_chip_stop(&board->chip);
  mutex_unlock(&board->lock);
}

static const struct pci_device_id ids[] = {{PCI_DEVICE(HEDDLE_PCI_VENDOR, HEDDLE_PCI_DEVICE)}, {}};
MODULE_DEVICE_TABLE(pci, ids);

static struct pci_driver heddle_driver = {
    .name = KBUILD_MODNAME, .id_table = ids, .probe = probe, .remove = remove};
module_pci_driver(heddle_driver);

MODULE_DESCRIPTION("Heddle GPU");
MODULE_LICENSE("GPL");
