#include "tlm/semantics/virtual_memory.h"

#include "tlm/protocol/page_walk.h"

namespace heddle::model {

void VirtualMemory::forget() {
  epoch_ += kEpochUnit;
  if (epoch_ != 0) return;
  pages_.assign(kPages, {});
  epoch_ = kEpochUnit;
}

const VirtualMemory::Page* VirtualMemory::refill(std::uint64_t number) {
  const Translate page = translate_(number << HEDDLE_PAGE_SHIFT);
  if (!page.mapped) return nullptr;
  std::uint8_t* bytes = memory_.direct(page.physical, HEDDLE_PAGE_BYTES);
  return &(pages_[number % kPages] = {number | epoch_, page.physical, bytes, !page.allows(true)});
}

bool VirtualMemory::read(std::uint64_t address, void* bytes, std::size_t size) {
  return for_each_page(address, size, [&](std::uint64_t at, std::size_t done, std::size_t count) {
    const Page* page = find(at);
    return page != nullptr && memory_.read(page->physical + at % HEDDLE_PAGE_BYTES,
                                           static_cast<std::uint8_t*>(bytes) + done, count);
  });
}

bool VirtualMemory::write(std::uint64_t address, const void* bytes, std::size_t size) {
  return for_each_page(address, size, [&](std::uint64_t at, std::size_t done, std::size_t count) {
    const Page* page = find(at);
    return page != nullptr && !page->read_only &&
           memory_.write(page->physical + at % HEDDLE_PAGE_BYTES,
                         static_cast<const std::uint8_t*>(bytes) + done, count);
  });
}

}  // namespace heddle::model
