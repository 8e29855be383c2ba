#include "tlm/platform/script.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "rtl/spec/packets.h"
#include "rtl/spec/pci.h"
#include "rtl/spec/register_table.h"
#include "tlm/platform/byte_map.h"

namespace heddle::platform {
namespace {

using Kind = Tape::Kind;
using Position = Script::Position;
using Step = Script::Step;
using Store = Script::Store;

constexpr unsigned kCounterBytes = 4;
/// A write of format 1 has no size: it has this much at least, and may go on to its page's end.
constexpr unsigned kLeastWriteBytes = 4;
/// The most padding between the records of a queue.
constexpr unsigned kQueueGapBytes = 64;

bool is_doorbell(const Step& step) {
  if (step.kind != Kind::kWrite || step.detail != HEDDLE_SPACE_BAR0) return false;
  const spec::Register* which = spec::find_register(step.address);
  return which != nullptr &&
         (which->offset == HEDDLE_CHANNEL_PUT(0) || which->offset == HEDDLE_REPLAY);
}

class Inference {
 public:
  explicit Inference(Script& script) : script_(script) {}

  void run() {
    for (now_ = 1; now_ < script_.steps.size(); ++now_) {
      const Step& step = script_.steps[now_];
      if (is_doorbell(step)) {
        releases_.push_back(now_);
      } else if (step.kind == Kind::kDmaWrite && step.detail != 0) {
        note_write(step);
      } else if (step.is_dma() || step.kind == Kind::kHostMemory) {
        note_sight(step);
      }
    }
    std::ranges::stable_sort(script_.stores, {}, &Store::before);
    find_queues();
  }

 private:
  static constexpr std::uint16_t kRefused = 0x100, kUnknown = 0x200;

  struct Cell {
    Position last_access = 0;
    std::uint16_t value = 0;
    bool written = false;
  };

  /// The first release after an access; `now_` if there has been none.
  Position release_after(Position access) {
    if (access == 0) return 0;
    if (access != asked_.first || asked_.second == 0) {
      const auto release = std::ranges::upper_bound(releases_, access);
      asked_ = {access, release != releases_.end() ? *release : 0};
    }
    return asked_.second != 0 ? asked_.second : now_;
  }

  void add_store(Position before, std::uint32_t first, std::uint32_t end, Position after_write) {
    const bool may_be_early = before != 0 && before != now_ && before != releases_.back();
    script_.stores.push_back({before, now_, first, end - first, may_be_early, after_write});
  }

  void note_write(const Step& step) {
    const std::uint64_t last = step.address + std::max(step.data_bytes, 1U) - 1;
    for (auto page = step.address >> HEDDLE_PAGE_SHIFT; page <= last >> HEDDLE_PAGE_SHIFT; ++page) {
      script_.writes_to_page[page].push_back(now_);
    }
    if (!script_.holds_written_data) {
      for (unsigned i = 0; i < kLeastWriteBytes; ++i) cells_[step.address + i] = {now_, kUnknown};
      open_writes_.erase(open_writes_.lower_bound(step.address),
                         open_writes_.upper_bound(step.address | (HEDDLE_PAGE_BYTES - 1)));
      open_writes_[step.address] = now_;
      return;
    }
    std::uint64_t address = step.address;
    for (const std::byte value : script_.data(step)) {
      cells_[address++] = {now_, static_cast<std::uint16_t>(value), true};
    }
    const Step& before = script_.steps[now_ - 1];
    if (before.kind == Kind::kDmaRead && before.address == step.address &&
        before.data_bytes == kCounterBytes && step.data_bytes == kCounterBytes) {
      ++updates_[step.address];
    }
  }

  /// The chip saw what host memory holds, or that it is not granted.
  void note_sight(const Step& step) {
    if (!open_writes_.empty()) restore_over_open_writes(step);
    note_packets(step);
    const std::span<const std::byte> data = script_.data(step);
    const std::uint32_t size = std::max(step.data_bytes, 1U);
    bool is_release = false;
    for (std::uint32_t start = 0, end = 0; start < size; start = end) {
      const Position before = release_after(cells_[step.address + start].last_access);
      std::uint32_t first_changed = size, last_changed = 0;
      for (; end < size; ++end) {
        Cell& cell = cells_[step.address + end];
        if (release_after(cell.last_access) != before) break;
        const auto value =
            step.detail != 0 && !data.empty() ? static_cast<std::uint16_t>(data[end]) : kRefused;
        if (cell.value != value && cell.value != kUnknown) {
          first_changed = std::min(first_changed, end);
          last_changed = end;
        }
        cell = {now_, value, cell.written};
      }
      if (first_changed == size) continue;
      if (opens_gate(step) && before != now_ && !releases_.empty()) {
        add_store(releases_.back(), start, end, 0);
        continue;
      }
      // In whole words, for it may replace a timestamp, which is another in each run.
      add_store(before, std::max(start, first_changed & ~7U), std::min(end, (last_changed | 7) + 1),
                0);
      is_release |= before == now_;
    }
    if (is_release) releases_.push_back(now_);
  }

  /// Any bytes may be a ring's. Packets name virtual addresses, so only their offsets in a page
  /// help.
  void note_packets(const Step& step) {
    const std::span<const std::byte> data = script_.data(step);
    for (std::size_t at = 0; at + sizeof(heddle_address_packet) <= data.size();
         at += HEDDLE_PACKET_ALIGNMENT) {
      heddle_semaphore_packet packet{};
      std::memcpy(&packet, &data[at], std::min(sizeof packet, data.size() - at));
      const auto [opcode, size_bytes, argument] = packet.header;
      if (opcode == HEDDLE_PACKET_ACQUIRE && size_bytes == sizeof packet) {
        gates_.emplace(packet.address % HEDDLE_PAGE_BYTES, packet.value);
      } else if (opcode == HEDDLE_PACKET_TIMESTAMP && size_bytes == sizeof(heddle_address_packet)) {
        script_.timestamp_offsets.set(packet.address % HEDDLE_PAGE_BYTES);
      }
    }
  }

  /// Whether an ACQUIRE packet waited for this word. The store itself then let the chip go on, and
  /// so must come as late as it can.
  bool opens_gate(const Step& step) const {
    std::uint64_t value = 0;
    if (step.data_bytes == 0 || step.data_bytes > sizeof value) return false;
    std::memcpy(&value, script_.data(step).data(), step.data_bytes);
    return gates_.contains({step.address % HEDDLE_PAGE_BYTES, value});
  }

  /// Bytes that a write of unknown size may have covered are the driver's if it had a chance to
  /// store them since. If they are the chip's, it does no harm to store them again.
  void restore_over_open_writes(const Step& step) {
    for (std::uint32_t start = 0, end = 0; start < step.data_bytes; start = end) {
      const std::uint64_t address = step.address + start;
      const std::uint64_t page = address - address % HEDDLE_PAGE_BYTES;
      auto write = open_writes_.upper_bound(address);
      const std::uint64_t next = write != open_writes_.end() ? write->first : ~std::uint64_t{0};
      end = std::min<std::uint64_t>(
          {next - step.address, page + HEDDLE_PAGE_BYTES - step.address, step.data_bytes});
      if (write == open_writes_.begin() || (--write)->first < page) continue;
      const Position before = release_after(write->second);
      while (start < end && cells_[step.address + start].last_access > write->second) ++start;
      if (before != now_ && start < end) add_store(before, start, end, write->second);
    }
  }

  void find_queues() {
    std::erase_if(updates_, [](const auto& update) { return update.second < 2; });
    for (auto counter = updates_.begin(); counter != updates_.end();) {
      const std::uint64_t start = counter->first + kCounterBytes;
      const std::uint64_t next = ++counter != updates_.end() ? counter->first : ~std::uint64_t{0};
      std::uint64_t end = start;
      for (std::uint64_t at = start; at < next && at - end < kQueueGapBytes; ++at) {
        if (cells_[at].written) end = at + 1;
      }
      if (end != start) script_.unordered.push_back({start, end - start});
    }
  }

  Script& script_;
  Position now_ = 0;
  ByteMap<Cell> cells_;
  std::vector<Position> releases_;
  std::pair<Position, Position> asked_;
  /// In format 1, the latest write that may reach from each address to the next or the page's end.
  std::map<std::uint64_t, Position> open_writes_;
  /// The offsets and values that ACQUIRE packets wait for.
  std::set<std::pair<std::uint64_t, std::uint64_t>> gates_;
  /// How often each word was read and at once written.
  std::map<std::uint64_t, unsigned> updates_;
};

}  // namespace

Script::Script(const std::string& file) {
  Tape tape = Tape::open(file);
  holds_written_data = tape.holds_written_data();
  steps.push_back({{Kind::kNote}});  // So position 0 is before all.
  while (const std::optional<Tape::Event> event = tape.next()) {
    steps.push_back({*event, bytes.size()});
    bytes.insert(bytes.end(), tape.data().begin(), tape.data().end());
  }
  breaks_off = tape.damaged();
  Inference(*this).run();
}

}  // namespace heddle::platform
