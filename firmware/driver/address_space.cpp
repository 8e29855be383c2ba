#include "firmware/driver/address_space.h"

#include <algorithm>

#include "rtl/spec/page_table.h"
#include "rtl/spec/round_up.h"

namespace heddle::driver {
namespace {

constexpr std::uint64_t kPage = HEDDLE_PAGE_BYTES;
constexpr std::uint64_t kLargePage = HEDDLE_LARGE_PAGE_BYTES;
constexpr std::uint64_t kVideoGranule = 256;
constexpr std::uint64_t kGigabyte = 1 << 30;
constexpr std::uint64_t kMaxAllocation = 256 * kGigabyte;

Arena make_arena(unsigned address_bits, std::uint64_t narrow_size) {
  if (address_bits == 32) {
    return {kGigabyte / 4, 4 * kGigabyte, std::min(narrow_size, 2 * kGigabyte)};
  }
  // Above the sanitizers' shadow memory, and below where Linux puts programs and libraries.
  return {1ULL << 45, 1ULL << 46, kMaxAllocation};
}

std::uint64_t number_of(const std::byte* pointer) {
  return reinterpret_cast<std::uint64_t>(pointer);
}

std::span<std::byte> pages_around(std::byte* start, std::uint64_t size) {
  const std::uint64_t offset = number_of(start) % kPage;
  return {start - offset, round_up(offset + size, kPage)};
}

}  // namespace

AddressSpace::Ranges::Ranges(unsigned address_bits, std::uint64_t video_bytes)
    : video(make_arena(address_bits, video_bytes * 3 / 2)),
      host(make_arena(address_bits, kGigabyte)),
      windows(host.take(2 * HEDDLE_WINDOW_BYTES, HEDDLE_WINDOW_BYTES)) {}

AddressSpace::AddressSpace(Port& port, const Properties& properties)
    : port_(port), video_bytes_(properties.video_bytes) {
  const unsigned address_bits = properties.limits.address_bits;
  (address_bits == 32 ? narrow_ : wide_).emplace(address_bits, video_bytes_);
}

void AddressSpace::use_32_bit_addresses() {
  if (!narrow_) narrow_.emplace(32, video_bytes_);
}

bool AddressSpace::holds(std::uint64_t address) const {
  return newest().holds(address) || (wide_ && wide_->holds(address));
}

Address AddressSpace::allocate(Memory memory, std::uint64_t size_bytes, std::uint64_t alignment) {
  if (size_bytes > kMaxAllocation) return 0;
  size_bytes = std::max<std::uint64_t>(size_bytes, 1);
  const bool video = memory == Memory::kVideo;
  const Address address =
      video
          ? allocate_video(round_up(size_bytes, kVideoGranule), std::max(alignment, kVideoGranule))
          : allocate_pinned(round_up(size_bytes, kPage), std::max(alignment, kPage));
  if (address != 0) {
    auto* host = video ? nullptr : reinterpret_cast<std::byte*>(address);
    allocations_[address] = {memory, address, host, size_bytes};
  }
  return address;
}

Address AddressSpace::allocate_video(std::uint64_t size, std::uint64_t alignment) {
  const Address address = newest().video.take(size, alignment);
  if (address == 0) return 0;
  const Address first = address / kLargePage * kLargePage;
  const Address end = round_up(address + size, kLargePage);
  // Only the outermost pages can be in use already.
  const Address first_new = first + kLargePage * large_page_users_.count(first);
  const Address end_new = end - kLargePage * large_page_users_.count(end - kLargePage);
  if (first_new < end_new && !port_.map_video(first_new, end_new - first_new)) {
    ranges_of(address).video.give_back(address, size);
    return 0;
  }
  for (Address page = first; page < end; page += kLargePage) ++large_page_users_[page];
  return address;
}

Address AddressSpace::allocate_pinned(std::uint64_t size, std::uint64_t alignment) {
  const Address address = newest().host.take(size, alignment);
  if (address == 0) return 0;
  if (Arena::replace_pages(address, size, true) &&
      port_.map_host(address, {reinterpret_cast<std::byte*>(address), size}, false)) {
    return address;
  }
  Arena::replace_pages(address, size, false);
  ranges_of(address).host.give_back(address, size);
  return 0;
}

Address AddressSpace::register_host(std::span<std::byte> bytes) {
  const std::span<std::byte> pages = pages_around(bytes.data(), bytes.size());
  const Address first_page = newest().host.take(pages.size(), kPage);
  if (first_page == 0) return 0;
  if (!port_.map_host(first_page, pages, true)) {
    ranges_of(first_page).host.give_back(first_page, pages.size());
    return 0;
  }
  const Address address = first_page + (bytes.data() - pages.data());
  allocations_[address] = allocations_[number_of(bytes.data())] = {Memory::kRegistered, address,
                                                                   bytes.data(), bytes.size()};
  return address;
}

void AddressSpace::free(Address address) {
  const Allocation allocation = allocations_.at(address);
  allocations_.erase(allocation.address);
  if (allocation.memory == Memory::kVideo) {
    free_video(address, round_up(allocation.size_bytes, kVideoGranule));
    return;
  }
  allocations_.erase(number_of(allocation.host));
  const Address first_page = allocation.address / kPage * kPage;
  const std::uint64_t size = pages_around(allocation.host, allocation.size_bytes).size();
  port_.unmap_host(first_page);
  Arena::replace_pages(first_page, size, false);
  ranges_of(first_page).host.give_back(first_page, size);
}

void AddressSpace::free_video(Address address, std::uint64_t size) {
  for (Address page = address / kLargePage * kLargePage; page < address + size;
       page += kLargePage) {
    if (--large_page_users_[page] > 0) continue;
    large_page_users_.erase(page);
    port_.unmap_video(page, kLargePage);
  }
  ranges_of(address).video.give_back(address, size);
}

std::optional<Allocation> AddressSpace::find(std::uint64_t address) const {
  auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return std::nullopt;
  const auto& [start, allocation] = *--after;
  if (address - start >= allocation.size_bytes) return std::nullopt;
  return allocation;
}

}  // namespace heddle::driver
