#include "testbench/debugger/views.h"

#include <fmt/format.h>

#include <bit>
#include <cstring>

#include "rtl/spec/input_error.h"
#include "rtl/spec/packets.h"
#include "rtl/spec/readable_name.h"
#include "testbench/observers/operands.h"
#include "testbench/observers/source_text.h"
#include "tlm/host/trace_text.h"

namespace heddle::debugger {
namespace {

constexpr unsigned kValuesInRow = 8, kMaxPacketsShown = 16;

std::string text_of(std::uint64_t bits, Form form) {
  const auto low = static_cast<std::uint32_t>(bits);
  switch (form) {
    case Form::kHex:
      return fmt::format("{:08x}", low);
    case Form::kInt:
      return std::to_string(static_cast<std::int32_t>(low));
    case Form::kFloat:
      return fmt::format("{}", std::bit_cast<float>(low));
    case Form::kPointer:
      return fmt::format("{:#x}", bits);
    default:
      return fmt::format("{}", std::bit_cast<double>(bits));
  }
}

std::string source_text(const spec::DebugRecord& debug, std::uint32_t pc) {
  const spec::DebugRecord::Line* line = debug.line_at(pc);
  return line != nullptr ? observers::source_text(debug.strings[line->file], line->line) : "";
}

std::string place_of(const spec::DebugRecord& debug, std::uint32_t pc) {
  const std::string place = observers::short_place(debug, pc);
  return fmt::format("{}{}pc {}", place, place.empty() ? "" : ", ", pc);
}

std::string awaited_by(Inspector& chip, const WatchedWarp& warp) {
  if (const auto wait = warp.wait_of(chip.instruction_at(warp.launch(), warp.flow.pc())))
    return fmt::format("waits for {} ({})", wait->text(), spec::disassemble(wait->on->instruction));
  return model::kWarpStateNames[static_cast<unsigned>(
      warp.scheduler_state.value_or(model::WarpState::kReady))];
}

void show_packets(Inspector& chip, unsigned channel) {
  const std::uint64_t ring = std::uint64_t{chip.read_bar0(HEDDLE_SETUP_RING_HIGH(channel))} << 32 |
                             chip.read_bar0(HEDDLE_SETUP_RING_LOW(channel));
  const std::uint32_t mask = (1U << chip.read_bar0(HEDDLE_SETUP_RING_ORDER(channel))) - 1;
  const std::uint32_t put = chip.read_bar0(HEDDLE_CHANNEL_PUT(channel));
  std::uint32_t get = chip.read_bar0(HEDDLE_CHANNEL_GET(channel));
  for (unsigned shown = 0; get != put; ++shown) {
    const std::uint32_t left = (put - get) & mask;
    if (shown == kMaxPacketsShown) return fmt::print("  and {} bytes more\n", left);
    std::vector<std::uint32_t> words(std::min<std::size_t>(left, sizeof(heddle_copy_packet)) / 4);
    for (unsigned i = 0; i < words.size(); ++i) {
      words[i] = chip.read({.address = ring + ((get + 4 * i) & mask),
                            .page_table_root = root_of_channel(chip, channel)});
    }
    fmt::print(
        "  {:#07x}  {}\n", get,
        model::describe_packet({reinterpret_cast<std::uint8_t*>(words.data()), 4 * words.size()}));
    heddle_packet_header header{};
    std::memcpy(&header, words.data(), sizeof header);
    if (header.size_bytes == 0 || header.size_bytes > left ||
        header.size_bytes % HEDDLE_PACKET_ALIGNMENT != 0)
      return;
    get = (get + header.size_bytes) & mask;
  }
}

}  // namespace

void show_place(Inspector& chip, const model::Launch& launch, std::uint32_t pc) {
  fmt::print("  at {}: {}\n", place_of(*launch.debug, pc),
             spec::disassemble(chip.instruction_at(launch, pc)));
  if (const std::string text = source_text(*launch.debug, pc); !text.empty()) {
    fmt::print("  {} | {}\n", launch.debug->line_at(pc)->line, text);
  }
}

void show_where(Inspector& chip, const WatchedWarp& warp, unsigned lane) {
  fmt::print(
      "kernel {}, launch {}, block ({}), thread ({}) (SM {}, warp {}, lane {}), active lanes "
      "{:08x}\n",
      spec::readable_name(warp.launch().debug->kernel_name()), warp.launch().index,
      fmt::join(warp.state->block->index, ","), fmt::join(warp.thread(lane), ","), warp.id().first,
      warp.id().second, lane, warp.flow.active());
  show_place(chip, warp.launch(), warp.flow.pc());
}

void show_warps(Inspector& chip, const Warps& warps, const WatchedWarp* selected,
                const model::Executed* issuing) {
  if (warps.all().empty()) return fmt::print("no warp is running\n");
  for (const auto& [id, warp] : warps.all()) {
    const spec::DebugRecord& debug = *warp.launch().debug;
    const std::string text = source_text(debug, warp.flow.pc());
    fmt::print(
        "{} SM {} warp {}, block ({}), lanes {:08x}, {}: {}{}{}\n", &warp == selected ? '*' : ' ',
        id.first, id.second, fmt::join(warp.state->block->index, ","), warp.flow.active(),
        place_of(debug, warp.flow.pc()),
        issuing != nullptr && issuing->state == warp.state ? "issues" : awaited_by(chip, warp),
        text.empty() ? "" : " | ", text);
  }
}

void show_stack(const WatchedWarp& warp) {
  constexpr const char* kKinds[] = {"path", "break", "call"};
  const auto show = [&](const char* kind, model::LaneMask lanes, std::uint32_t pc,
                        std::uint32_t join) {
    fmt::print("{:5} lanes {:08x} at {}{}\n", kind, lanes, place_of(*warp.launch().debug, pc),
               join == spec::kNoJoin ? "" : fmt::format(", until pc {}", join));
  };
  show("now", warp.flow.active(), warp.flow.pc(), warp.flow.join());
  for (auto entry = warp.flow.stack().rbegin(); entry != warp.flow.stack().rend(); ++entry) {
    show(kKinds[static_cast<unsigned>(entry->kind)], entry->lanes, entry->pc, entry->join);
  }
}

void show_register(Inspector& chip, const WatchedWarp& warp, unsigned index, Form form) {
  model::Lanes words[2] = {};
  for (unsigned word = 0; word < words_of(form); ++word) {
    chip.access_register(warp, index + word, words[word], false);
  }
  std::vector<std::string> values;
  for (const unsigned lane : model::SetBits(warp.state->threads())) {
    values.push_back(text_of(model::value_of(words, lane, 8), form));
  }
  if (std::ranges::count(values, values[0]) == std::ssize(values)) {
    fmt::print("r{:<3} all: {}\n", index, values[0]);
  } else {
    for (std::size_t lane = 0; lane < values.size(); lane += kValuesInRow) {
      const std::size_t count = std::min<std::size_t>(kValuesInRow, values.size() - lane);
      fmt::print("r{:<3} {:3}: {:>8}\n", index, lane,
                 fmt::join(std::span(values).subspan(lane, count), " "));
    }
  }
  for (const WatchedWarp::InFlight& earlier : warp.in_flight) {
    if (!earlier.writes_register(index)) continue;
    fmt::print("     instruction {} ({}) has yet to write it\n", earlier.id,
               spec::disassemble(earlier.instruction));
  }
}

void show_predicates(const WatchedWarp& warp) {
  for (unsigned index = 0; index < spec::kTruePredicate; ++index) {
    fmt::print("p{} {:08x}{}", index, warp.state->predicates[index],
               index + 1 < spec::kTruePredicate ? "  " : "\n");
  }
}

void show_parameters(const model::Launch& launch) {
  const heddle_launch& descriptor = launch.descriptor;
  fmt::print("grid ({}), block ({})\n", fmt::join(descriptor.grid, ","),
             fmt::join(descriptor.block, ","));
  const std::vector<std::uint8_t>& bank = launch.launch_bank;
  for (std::size_t offset = HEDDLE_PARAMETERS_OFFSET; offset < bank.size(); offset += 4) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &bank[offset], std::min(sizeof bits, bank.size() - offset));
    const bool may_be_wide = offset % sizeof bits == 0 && offset + sizeof bits <= bank.size();
    fmt::print("byte {:<3} {}  int {}  float {}{}\n", offset - HEDDLE_PARAMETERS_OFFSET,
               text_of(bits, Form::kHex), text_of(bits, Form::kInt), text_of(bits, Form::kFloat),
               may_be_wide ? "  pointer " + text_of(bits, Form::kPointer) : "");
  }
}

void show_memory(Inspector& chip, Location where, unsigned count, Form form) {
  for (unsigned done = 0; done < count;) {
    const std::uint64_t first = where.address;
    std::vector<std::string> row;
    for (; row.size() < kValuesInRow / words_of(form) && done < count; ++done) {
      std::uint64_t bits = 0;
      for (unsigned word = 0; word < words_of(form); ++word, where.address += 4) {
        bits |= std::uint64_t{chip.read(where)} << 32 * word;
      }
      row.push_back(text_of(bits, form));
    }
    fmt::print("{:#x}: {}\n", first, fmt::join(row, " "));
  }
}

void show_translation(Inspector& chip, std::uint64_t root, std::uint64_t address) {
  const model::PageWalk walk = chip.walk(root, address);
  for (unsigned step = 0; step < walk.entries; ++step) {
    const unsigned level = HEDDLE_PAGE_TABLE_LEVELS - 1 - step;
    fmt::print("level {}, entry {:3} at ", level, heddle_page_table_index(address, level));
    show_memory(chip, {Space::kPhysical, walk.entry_addresses[step]}, 1, Form::kPointer);
  }
  if (!walk.translation) return fmt::print("{:#x} is not mapped\n", address);
  const model::Translation& page = *walk.translation;
  fmt::print("{:#x} is {} address {:#x}{}\n", address,
             (page.physical & HEDDLE_PHYSICAL_SYSTEM) != 0 ? "bus" : "video",
             page.physical & ~HEDDLE_PHYSICAL_SYSTEM,
             page.read_only      ? ", read-only"
             : page.is_protected ? ", read-only for kernels"
                                 : "");
}

std::uint64_t root_of_channel(const Inspector& chip, unsigned channel) {
  return std::uint64_t{chip.read_bar0(HEDDLE_SETUP_ROOT_HIGH(channel))} << 32 |
         chip.read_bar0(HEDDLE_SETUP_ROOT_LOW(channel));
}

void show_channels(Inspector& chip) {
  bool any = false;
  for (unsigned channel = 0; channel < HEDDLE_CHANNEL_COUNT; ++channel) {
    if (chip.read_bar0(HEDDLE_SETUP_ENABLE(channel)) == 0) continue;
    any = true;
    const std::uint32_t cause = chip.read_bar0(HEDDLE_CHANNEL_CAUSE(channel));
    fmt::print(
        "channel {}: GET {:#x}, PUT {:#x}{}{}\n", channel,
        chip.read_bar0(HEDDLE_CHANNEL_GET(channel)), chip.read_bar0(HEDDLE_CHANNEL_PUT(channel)),
        chip.read_bar0(HEDDLE_CHANNEL_BUSY(channel)) != 0 ? ", busy" : "",
        cause != HEDDLE_CAUSE_NONE ? fmt::format(", stopped with {}", spec::kCauseNames[cause])
                                   : "");
    show_packets(chip, channel);
  }
  if (!any) fmt::print("no channel is enabled\n");
}

}  // namespace heddle::debugger
