// Paging on demand: a range of addresses gets video memory only where the chip touches it.
//   tutorial_paging kernels.hbin
#include <err.h>

#include "driver.h"
#include "firmware/driver/client.h"
#include "rtl/spec/page_table.h"
#include "rtl/spec/registers.h"

enum { kMB = 1 << 20, kRangeStart = 512 * kMB, kRangeBytes = 256 * kMB };

static uint32_t free_page;  // Large pages are taken from the top of video memory.

void print_record(uint32_t kind, const char* items) { (void)kind, (void)items; }

// The fault names the entry that is missing. The driver's tables lie within BAR1's first window.
static void map_page(uint32_t entry_address) {
  uint64_t entry = 0;
  heddle_read(bus, HEDDLE_SPACE_BAR1, entry_address, &entry, sizeof entry);
  if (entry & HEDDLE_PTE_VALID) return;  // For another fault in the same large page.
  set(HEDDLE_SCRUB, --free_page);
  entry = heddle_page_table_entry(free_page * HEDDLE_LARGE_PAGE_BYTES, HEDDLE_PTE_LARGE);
  heddle_write(bus, HEDDLE_SPACE_BAR1, entry_address, &entry, sizeof entry);
}

static void serve_faults(uint32_t causes) {
  if (!(causes & HEDDLE_INTERRUPT_STATUS_PAGE_FAULT)) return;
  const uint32_t end = get(HEDDLE_FAULT_RING_PUT);
  for (uint32_t next = get(HEDDLE_FAULT_RING_GET); next != end; ++next) {
    const uint32_t i = next % HEDDLE_FAULT_RING_ENTRIES;
    const uint64_t address = (uint64_t)get(HEDDLE_FAULT_RING_ADDRESS_HIGH(i)) << 32 |
                             get(HEDDLE_FAULT_RING_ADDRESS_LOW(i));
    const bool is_ours = address - kRangeStart < kRangeBytes;
    printf("%s %#llx\n", is_ours ? "mapping" : "cancelling", (unsigned long long)address);
    is_ours ? map_page(get(HEDDLE_FAULT_RING_ENTRY_ADDRESS_LOW(i)))
            : set(HEDDLE_CONTROL_CANCEL(get(HEDDLE_FAULT_RING_CHANNEL(i))), 1);
  }
  set(HEDDLE_FAULT_RING_GET, end);
  set(HEDDLE_REPLAY, 1);
}

// Thread t adds t + 1 to the word that lies t * 16 MB after the address.
static bool scatter(uint64_t address, uint32_t threads) {
  int32_t stride_words = 4 * kMB;
  return launch("scatter", (uint32_t[]){1, 1, 1}, (uint32_t[]){threads, 1, 1}, 0, 2,
                (void*[]){&address, &stride_words});
}

int main(int argc, char** argv) {
  FILE* hbin = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (!hbin) errx(2, "give the .hbin of the tutorial's kernels");
  open_chip(hbin);
  free_page = get(HEDDLE_INFO_VIDEO_MEGABYTES) / 2;
  on_interrupt = serve_faults;
  set(HEDDLE_INTERRUPT_ENABLE, get(HEDDLE_INTERRUPT_ENABLE) | HEDDLE_INTERRUPT_ENABLE_PAGE_FAULT);
  set(HEDDLE_CONTROL_REPLAYABLE(0), 1);

  if (!scatter(kRangeStart, 3)) return 1;
  // The last of these pages is first touched by the copy engine.
  for (int i = 0; i < 4; ++i) printf("%d\n", *(const int*)download(kRangeStart + i * 16 * kMB, 4));
  return scatter(kRangeStart + kRangeBytes, 1) ? 1 : 0;
}
