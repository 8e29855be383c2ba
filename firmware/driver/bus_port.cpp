#include <cerrno>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#include "firmware/driver/port.h"
#include "firmware/driver/resources.h"
#include "rtl/spec/pci.h"

namespace heddle::driver {
namespace {

constexpr std::uint64_t kWaitNs = 1'000'000;

struct ChipOnBus : heddle_chip {
  std::shared_ptr<Bus> bus;
};

Bus& bus_of(heddle_chip* chip) { return *static_cast<ChipOnBus*>(chip)->bus; }

const char* boot_failure(int error) {
  // clang-format off
  switch (-error) {
    case ENODEV: return "its ID register is not a Heddle chip's";
    case ENOEXEC: return "its ROM holds no firmware";
    case EIO: return "the firmware trapped";
    case ETIMEDOUT: return "the firmware never reported that it was ready";
    default: return "out of memory";
  }
  // clang-format on
}

class BusPort final : public Port {
 public:
  explicit BusPort(std::shared_ptr<Bus> bus) : chip_{{}, std::move(bus)} {
    write<std::uint16_t>(HEDDLE_SPACE_CONFIG, HEDDLE_PCI_COMMAND,
                         HEDDLE_PCI_COMMAND_MEMORY | HEDDLE_PCI_COMMAND_MASTER);
    start();
  }
  ~BusPort() override { stop(); }

  void restart() override {
    stop();
    start();
  }

  void read_registers(std::uint32_t offset, std::span<std::byte> bytes) override {
    chip_.bus->read(HEDDLE_SPACE_BAR0, offset, bytes);
  }

  std::optional<unsigned> open_channel(std::uint64_t ring, unsigned ring_order) override {
    const int channel = heddle_open_channel(&space_, ring, ring_order);
    return channel < 0 ? std::nullopt : std::optional<unsigned>(channel);
  }

  void ring_doorbell(unsigned channel, std::uint32_t put) override {
    write(HEDDLE_SPACE_BAR0, HEDDLE_CHANNEL_PUT(channel), put);
    chip_.bus->flush();
  }

  void work(bool launch, std::uint32_t copied_bytes) override {
    chip_.bus->work(launch, copied_bytes);
  }

  heddle_wake wait() override {
    const heddle_wake wake = chip_.bus->wait_for_interrupt(kWaitNs);
    write<std::uint32_t>(HEDDLE_SPACE_BAR0, HEDDLE_INTERRUPT_STATUS,
                         HEDDLE_INTERRUPT_STATUS_FENCE | HEDDLE_INTERRUPT_STATUS_FAULT |
                             HEDDLE_INTERRUPT_STATUS_TRAP);
    return wake;
  }

  bool map_video(std::uint64_t address, std::uint64_t size) override {
    return heddle_map_video(&space_, address, size) == 0;
  }
  void unmap_video(std::uint64_t address, std::uint64_t size) override {
    heddle_unmap_video(&space_, address, size);
  }
  std::uint64_t free_video_bytes() override {
    return chip_.free_video_pages * HEDDLE_LARGE_PAGE_BYTES;
  }

  bool map_host(std::uint64_t address, std::span<std::byte> pages, bool keep) override {
    for (const std::span<std::byte> piece : pieces_of(pages, keep)) {
      Grant& grant = grants_[piece.data()];
      if (grant.users++ == 0) grant = {chip_.bus->grant(piece, keep), piece, keep, 1};
      mappings_[address].push_back(piece);
      if (grant.bus_address == 0 || heddle_map_host(&space_, address + (&piece[0] - &pages[0]),
                                                    piece.size(), grant.bus_address) != 0) {
        unmap_host(address);
        return false;
      }
    }
    return true;
  }

  void unmap_host(std::uint64_t address) override {
    const auto mapping = mappings_.extract(address);
    for (const std::span<std::byte> piece : mapping.mapped()) {
      heddle_unmap_host(&space_, address, piece.size());
      address += piece.size();
      const auto grant = grants_.find(piece.data());
      if (--grant->second.users == 0) revoke(grants_.extract(grant).mapped());
    }
  }

 private:
  struct Grant {
    std::uint64_t bus_address = 0;
    std::span<std::byte> pages;
    bool keep = false;
    unsigned users = 0;
  };

  /// A page can be granted only once, and registrations may share their first and last pages.
  static std::vector<std::span<std::byte>> pieces_of(std::span<std::byte> pages, bool registered) {
    constexpr std::size_t kPage = HEDDLE_PAGE_BYTES;
    if (!registered || pages.size() == kPage) return {pages};
    std::vector pieces{pages.first(kPage), pages.subspan(kPage, pages.size() - 2 * kPage),
                       pages.last(kPage)};
    std::erase_if(pieces, [](auto piece) { return piece.empty(); });
    return pieces;
  }

  template <class Value>
  void write(heddle_space space, std::uint32_t offset, Value value) {
    chip_.bus->write(space, offset, std::as_bytes(std::span(&value, 1)));
  }

  void revoke(const Grant& grant) {
    if (grant.bus_address != 0) chip_.bus->revoke(grant.bus_address, grant.pages, grant.keep);
  }

  void start() {
    int error = heddle_chip_boot(&chip_);
    if (error == 0) error = heddle_space_create(&space_, &chip_);
    if (error != 0) throw DeviceLost(std::string("the chip did not boot: ") + boot_failure(error));
  }

  void stop() {
    heddle_chip_stop(&chip_);
    heddle_space_forget(&space_);
    for (const auto& [start, grant] : grants_) revoke(grant);
    grants_.clear();
    mappings_.clear();
  }

  ChipOnBus chip_;
  heddle_address_space space_{};
  std::map<std::byte*, Grant> grants_;
  std::map<std::uint64_t, std::vector<std::span<std::byte>>> mappings_;
};

}  // namespace

std::unique_ptr<Port> make_bus_port(std::shared_ptr<Bus> bus) {
  return std::make_unique<BusPort>(std::move(bus));
}

}  // namespace heddle::driver

using heddle::driver::bus_of;

void heddle_bar0_read(heddle_chip* chip, uint32_t offset, void* data, uint32_t size) {
  bus_of(chip).read(HEDDLE_SPACE_BAR0, offset, {static_cast<std::byte*>(data), size});
}

void heddle_bar0_write(heddle_chip* chip, uint32_t offset, const void* data, uint32_t size) {
  bus_of(chip).write(HEDDLE_SPACE_BAR0, offset, {static_cast<const std::byte*>(data), size});
}

void heddle_bar1_write64(heddle_chip* chip, uint32_t offset, uint64_t value) {
  bus_of(chip).write(HEDDLE_SPACE_BAR1, offset, std::as_bytes(std::span(&value, 1)));
}

void* heddle_allocate(uint32_t size) { return std::calloc(1, size); }

void heddle_release(void* memory) { std::free(memory); }
