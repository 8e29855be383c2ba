/* A whole driver, from reset to a finished kernel. docs/drivers.md walks through it.
 *
 * Usage: tutorial_driver FILE.hbin, with HEDDLE_SOCKET set. The file's first kernel takes one
 * pointer, and each of its 32 threads stores a word there. It is run twice: with a wild pointer, to
 * show recovery, and with a good one. */
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "firmware/compiler/hbin_format.h"
#include "firmware/driver/client.h"
#include "rtl/spec/launch.h"
#include "rtl/spec/packets.h"
#include "rtl/spec/page_table.h"
#include "rtl/spec/pci.h"
#include "rtl/spec/registers.h"

enum { THREADS = 32, RING_ORDER = 12, STACK_BYTES = 256, FLOW_STACK_ENTRIES = 256 };
/* The address space: two pages of host memory, and video memory at its own physical addresses. */
enum { HOST = 0x1000, HEAP = HEDDLE_LARGE_PAGE_BYTES, HEAP_END = HEDDLE_BAR1_BYTES };

static struct heddle_client* bus;
static _Alignas(4096) struct {
  char ring[1 << RING_ORDER];
  volatile uint64_t fence;
  uint32_t results[THREADS];
  char rest_of_page[4096 - 8 - 4 * THREADS];
} host;
static uint32_t put;
static char file[16 << 20];

#define ON_CHIP(member) (HOST + (uint64_t)((char*)&host.member - (char*)&host))

static void require(int condition, const char* complaint) {
  if (condition) return;
  fprintf(stderr, "tutorial_driver: %s\n",
          bus && heddle_error(bus) ? heddle_error(bus) : complaint);
  exit(1);
}

/* 1. Boot. */
static void boot(void) {
  const uint16_t command = HEDDLE_PCI_COMMAND_MEMORY | HEDDLE_PCI_COMMAND_MASTER;
  heddle_write(bus, HEDDLE_SPACE_CONFIG, HEDDLE_PCI_COMMAND, &command, sizeof command);
  require(heddle_read32(bus, HEDDLE_ID) == HEDDLE_ID_RESET, "not a Heddle chip");
  heddle_write32(bus, HEDDLE_RESET, 1);

  static char firmware[HEDDLE_SRAM_BYTES];
  const uint32_t size = heddle_read32(bus, HEDDLE_ROM_SIZE);
  heddle_read(bus, HEDDLE_SPACE_BAR0, HEDDLE_ROM(0), firmware, size);
  heddle_write(bus, HEDDLE_SPACE_BAR0, HEDDLE_SRAM(0), firmware, size);
  heddle_write32(bus, HEDDLE_FIRMWARE_START, 1);
  uint32_t state;
  while ((state = heddle_read32(bus, HEDDLE_FIRMWARE_STATE)) == HEDDLE_FIRMWARE_BOOTING) continue;
  require(state == HEDDLE_FIRMWARE_READY, "the firmware trapped");
  heddle_write32(bus, HEDDLE_INTERRUPT_ENABLE,
                 HEDDLE_INTERRUPT_ENABLE_FENCE | HEDDLE_INTERRUPT_ENABLE_FAULT);
}

/* 2. Memory. The table of level n is page n of video memory. */
static void poke(uint64_t address, const void* data, size_t size) {
  heddle_write(bus, HEDDLE_SPACE_BAR1, address, data, size);
}

static void map(unsigned level, uint64_t address, uint64_t physical, uint64_t flags) {
  const uint64_t entry = heddle_page_table_entry(physical, flags);
  poke(level * HEDDLE_PAGE_BYTES + 8 * heddle_page_table_index(address, level), &entry, 8);
}

static void build_page_tables(void) {
  for (uint32_t page = 0; page < HEAP_END / HEAP; ++page) heddle_write32(bus, HEDDLE_SCRUB, page);
  for (unsigned level = 3; level > 0; --level) map(level, 0, (level - 1) * HEDDLE_PAGE_BYTES, 0);
  for (uint64_t at = HEAP; at < HEAP_END; at += HEAP) map(1, at, at, HEDDLE_PTE_LARGE);
  const uint64_t bus_address = heddle_grant(bus, &host, sizeof host, 0);
  require(bus_address != 0, "no DMA");
  for (uint64_t at = 0; at < sizeof host; at += HEDDLE_PAGE_BYTES) {
    map(0, HOST + at, HEDDLE_PHYSICAL_SYSTEM | (bus_address + at), 0);
  }
}

/* Allocates video memory, and copies `data` there if it is not null. */
static uint64_t place(const void* data, uint64_t size) {
  static uint64_t next = HEAP;
  const uint64_t address = next;
  next += (size + 255) / 256 * 256;
  require(next <= HEAP_END, "out of video memory");
  if (data) poke(address, data, size);
  return address;
}

/* 3. A channel. Opening it again is also how it recovers. */
static void open_channel(void) {
  heddle_write32(bus, HEDDLE_SETUP_ENABLE(0), 0);
  while (heddle_read32(bus, HEDDLE_CHANNEL_BUSY(0)) == 1) continue;
  heddle_write32(bus, HEDDLE_SETUP_ROOT_LOW(0), 3 * HEDDLE_PAGE_BYTES);
  heddle_write32(bus, HEDDLE_SETUP_RING_LOW(0), HOST);
  heddle_write32(bus, HEDDLE_SETUP_RING_ORDER(0), RING_ORDER);
  heddle_write32(bus, HEDDLE_SETUP_ENABLE(0), 1);
  put = 0;
}

static void push(const struct heddle_packet_header* packet) {
  for (unsigned i = 0; i < packet->size_bytes; ++i, put = (put + 1) % sizeof host.ring) {
    host.ring[put] = ((const char*)packet)[i];
  }
}

/* Runs what was pushed, and returns why the channel stopped, if it did. */
static uint32_t finish(void) {
  const struct heddle_semaphore_packet release = {
      {HEDDLE_PACKET_RELEASE, sizeof release, HEDDLE_RELEASE_INTERRUPT},
      ON_CHIP(fence),
      host.fence + 1};
  push(&release.header);
  heddle_write32(bus, HEDDLE_CHANNEL_PUT(0), put);
  for (;;) {
    const enum heddle_wake wake = heddle_wait(bus, 1000000);
    heddle_write32(bus, HEDDLE_INTERRUPT_STATUS, heddle_read32(bus, HEDDLE_INTERRUPT_STATUS));
    const uint32_t cause = heddle_read32(bus, HEDDLE_CHANNEL_CAUSE(0));
    if (cause != HEDDLE_CAUSE_NONE || host.fence == release.value) return cause;
    require(wake != HEDDLE_WAKE_IDLE, "the channel hangs");
  }
}

/* 4. The module. */
static void* section(const char* name, size_t* size) {
  const Elf64_Ehdr* elf = (Elf64_Ehdr*)file;
  const Elf64_Shdr* sections = (Elf64_Shdr*)(file + elf->e_shoff);
  const Elf64_Shdr* found = sections;
  while (strcmp(file + sections[elf->e_shstrndx].sh_offset + found->sh_name, name) != 0) ++found;
  if (size) *size = found->sh_size;
  return file + found->sh_offset;
}

static const struct heddle_hbin_variable* variables;
static size_t variable_count;
static uint64_t* variable_addresses;

static void relocate(uint64_t base, struct heddle_hbin_range range) {
  const char* names = section(".strtab", NULL);
  const struct heddle_hbin_relocation* all = section(".heddle.relocations", NULL);
  for (const struct heddle_hbin_relocation* each = all + range.first; range.count--; ++each) {
    size_t i = 0;
    while (i < variable_count && strcmp(names + variables[i].name, names + each->variable)) ++i;
    require(i < variable_count, "the kernel needs a variable from elsewhere");
    const uint64_t value = (variable_addresses[i] + each->addend) >> each->shift;
    poke(base + each->offset, &value, each->size_bytes);
  }
}

static struct heddle_launch load_first_kernel(void) {
  const char* data = section(".data", NULL);
  const uint64_t user_bank = place(NULL, HEDDLE_CONSTANT_BANK_BYTES);
  variables = section(".heddle.variables", &variable_count);
  variable_count /= sizeof *variables;
  variable_addresses = calloc(variable_count + 1, sizeof(uint64_t));
  for (size_t i = 0; i < variable_count; ++i) {
    variable_addresses[i] = variables[i].space == HEDDLE_HBIN_CONSTANT
                                ? user_bank + variables[i].bank_offset
                                : place(NULL, variables[i].size_bytes);
    poke(variable_addresses[i], data + variables[i].initial.first, variables[i].initial.count);
  }
  for (size_t i = 0; i < variable_count; ++i)
    relocate(variable_addresses[i], variables[i].relocations);

  const struct heddle_hbin_kernel* kernel = section(".heddle.kernels", NULL);
  const uint64_t* text = section(".text", NULL);
  const uint64_t literals = place(data + kernel->literals.first, kernel->literals.count);
  relocate(literals, kernel->relocations);
  const uint64_t warps =
      heddle_read32(bus, HEDDLE_LIMIT_SMS) * heddle_read32(bus, HEDDLE_LIMIT_WARPS_PER_SM);
  const uint32_t local_bytes =
      (kernel->local_bytes + kernel->recursive * STACK_BYTES + 15) / 16 * 16;
  return (struct heddle_launch){
      .version = HEDDLE_LAUNCH_VERSION,
      .invalidate = HEDDLE_INVALIDATE_CODE | HEDDLE_INVALIDATE_CONSTANTS | HEDDLE_INVALIDATE_L1,
      .grid = {1, 1, 1},
      .block = {THREADS, 1, 1},
      .registers = kernel->registers,
      .shared_bytes = kernel->shared_bytes,
      .local_bytes = local_bytes,
      .flow_stack_entries = FLOW_STACK_ENTRIES,
      .code_words = kernel->code.count,
      .code_address = place(text + kernel->code.first, 8 * kernel->code.count),
      .local_address = place(NULL, warps * 32 * local_bytes),
      .flow_stack_address = place(NULL, warps * FLOW_STACK_ENTRIES * HEDDLE_FLOW_ENTRY_BYTES),
      .shared_window = HEAP_END,
      .local_window = HEAP_END + HEDDLE_WINDOW_BYTES,
      .debug_record = place(data + kernel->debug_record.first, kernel->debug_record.count),
      .banks = {[HEDDLE_BANK_LITERALS] = {literals, kernel->literals.count, 0},
                [HEDDLE_BANK_USER] = {user_bank, HEDDLE_CONSTANT_BANK_BYTES, 0}}};
}

/* 5. A launch. */
static uint32_t run(struct heddle_launch launch, uint64_t pointer) {
  struct {
    struct heddle_launch_constants constants;
    uint64_t parameter;
  } bank;
  const uint64_t bank_address = place(NULL, sizeof bank);
  bank.constants = (struct heddle_launch_constants){{THREADS, 1, 1},
                                                    {1, 1, 1},
                                                    0,
                                                    launch.local_bytes,
                                                    launch.shared_window,
                                                    launch.local_window,
                                                    launch.banks[HEDDLE_BANK_USER].address,
                                                    bank_address};
  bank.parameter = pointer;
  poke(bank_address, &bank, sizeof bank);
  launch.banks[HEDDLE_BANK_LAUNCH] = (struct heddle_constant_bank){bank_address, sizeof bank, 0};

  const struct heddle_address_packet start = {{HEDDLE_PACKET_LAUNCH, sizeof start, 0},
                                              place(&launch, sizeof launch)};
  const struct heddle_copy_packet download = {{HEDDLE_PACKET_COPY, sizeof download, 0},
                                              {ON_CHIP(results), 0, 0},
                                              {pointer, 0, 0},
                                              sizeof host.results,
                                              1,
                                              1};
  push(&start.header);
  push(&download.header);
  return finish();
}

int main(int argc, char* argv[]) {
  FILE* input = argc == 2 ? fopen(argv[1], "rb") : NULL;
  require(input && fread(file, 1, sizeof file, input) > 0 && feof(input) &&
              ((Elf64_Ehdr*)file)->e_machine == HEDDLE_HBIN_MACHINE,
          "give one .hbin file");
  fclose(input);
  bus = heddle_connect(NULL);
  require(bus != NULL, "out of memory");
  boot();
  build_page_tables();
  open_channel();
  const struct heddle_launch launch = load_first_kernel();

  require(run(launch, 0x7000000) == HEDDLE_CAUSE_KERNEL_FAULT, "the wild pointer did not fault");
  printf("fault %u at address %#x\n", heddle_read32(bus, HEDDLE_CHANNEL_FAULT_KIND(0)),
         heddle_read32(bus, HEDDLE_CHANNEL_FAULT_ADDRESS_LOW(0)));
  open_channel();

  require(run(launch, place(NULL, sizeof host.results)) == HEDDLE_CAUSE_NONE, "the kernel failed");
  for (unsigned i = 0; i < THREADS; ++i)
    printf("%u%c", host.results[i], i + 1 < THREADS ? ' ' : '\n');
  heddle_disconnect(bus);
  return 0;
}
