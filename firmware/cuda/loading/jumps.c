#define _GNU_SOURCE
#include "jumps.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct destination {
  void* address; /* At first that of heddle_first_jump. */
  const char* library;
  char function[];
};

/* No library may be loaded from within the dynamic linker's calls to us, so it is done here. */
__attribute__((used)) static void* find_destination(struct destination* to) {
  void* library = dlmopen(LM_ID_BASE, to->library, RTLD_NOW);
  void* address = library ? dlsym(library, to->function) : NULL;
  if (!address) {
    dprintf(STDERR_FILENO, "heddle: %s\n", dlerror());
    _exit(1);
  }
  __atomic_store_n(&to->address, address, __ATOMIC_RELEASE);
  return address;
}

/* Takes the destination in r11, and keeps the arguments. No CUDA call has any in SSE registers. */
__attribute__((visibility("hidden"))) extern char heddle_first_jump[];
__asm__(
    ".pushsection .text\n"
    "heddle_first_jump:\n"
    "  push %rax; push %rdi; push %rsi; push %rdx; push %rcx; push %r8; push %r9\n"
    "  mov %r11, %rdi\n"
    "  call find_destination\n"
    "  mov %rax, %r11\n"
    "  pop %r9; pop %r8; pop %rcx; pop %rdx; pop %rsi; pop %rdi; pop %rax\n"
    "  jmp *%r11\n"
    ".popsection");

void write_jump(unsigned char* code, const char* library, const char* function) {
  static const unsigned char kMoveToR11[] = {0x49, 0xbb}, kJumpThroughR11[] = {0x41, 0xff, 0x23};
  struct destination* to = malloc(sizeof *to + strlen(function) + 1);
  if (!to) abort();
  to->address = heddle_first_jump;
  to->library = library;
  memcpy(to->function, function, strlen(function) + 1);
  code = mempcpy(code, kMoveToR11, sizeof kMoveToR11);
  code = mempcpy(code, &to, sizeof(void*));
  memcpy(code, kJumpThroughR11, sizeof kJumpThroughR11);
}
