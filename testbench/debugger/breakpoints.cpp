#include "testbench/debugger/breakpoints.h"

#include <fmt/format.h>

#include <sstream>
#include <utility>

#include "rtl/spec/input_error.h"
#include "rtl/spec/readable_name.h"
#include "testbench/observers/operands.h"
#include "testbench/support/numbers.h"

namespace heddle::debugger {
namespace {

Breakpoint::Index parse_index(const std::string& text) {
  Breakpoint::Index index{};
  std::istringstream parts(text + ',');
  std::string part;
  for (unsigned axis = 0; std::getline(parts, part, ','); ++axis) {
    if (axis == index.size()) throw InputError("an index has at most three parts");
    index[axis] = parse_number(part, 0, ~0U);
  }
  return index;
}

/// A C++ kernel may be named as in its source, with or without its template's arguments.
bool is_named(const std::string& symbol, const std::string& name) {
  const std::string readable = spec::readable_name(symbol);
  return name == symbol || name == readable || name == readable.substr(0, readable.find('<'));
}

}  // namespace

observers::SourceLine parse_source_line(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  return {colon == text.npos ? "" : text.substr(0, colon),
          static_cast<unsigned>(parse_number(text.substr(colon + 1), 1, ~0U))};
}

bool enters_line(const WatchedWarp& warp) {
  const spec::DebugRecord& debug = *warp.launch().debug;
  const spec::DebugRecord::Line* now = debug.line_at(warp.flow.pc());
  const spec::DebugRecord::Line* before = warp.last_pc ? debug.line_at(*warp.last_pc) : nullptr;
  return now == nullptr || before == nullptr || now->line != before->line ||
         now->file != before->file;
}

Breakpoint Breakpoint::parse_break(Words& words) {
  Breakpoint point;
  const bool at_line = words.at_number();
  const std::string place = words.take("a line, kernel, pc, cycle or packet");
  const std::size_t colon = place.rfind(':');
  if (place == "packet") {
    point.kind = Kind::kPacket;
    if (!words.empty()) point.number = words.take_number("", 1);
  } else if ((place == "pc" || place == "cycle") && words.at_number()) {
    point.kind = place == "pc" ? Kind::kPc : Kind::kCycle;
    point.number = words.take_number("");
  } else if (at_line || (colon != place.npos && place.find("::") == place.npos)) {
    point.line = parse_source_line(place);
  } else {
    point.kind = Kind::kKernel;
    point.kernel = place;
  }
  if (point.kind != Kind::kPacket && point.kind != Kind::kCycle) point.parse_conditions(words);
  words.end();
  return point;
}

Breakpoint Breakpoint::parse_watch(Words& words) {
  Breakpoint point;
  point.number = words.take_number("an address");
  point.kind = words.take_if("stores") ? Kind::kStore : Kind::kAccess;
  point.parse_conditions(words);
  words.end();
  return point;
}

void Breakpoint::parse_conditions(Words& words) {
  words.take_if("if");
  for (;;) {
    if (words.take_if("block")) {
      block = parse_index(words.take("the block's index"));
    } else if (words.take_if("thread")) {
      thread = parse_index(words.take("the thread's index"));
    } else if (words.take_if("launch")) {
      launch = words.take_number("the launch's number", 0, ~0U);
    } else {
      return;
    }
  }
}

model::LaneMask Breakpoint::lanes_at_place(const model::Executed& executed,
                                           const WatchedWarp& warp) const {
  switch (kind) {
    case Kind::kLine:
      return observers::is_at(line, executed) && enters_line(warp) ? executed.active : 0;
    case Kind::kKernel:
      return !warp.last_pc && entered_launch_ != executed.launch->index &&
                     is_named(executed.launch->debug->kernel_name(), kernel)
                 ? executed.active
                 : 0;
    case Kind::kPc:
      return number == executed.pc ? executed.active : 0;
    case Kind::kAccess:
    case Kind::kStore:
      return observers::lanes_touching(executed, *number, kind == Kind::kAccess);
    default:
      return 0;
  }
}

model::LaneMask Breakpoint::hits(const model::Executed& executed, const WatchedWarp& warp) {
  if ((block && block != warp.state->block->index) || (launch && launch != executed.launch->index))
    return 0;
  model::LaneMask lanes = lanes_at_place(executed, warp);
  for (const unsigned lane : model::SetBits(thread ? lanes : 0)) {
    if (warp.thread(lane) != thread) lanes &= ~(1U << lane);
  }
  if (lanes != 0) entered_launch_ = executed.launch->index;
  return lanes;
}

std::string Breakpoint::describe() const {
  const std::uint64_t value = number.value_or(0);
  const std::string places[] = {
      fmt::format("{}{}", line.file.empty() ? "line " : line.file + ':', line.line),
      "kernel " + kernel,
      fmt::format("pc {}", value),
      fmt::format("cycle {}", value),
      number ? fmt::format("packet {}", value) : "each packet",
      fmt::format("accesses to {:#x}", value),
      fmt::format("stores to {:#x}", value)};
  std::string text = places[static_cast<unsigned>(kind)];
  if (launch) text += fmt::format(", launch {}", *launch);
  if (block) text += fmt::format(", block ({})", fmt::join(*block, ","));
  if (thread) text += fmt::format(", thread ({})", fmt::join(*thread, ","));
  return text;
}

}  // namespace heddle::debugger
