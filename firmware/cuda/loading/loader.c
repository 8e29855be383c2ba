/* Leads a program's CUDA calls to Heddle, however it was linked, and changes no file. The dynamic
 * linker calls this library for each file that it loads, if LD_AUDIT names it: see rtld-audit(7).
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "detours.h"
#include "jumps.h"
#include "known_runtimes.h"
#include "symbols.h"

#define COUNT(array) (sizeof(array) / sizeof(array)[0])

static char* folder; /* Ours, with its last slash. */
static char* driver;
static char* runtimes[COUNT(kHeddleRuntimes)]; /* Null for one that was not built. */
static char** arguments; /* Null once the program's first libraries are loaded. */

__attribute__((constructor)) static void note_arguments(int count, char** words) {
  (void)count;
  arguments = words;
}

static int starts_with(const char* text, const char* start) {
  return strncmp(text, start, strlen(start)) == 0;
}

static char* beside_us(const char* file) {
  char* path = NULL;
  return asprintf(&path, "%s%s", folder, file) >= 0 && access(path, F_OK) == 0 ? path : NULL;
}

static void protect(void* start, size_t bytes, int protection) {
  const size_t into_page = (uintptr_t)start % (size_t)getpagesize();
  if (mprotect((char*)start - into_page, into_page + bytes, protection) == 0) return;
  dprintf(STDERR_FILENO, "heddle: cannot redirect CUDA calls: %m\n");
  _exit(1);
}

/* In this process only. */
static void overwrite(const struct link_map* object, struct symbols file, Elf64_Addr address,
                      const void* bytes, size_t count) {
  void* place = (void*)(object->l_addr + address);
  protect(place, count, PROT_READ | PROT_WRITE);
  memcpy(place, bytes, count);
  protect(place, count, protection_at(file, address));
}

/* The runtime's functions are those that our library of that version has too. */
static void redirect(const struct link_map* object, struct symbols theirs, const char* library) {
  const struct symbols ours = open_symbols(library, SHT_DYNSYM);
  for (size_t i = 0; i < theirs.count; ++i) {
    const char* name = function_name(theirs, i);
    if (!name || !(starts_with(name, "cuda") || starts_with(name, "__cuda"))) continue;
    if (!defines_function(ours, name)) continue;
    unsigned char jump[kJumpBytes];
    write_jump(jump, library, name);
    overwrite(object, theirs, theirs.entries[i].st_value, jump, sizeof jump);
  }
  close_symbols(ours);
}

static void redirect_static_runtime(const struct link_map* object, struct symbols symbols) {
  const int is_the_loaded_file = object->l_addr + symbols.dynamic == (uintptr_t)object->l_ld;
  if (!is_the_loaded_file || !defines_function(symbols, kHeddleRuntimeMark)) return;
  for (size_t i = 0; i < COUNT(runtimes); ++i) {
    if (runtimes[i] && defines_function(symbols, kHeddleRuntimes[i].mark))
      redirect(object, symbols, runtimes[i]);
  }
}

/* Under LD_AUDIT, glibc 2.36 lays out static thread-local storage before it has seen the program's
 * libraries, and one that needs much, such as ThreadSanitizer's or jemalloc, cannot load. None of
 * the program has run yet, so it starts again with room for that. */
static void make_room_for_thread_locals(const struct link_map* object, size_t bytes) {
  enum { kAlwaysFits = 512, kRoomForOthers = 1 << 14 };
  static const char kTunable[] = "glibc.rtld.optional_static_tls";
  const Elf64_Dyn* flags = object->l_ld;
  while (flags->d_tag != DT_NULL && flags->d_tag != DT_FLAGS) ++flags;
  if (bytes <= kAlwaysFits || !(flags->d_un.d_val & DF_STATIC_TLS)) return;
  const char* others = getenv("GLIBC_TUNABLES");
  if (others && strstr(others, kTunable)) return;
  char *tunables = NULL, *program = realpath("/proc/self/exe", NULL);
  if (!program ||
      asprintf(&tunables, "%s:%s=%zu", others ? others : "", kTunable, bytes + kRoomForOthers) < 0)
    return;
  setenv("GLIBC_TUNABLES", tunables + !others, 1);
  execv(program, arguments);
}

/* nvJitLink's header calls NAME as __NAME_13_0. */
static const char* detoured_name(const char* name) {
  name += strspn(name, "_");
  for (size_t i = 0; i < COUNT(kHeddleDetours); ++i) {
    if (strlen(kHeddleDetours[i]) == strcspn(name, "_") && starts_with(name, kHeddleDetours[i]))
      return kHeddleDetours[i];
  }
  return NULL;
}

/* Changing the loaded symbols catches calls, addresses that are taken, and dlsym alike. */
static void detour_compiler(const struct link_map* object) {
  const struct symbols symbols = open_symbols(object->l_name, SHT_DYNSYM);
  const size_t bytes = (symbols.count + 1) * sizeof(struct heddle_detour);
  struct heddle_detour* detours =
      mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (detours == MAP_FAILED) abort();
  for (size_t i = 0; i < symbols.count; ++i) {
    const char* name = function_name(symbols, i);
    if (!name || !(name = detoured_name(name))) continue;
    char ours[64];
    snprintf(ours, sizeof ours, "__cudaJit_%s", name);
    write_jump(detours[i].jump, driver, ours);
    Elf64_Sym entry = symbols.entries[i];
    detours[i].original = (void*)(object->l_addr + entry.st_value);
    entry.st_value = (uintptr_t)&detours[i] - object->l_addr;
    overwrite(object, symbols, symbols.entries_address + i * sizeof entry, &entry, sizeof entry);
  }
  protect(detours, bytes, PROT_READ | PROT_EXEC);
  close_symbols(symbols);
}

#pragma GCC visibility push(default)
/* The dynamic linker gives these their names and types. */
/* NOLINTBEGIN(readability-non-const-parameter, readability-inconsistent-declaration-parameter-name)
 */

unsigned la_version(unsigned version) {
  Dl_info self;
  if (!dladdr(kHeddleDetours, &self) || !strchr(self.dli_fname, '/')) return 0;
  folder = strndup(self.dli_fname, (size_t)(strrchr(self.dli_fname, '/') - self.dli_fname) + 1);
  driver = beside_us("libcuda.so.1");
  for (size_t i = 0; i < COUNT(runtimes); ++i) runtimes[i] = beside_us(kHeddleRuntimes[i].library);
  return driver ? version : 0;
}

void la_activity(uintptr_t* cookie, unsigned flag) {
  (void)cookie;
  if (flag == LA_ACT_CONSISTENT) arguments = NULL;
}

/* Comes before any run path is searched, and sees a library that is asked for by its path. */
char* la_objsearch(const char* name, uintptr_t* cookie, unsigned flag) {
  (void)cookie;
  if (flag != LA_SER_ORIG) return (char*)name;
  const char* file = basename(name);
  if (starts_with(file, "libcuda.so")) return driver;
  for (size_t i = 0; i < COUNT(runtimes); ++i) {
    if (runtimes[i] && starts_with(file, kHeddleRuntimes[i].library)) return runtimes[i];
  }
  return strcmp(file, "libcudart.so") == 0 ? driver : (char*)name;
}

/* Comes before the file's own code runs. */
unsigned la_objopen(struct link_map* object, Lmid_t space, uintptr_t* cookie) {
  (void)space, (void)cookie;
  if (starts_with(object->l_name, folder)) return 0;
  const char* file = basename(object->l_name);
  if (starts_with(file, "libnvrtc.") || starts_with(file, "libnvJitLink.")) detour_compiler(object);
  const int is_program = object->l_name[0] == 0;
  const struct symbols symbols =
      open_symbols(is_program ? "/proc/self/exe" : object->l_name, SHT_SYMTAB);
  if (arguments && !is_program) make_room_for_thread_locals(object, symbols.thread_local_bytes);
  redirect_static_runtime(object, symbols);
  close_symbols(symbols);
  return 0;
}

/* NOLINTEND(readability-non-const-parameter, readability-inconsistent-declaration-parameter-name)
 */
#pragma GCC visibility pop
