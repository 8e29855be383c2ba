// Recovering from a hang: a launch that takes too long is stopped, and dead firmware is booted
// again.
//   tutorial_watchdog kernels.hbin KERNEL...
// Each KERNEL runs in one thread, on the address of one word that all of them share.
#include <err.h>

#include "driver.h"
#include "rtl/spec/registers.h"

enum { kPatienceNs = 200000 };

void print_record(uint32_t kind, const char* items) { (void)kind, (void)items; }

static bool firmware_answers(void) {
  set(HEDDLE_FIRMWARE_PING, 1);
  for (int polls = 0; polls < 100; ++polls) {
    if (!get(HEDDLE_FIRMWARE_PING)) return true;
  }
  return false;
}

// The driver then finds its channel stopped or gone, and enables it afresh.
static void recover(uint32_t causes) {
  if (!(causes & (HEDDLE_INTERRUPT_STATUS_ALARM | HEDDLE_INTERRUPT_STATUS_TRAP))) return;
  if (firmware_answers()) {
    puts("stopping the channel");
    set(HEDDLE_CONTROL_STOP(0), 1);
  } else {
    puts("resetting the chip");
    boot();
  }
}

int main(int argc, char** argv) {
  FILE* hbin = argc > 2 ? fopen(argv[1], "rb") : NULL;
  if (!hbin) errx(2, "give the .hbin of the tutorial's kernels, and names of kernels");
  on_interrupt = recover;
  open_chip(hbin);
  uint64_t word = allocate(4);
  const uint32_t one[] = {1, 1, 1};
  for (int i = 2; i < argc; ++i) {
    set(HEDDLE_INTERRUPT_ENABLE, get(HEDDLE_INTERRUPT_ENABLE) | HEDDLE_INTERRUPT_ENABLE_ALARM);
    set(HEDDLE_ALARM, kPatienceNs);
    const bool ended = launch(argv[i], one, one, 0, 1, (void*[]){&word});
    set(HEDDLE_ALARM, 0);
    printf("%s %s\n", argv[i], ended ? "ended" : "was given up");
  }
  printf("%d\n", *(const int*)download(word, 4));
}
