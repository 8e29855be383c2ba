#include "testbench/sanitizer/findings.h"

#include <fmt/core.h>

namespace heddle::sanitizer {
namespace {

constexpr const char* kKindNames[] = {"out_of_bounds", "use_after_free", "uninitialized", "race",
                                      "barrier",       "leak",           "note"};

std::string place_of(const Actor& actor) {
  const Kernel& kernel = *actor.run->kernel;
  const std::string line = kernel.debug->place_of(actor.pc);
  return fmt::format("{} {}", kernel.name, line.empty() ? std::to_string(actor.pc) : line);
}

}  // namespace

Verdict& Findings::entry_for(Kind kind, const std::string& place, const Explain& explain) {
  Verdict*& entry = by_place_[{kind, place}];
  if (entry == nullptr) {
    entry = &entries_.emplace_back();
    entry->finding = {.kind = kKindNames[static_cast<unsigned>(kind)], .message = explain()};
    entry->is_note = kind == Kind::kNote;
  }
  return *entry;
}

Moment Findings::moment_of(const Step& step, unsigned lane) {
  const Run& run = step.run();
  return {run.index, run.timed ? std::optional(step.cycle) : std::nullopt, step.executed.sm, lane};
}

void Findings::add(Kind kind, const Step& step, unsigned lane, const Explain& explain,
                   const Actor* other) {
  add(kind, step.actor(lane), moment_of(step, lane), explain, other);
}

void Findings::add(Kind kind, const Actor& actor, const Moment& moment, const Explain& explain,
                   const Actor* other) {
  const Actor& second = other != nullptr ? *other : actor;
  Verdict*& entry = by_pc_[{kind, actor.run->kernel, actor.pc, second.run->kernel, second.pc}];
  if (entry == nullptr) {
    const std::string one = place_of(actor), two = place_of(second);
    entry = &entry_for(kind, std::min(one, two) + '\n' + std::max(one, two), explain);
  }
  if (entry->finding.count++ != 0) return;
  entry->moment = moment;
  const Kernel& kernel = *actor.run->kernel;
  entry->finding.kernel = kernel.name;
  if (const spec::DebugRecord::Line* line = kernel.debug->line_at(actor.pc)) {
    entry->finding.file = kernel.debug->strings[line->file];
    entry->finding.line = line->line;
  }
}

void Findings::add(Kind kind, const std::string& group, const Explain& explain) {
  ++entry_for(kind, group, explain).finding.count;
}

}  // namespace heddle::sanitizer
