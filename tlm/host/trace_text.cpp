#include "tlm/host/trace_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "rtl/spec/packets.h"
#include "rtl/spec/page_table.h"

namespace heddle::model {
namespace {

template <class Packet>
Packet packet_in(std::span<const std::uint8_t> bytes) {
  Packet packet{};
  std::memcpy(&packet, bytes.data(), std::min(sizeof packet, bytes.size()));
  return packet;
}

std::string describe_region(const heddle_region& region, const heddle_copy_packet& copy) {
  if (copy.rows == 1 && copy.slices == 1) return fmt::format("{:#x}", region.address);
  return fmt::format("{:#x} (pitches {}, {})", region.address, region.row_pitch,
                     region.slice_pitch);
}

}  // namespace

std::string register_name(const spec::Register& which, std::uint32_t offset) {
  if (which.count == 1) return std::string(which.name);
  return fmt::format("{}({})", which.name, which.index_of(offset));
}

std::string register_value(const spec::Register& which, std::uint32_t value) {
  std::string text = fmt::format("{:#x}", value);
  if (value < which.values.size()) return fmt::format("{} {}", text, which.values[value]);
  char separator = ' ';
  for (unsigned bit = 0; bit < which.flags.size(); ++bit) {
    if ((value >> bit & 1) == 0 || which.flags[bit].empty()) continue;
    text += fmt::format("{}{}", std::exchange(separator, '|'), which.flags[bit]);
  }
  return text;
}

std::string describe_packet(std::span<const std::uint8_t> bytes) {
  const auto [header, address, value] = packet_in<heddle_semaphore_packet>(bytes);
  const auto copy = packet_in<heddle_copy_packet>(bytes);
  const auto destination = [&] {
    return fmt::format("{} x {} x {} bytes to {}", copy.row_bytes, copy.rows, copy.slices,
                       describe_region(copy.to, copy));
  };
  switch (header.opcode) {
    case HEDDLE_PACKET_NOP:
      return fmt::format("NOP of {} bytes", header.size_bytes);
    case HEDDLE_PACKET_WRITE:
      return fmt::format("WRITE {} bytes to {:#x}", header.argument, address);
    case HEDDLE_PACKET_COPY:
      return fmt::format("COPY {} from {}", destination(), describe_region(copy.from, copy));
    case HEDDLE_PACKET_FILL:
      return fmt::format("FILL {} with {:#010x}", destination(), header.argument);
    case HEDDLE_PACKET_LAUNCH:
      return fmt::format("LAUNCH descriptor at {:#x}", address);
    case HEDDLE_PACKET_RELEASE:
      return fmt::format("RELEASE {} at {:#x}{}", value, address,
                         (header.argument & HEDDLE_RELEASE_INTERRUPT) != 0 ? " and interrupt" : "");
    case HEDDLE_PACKET_ACQUIRE:
      return fmt::format("ACQUIRE {} at {:#x}", value, address);
    case HEDDLE_PACKET_TIMESTAMP:
      return fmt::format("TIMESTAMP to {:#x}", address);
    default:
      return fmt::format("opcode {:#x} of {} bytes", header.opcode, header.size_bytes);
  }
}

std::string describe_launch(const heddle_launch& launch) {
  return fmt::format(
      "grid {}, block {}, {} registers, {} shared and {} local bytes, {} instructions at {:#x}",
      fmt::join(launch.grid, ","), fmt::join(launch.block, ","), launch.registers,
      launch.shared_bytes, launch.local_bytes, launch.code_words, launch.code_address);
}

std::string describe_access_fault(const AccessFault& fault) {
  if (fault.engine == HEDDLE_ENGINE_NONE) return "";
  const std::string who = fmt::format(", in a {} by {}; ", spec::kAccessNames[fault.access],
                                      spec::kEngineNames[fault.engine]);
  if (fault.level == HEDDLE_PAGE_TABLE_LEVELS) return who + "an address has 48 bits";
  const bool on_host = (fault.entry_address & HEDDLE_PHYSICAL_SYSTEM) != 0;
  return fmt::format("{}the walk ended at level {}, whose entry at {} address {:#x} {}", who,
                     fault.level, on_host ? "bus" : "video",
                     fault.entry_address & ~HEDDLE_PHYSICAL_SYSTEM,
                     ~fault.entry == 0 ? "gives all ones" : fmt::format("is {:#x}", fault.entry));
}

}  // namespace heddle::model
