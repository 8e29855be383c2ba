// The least firmware that serves the tutorial's driver: one packet at a time, on channel 0 only.
#include <stdint.h>

#include "rtl/spec/registers.h"

#define CP(name) (*(volatile uint32_t*)HEDDLE_CP_##name)

static volatile uint32_t packet[256];

static void command(uint32_t what, uint64_t address, volatile void* local, uint32_t size) {
  CP(ADDRESS_LOW) = address;
  CP(ADDRESS_HIGH) = address >> 32;
  CP(LOCAL) = (uint32_t)local;
  CP(SIZE) = size;
  CP(COMMAND) = what;
}

static void serve_packet(void) {
  const uint64_t ring = CP(RING_LOW) | (uint64_t)CP(RING_HIGH) << 32;
  uint32_t get = CP(GET), word = 0;
  do {  // Eight bytes at a time, since a packet may wrap.
    command(HEDDLE_COMMAND_READ, ring + get, packet + word, 8);
    get = (get + 8) % CP(RING_BYTES);
  } while ((word += 2) < (packet[0] >> 18) && word < 256);
  CP(TRACE) = (uint32_t)packet;
  const uint64_t address = packet[2] | (uint64_t)packet[3] << 32;
  switch (packet[0] & 0xffff) {
    case 2:
      command(HEDDLE_COMMAND_WRITE, address, packet + 4, packet[1]);
      break;
    case 3:
      for (int i = 0; i < 16; ++i) CP(JOB(i)) = packet[2 + i];
      CP(COMMAND) = HEDDLE_COMMAND_COPY;
      break;
    case 5:
      command(HEDDLE_COMMAND_LAUNCH, address, 0, 0);
      break;
    case 6:
      command(HEDDLE_COMMAND_WRITE, address, packet + 4, 8);
      CP(FENCE) = 1;
      break;
    default:
      CP(REFUSE) = 1;
  }
  CP(GET) = get;
}

__attribute__((naked, section(".start"))) void start(void) { __asm__("li sp, 0x10000; j main"); }

int main(void) {
  for (const char* text = "small firmware\n"; *text; ++text) CP(CONSOLE) = *text;
  CP(BOOTED) = 1;
  for (;;) {
    while (!(CP(READY) & 1)) __asm__ volatile("wfi");
    CP(SELECT) = 0;
    serve_packet();
  }
}
