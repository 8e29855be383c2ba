// SystemC's library fills 3 MB of the heap as it loads, and the faults on those pages took a tenth
// of a short run. A timed run then wanders over more pages than the host's TLB holds. So before any
// library starts, the heap is made to begin with huge pages.
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <systemc>

namespace {

constexpr std::size_t kPageBytes = 4096, kHugePageBytes = 2 << 20, kBytes = 12 * kHugePageBytes;

void begin_heap_with_huge_pages(int /*argc*/, char** /*argv*/, char** /*environment*/) {
  // malloc touches its first page at once, so that must lie before them.
  auto* const end = static_cast<char*>(sbrk(0));
  const std::size_t gap = -(reinterpret_cast<std::uintptr_t>(end) + kPageBytes) % kHugePageBytes;
  sbrk(static_cast<std::intptr_t>(gap));
  mallopt(M_MMAP_THRESHOLD, kBytes + kHugePageBytes);
  mallopt(M_TRIM_THRESHOLD, 2 * kBytes);
  void* volatile room = std::malloc(kPageBytes + kBytes);
  madvise(end + gap + kPageBytes, kBytes, MADV_HUGEPAGE);
  std::free(room);
}

[[gnu::used, gnu::section(".preinit_array")]] const auto kBeforeLibraries =
    &begin_heap_with_huge_pages;

// Those 3 MB hold a concatenation's value for the length of an expression. The model can use most.
[[gnu::constructor]] void take_back_scratch_space() { sc_core::sc_temp_heap.initialize(256 << 10); }

}  // namespace
