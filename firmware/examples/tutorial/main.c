// A program on the tutorial's driver, which runs kernels one after another:
//   tutorial FILE.hbin 'KERNEL GRID BLOCK DYNAMIC_SHARED_BYTES ARGUMENT...'...
// A shape is X[,Y,Z]. An argument is 5, 2.5, 2.5f, 64-bit numbers joined by commas for a structure,
// or @N for a buffer of N words, which is printed afterwards.
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "driver.h"

enum { kMaxArguments = 1024, kMaxArgumentWords = 512, kMaxBufferWords = 1 << 20 };
enum { kEnd, kWord, kLong, kString, kNullString };

union value {
  uint64_t words[kMaxArgumentWords];
  double f64;
  float f32;
};

// Gives an item's number, or the address of its string.
static uint64_t take_item(const char** items) {
  const char tag = **items, *bytes = *items + (tag != kEnd);
  const size_t size = tag == kString ? strlen(bytes) + 1 : tag == kNullString ? 0 : 4U * tag;
  uint64_t number = 0;
  *items = bytes + size;
  if (tag >= kString) return (uintptr_t)(tag == kString ? bytes : "(null)");
  memcpy(&number, bytes, size);
  return number;
}

void print_record(uint32_t kind, const char* items) {
  const char* format = kind == 1 ? (const char*)take_item(&items)
                                 : "%s:%u: %s: block %u,%u,%u, thread %u,%u,%u: `%s` failed\n";
  for (; *format; ++format) {
    if (*format != '%' || *++format == '%') {
      putchar(*format);
      continue;
    }
    char conversion[64] = "%", *end = conversion + 1;
    for (; *format && end < conversion + 48 && strchr("-+ #.0123456789*hlzjt", *format); ++format)
      end +=
          *format == '*' ? sprintf(end, "%d", (int)take_item(&items)) : sprintf(end, "%c", *format);
    if (!(*end = *format) || !strchr("diuoxXcspaAeEfFgG", *end)) return;
    const union value value = {{take_item(&items)}};
    strchr("aAeEfFgG", *end) ? printf(conversion, value.f64) : printf(conversion, value.words[0]);
  }
}

static void parse_value(char* text, union value* value) {
  if (strchr(text, '.') && strchr(text, 'f')) {
    value->f32 = strtof(text, NULL);
  } else if (strchr(text, '.')) {
    value->f64 = strtod(text, NULL);
  } else {
    for (int i = 0; i < kMaxArgumentWords && *text; text += *text == ',')
      value->words[i++] = strtoull(text, &text, 0);
  }
}

static bool run_request(char* request) {
  static union value values[kMaxArguments];
  void* arguments[kMaxArguments];
  uint32_t grid[3] = {1, 1, 1}, block[3] = {1, 1, 1}, buffer_words[kMaxArguments] = {0}, count = 0;
  const char *name = strtok(request, " "), *blocks = strtok(NULL, " ");
  const char *threads = strtok(NULL, " "), *shared = strtok(NULL, " ");
  if (!shared) errx(2, "a launch is 'KERNEL GRID BLOCK DYNAMIC_SHARED_BYTES ARGUMENT...'");
  sscanf(blocks, "%u,%u,%u", grid, grid + 1, grid + 2);
  sscanf(threads, "%u,%u,%u", block, block + 1, block + 2);
  for (char* text; count < kMaxArguments && (text = strtok(NULL, " ")); ++count) {
    arguments[count] = &values[count];
    if (sscanf(text, "@%u", &buffer_words[count]) != 1) {
      parse_value(text, &values[count]);
    } else if (buffer_words[count] <= kMaxBufferWords) {
      values[count].words[0] = allocate(4 * buffer_words[count]);
    } else {
      errx(2, "a buffer has at most %d words", kMaxBufferWords);
    }
  }
  if (!launch(name, grid, block, atoi(shared), count, arguments)) return false;
  for (uint32_t i = 0; i < count; ++i) {
    const int32_t* words = download(values[i].words[0], 4 * buffer_words[i]);
    for (uint32_t left = buffer_words[i]; left-- > 0;) printf("%d%c", *words++, left ? ' ' : '\n');
  }
  return true;
}

int main(int argc, char** argv) {
  if (argc < 3) errx(2, "give FILE.hbin and 'KERNEL GRID BLOCK DYNAMIC_SHARED_BYTES ARGUMENT...'");
  FILE* hbin = fopen(argv[1], "rb");
  if (!hbin) err(2, "%s", argv[1]);
  open_chip(hbin);
  bool all_ended = true;
  for (int i = 2; i < argc; ++i) all_ended &= run_request(argv[i]);
  return all_ended ? 0 : 3;
}
