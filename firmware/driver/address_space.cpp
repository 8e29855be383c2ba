#include "firmware/driver/address_space.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "rtl/spec/page_table.h"
#include "rtl/spec/round_up.h"

namespace heddle::driver {
namespace {

constexpr std::uint64_t kPage = HEDDLE_PAGE_BYTES;
constexpr std::uint64_t kLargePage = HEDDLE_LARGE_PAGE_BYTES;
constexpr std::uint64_t kGranule = 256;
constexpr std::uint64_t kGigabyte = 1 << 30;
constexpr std::uint64_t kWideArenaBytes = 256 * kGigabyte;

Arena make_arena(unsigned address_bits, std::uint64_t narrow_size) {
  if (address_bits == 32) {
    return Arena{{kGigabyte / 4, 4 * kGigabyte, std::min(narrow_size, 2 * kGigabyte)}};
  }
  // The first lies above ASan's shadow memory, and below where Linux puts programs and libraries.
  // ThreadSanitizer leaves a program only the second.
  return Arena{{1ULL << 45, 1ULL << 46, kWideArenaBytes}, {1ULL << 36, 1ULL << 39, 64 * kGigabyte}};
}

std::uint64_t number_of(const std::byte* pointer) {
  return reinterpret_cast<std::uint64_t>(pointer);
}

std::byte* pointer_to(Address address) { return reinterpret_cast<std::byte*>(address); }

/// The last entry that starts at or below `address`.
template <class Map>
const typename Map::value_type* entry_below(const Map& map, std::uint64_t address) {
  const auto after = map.upper_bound(address);
  return after == map.begin() ? nullptr : &*std::prev(after);
}

}  // namespace

OutOfMemory::OutOfMemory(Memory memory, std::uint64_t size_bytes)
    : InputError(fmt::format("there is no room for {} more bytes of {} memory", size_bytes,
                             memory == Memory::kVideo ? "video" : "pinned")) {}

AddressSpace::Ranges::Ranges(unsigned address_bits, std::uint64_t video_bytes)
    : video(make_arena(address_bits, video_bytes * 3 / 2)),
      pinned(make_arena(address_bits, kGigabyte)),
      host_pages(make_arena(address_bits, kGigabyte / 2)),
      driver(make_arena(address_bits, kGigabyte / 8)),
      windows(pinned.take(2 * HEDDLE_WINDOW_BYTES, HEDDLE_WINDOW_BYTES)) {}

bool AddressSpace::Ranges::holds(std::uint64_t address) const {
  return video.holds(address) || pinned.holds(address) || host_pages.holds(address) ||
         driver.holds(address);
}

AddressSpace::AddressSpace(Port& port, const Properties& properties)
    : port_(port), video_bytes_(properties.video_bytes) {
  const unsigned address_bits = properties.limits.address_bits;
  (address_bits == 32 ? narrow_ : wide_).emplace(address_bits, video_bytes_);
}

void AddressSpace::use_32_bit_addresses() {
  if (!narrow_) narrow_.emplace(32, video_bytes_);
}

bool AddressSpace::has_buffers_above_4_gb() const {
  return std::any_of(records_.lower_bound(4 * kGigabyte), records_.end(), [](const auto& entry) {
    return entry.second.allocation.use <= Use::kGuarded;
  });
}

bool AddressSpace::holds(std::uint64_t address) const {
  return newest().holds(address) || (wide_ && wide_->holds(address));
}

Address AddressSpace::allocate(Memory memory, std::uint64_t size_bytes, std::uint64_t alignment,
                               Use use) {
  static const std::uint64_t host_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  const bool video = memory == Memory::kVideo;
  if (size_bytes > (video ? video_bytes_ : host_bytes)) return 0;
  Record record{{memory, 0, nullptr, std::max<std::uint64_t>(size_bytes, 1), use}};
  const bool packed =
      use == Use::kBuffer || use == Use::kVariable || (use == Use::kDriver && video);
  alignment = std::max(alignment, kGranule);
  if (!(packed ? place_packed(record, alignment) : place_guarded(record, alignment))) {
    if (record.taken.start != 0)
      record.arena->give_back(record.taken.start, record.taken.size_bytes);
    return 0;
  }
  if (!video) record.allocation.host = pointer_to(record.allocation.address);
  return add(record);
}

Address AddressSpace::demand(Memory memory, std::uint64_t size_bytes, std::uint64_t alignment,
                             Use use) {
  if (const Address address = allocate(memory, size_bytes, alignment, use)) return address;
  throw OutOfMemory(memory, size_bytes);
}

Address AddressSpace::add(const Record& record) {
  return records_.emplace(record.allocation.address, record).first->first;
}

bool AddressSpace::place_packed(Record& record, std::uint64_t alignment) {
  Allocation& allocation = record.allocation;
  const bool video = allocation.memory == Memory::kVideo;
  Arena& arena = !video                           ? newest().pinned
                 : allocation.use == Use::kDriver ? newest().driver
                                                  : newest().video;
  const std::uint64_t size = round_up(allocation.size_bytes, kGranule);
  allocation.address = allocation.use == Use::kVariable ? arena.take_from_top(size, alignment)
                                                        : arena.take(size, alignment);
  record.arena = &arena;
  record.taken = {allocation.address, size};
  if (allocation.address == 0) return false;

  const Address first = allocation.address / kLargePage * kLargePage;
  const Address end = round_up(record.taken.end(), kLargePage);
  // Only the outermost pages can be in use already.
  const Address first_new = first + kLargePage * large_page_users_.count(first);
  const Address end_new = end - kLargePage * large_page_users_.count(end - kLargePage);
  if (first_new < end_new && !map_shared_pages(allocation, {first_new, end_new - first_new})) {
    return false;
  }
  for (Address page = first; page < end; page += kLargePage) {
    if (large_page_users_[page]++ == 0 || video) continue;
    const Address from = std::max(page, allocation.address);
    std::memset(pointer_to(from), 0, std::min(page + kLargePage, record.taken.end()) - from);
  }
  return true;
}

bool AddressSpace::map_shared_pages(const Allocation& allocation, Span pages) {
  if (allocation.memory == Memory::kVideo) return map(allocation, pages);
  // Host memory is unmapped as it was mapped, and these pages will go one by one.
  for (Address page = pages.start; page < pages.end(); page += kLargePage) {
    if (map(allocation, {page, kLargePage})) continue;
    while (page > pages.start) unmap(allocation.memory, {page -= kLargePage, kLargePage});
    return false;
  }
  return true;
}

bool AddressSpace::place_guarded(Record& record, std::uint64_t alignment) {
  Allocation& allocation = record.allocation;
  const bool video = allocation.memory == Memory::kVideo;
  const std::uint64_t guard = std::max(video ? kLargePage : kPage, alignment);
  const std::uint64_t mapped = round_up(
      allocation.size_bytes, video && allocation.use == Use::kScratch ? kLargePage : kPage);
  const std::uint64_t size = round_up(mapped, guard) + 2 * guard;
  record.arena = video ? &newest().video : &newest().host_pages;
  record.taken = {record.arena->take_from_top(size, guard), size};
  record.own_pages = {record.taken.start + guard, mapped};
  allocation.address = (record.own_pages.end() - allocation.size_bytes) / alignment * alignment;
  return record.taken.start != 0 && map(allocation, record.own_pages);
}

bool AddressSpace::map(const Allocation& allocation, Span pages) {
  const auto [start, size] = pages;
  if (allocation.memory == Memory::kVideo) {
    if (!port_.map_video(start, size)) return false;
  } else if (!Arena::replace_pages(start, size, true) ||
             !port_.map_host(start, {pointer_to(start), size}, false)) {
    Arena::replace_pages(start, size, false);
    return false;
  }
  if (allocation.use == Use::kDriver) port_.protect(start, size);
  return true;
}

void AddressSpace::unmap(Memory memory, Span pages) {
  if (memory == Memory::kVideo) return port_.unmap_video(pages.start, pages.size_bytes);
  port_.unmap_host(pages.start);
  if (memory == Memory::kPinned) Arena::replace_pages(pages.start, pages.size_bytes, false);
}

Address AddressSpace::register_host(std::span<std::byte> bytes) {
  const std::uint64_t offset = number_of(bytes.data()) % kPage;
  const std::uint64_t size = round_up(offset + bytes.size(), kPage);
  Arena& arena = newest().host_pages;
  const Span pages{arena.take(size, kPage), size};
  if (pages.start == 0) return 0;
  if (!port_.map_host(pages.start, {bytes.data() - offset, size}, true)) {
    arena.give_back(pages.start, size);
    return 0;
  }
  const Allocation allocation{Memory::kRegistered, pages.start + offset, bytes.data(),
                              bytes.size()};
  return registrations_[number_of(bytes.data())] = add({allocation, &arena, pages, pages});
}

Address AddressSpace::reserve(std::uint64_t size_bytes, std::uint64_t alignment) {
  if (std::max(size_bytes, alignment) > kWideArenaBytes) return 0;
  return newest().video.take(size_bytes, std::max(alignment, kLargePage));
}

void AddressSpace::release(Address address, std::uint64_t size_bytes) {
  (newest().holds(address) ? newest() : *wide_).video.give_back(address, size_bytes);
}

void AddressSpace::add_mapped(Address address, std::uint64_t size_bytes) {
  add({{Memory::kVideo, address, nullptr, size_bytes}});
}

void AddressSpace::reuse(Address address, std::uint64_t size_bytes) {
  records_.at(address).allocation.size_bytes = size_bytes;
}

void AddressSpace::free(Address address) {
  const auto [allocation, arena, taken, own_pages] = records_.at(address);
  records_.erase(address);
  if (arena == nullptr) return;
  if (allocation.memory == Memory::kRegistered) registrations_.erase(number_of(allocation.host));
  arena->give_back(taken.start, taken.size_bytes);
  if (own_pages.size_bytes != 0) return unmap(allocation.memory, own_pages);
  for (Address page = address / kLargePage * kLargePage; page < taken.end(); page += kLargePage) {
    if (--large_page_users_[page] > 0) continue;
    large_page_users_.erase(page);
    unmap(allocation.memory, {page, kLargePage});
  }
}

std::optional<Allocation> AddressSpace::find(std::uint64_t address) const {
  if (holds(address)) {
    const auto* entry = entry_below(records_, address);
    if (entry == nullptr || address - entry->first >= entry->second.allocation.size_bytes)
      return {};
    return entry->second.allocation;
  }
  const auto* entry = entry_below(registrations_, address);
  if (entry == nullptr) return {};
  const Allocation& registered = records_.at(entry->second).allocation;
  return address - entry->first < registered.size_bytes ? std::optional(registered) : std::nullopt;
}

}  // namespace heddle::driver
