#include "testbench/sanitizer/process.h"

#include <cstddef>

#include "tlm/protocol/page_walk.h"

namespace heddle::sanitizer {

using spec::JournalEntry;

bool AddressSpace::read(std::uint64_t address, void* bytes, std::size_t size) const {
  return model::read_virtual(*memory, root, address, bytes, size);
}

void Process::read_journal(std::uint64_t address, std::uint64_t written) {
  constexpr std::uint64_t kEntries = spec::Journal::kEntries;
  entries_read_ = std::max(entries_read_, written - std::min(written, kEntries));
  for (JournalEntry entry; entries_read_ < written; ++entries_read_) {
    const std::uint64_t place =
        offsetof(spec::Journal, entries) + entries_read_ % kEntries * sizeof entry;
    if (!space_.read(address + place, &entry, sizeof entry)) return;
    const bool of_host = entry.channel == JournalEntry::kHost;
    if ((!of_host && entry.channel >= HEDDLE_CHANNEL_COUNT) || entry.origin > spec::Origin::kShared)
      continue;
    if (of_host && entry.kind == JournalEntry::Kind::kAllocate) {
      memory.allocate(entry);
    } else if (of_host && entry.kind == JournalEntry::Kind::kFree) {
      memory.free(entry.to.address, nullptr);
    } else if (entry.kind == JournalEntry::Kind::kRefused) {
      memory.report_refused(entry);
    } else {
      order_.add(entry);
      apply_ready_work();
    }
  }
}

// A race does not depend on timing, so a copy counts as done as soon as it may start.
void Process::apply_ready_work() {
  while (const std::optional<Work> work = order_.take_ready()) apply(*work);
}

void Process::apply(const Work& work) {
  const JournalEntry& entry = work.entry;
  if (entry.kind == JournalEntry::Kind::kAllocate) return memory.allocate(entry);
  if (entry.kind == JournalEntry::Kind::kFree) return memory.free(entry.to.address, &work);
  memory.copy(entry);
  for (const bool writes : {false, true}) {
    const Allocation::Copy side{work, writes};
    const Allocations::Pointer allocation = memory.allocations().find(side.region().address);
    if (!allocation || !allocation->is_checked()) continue;
    if (checks_.race) races.check_copy(*allocation, side);
    allocation->remember(side);
  }
}

void Process::find_pointers(const heddle_launch& launch, unsigned bank, Targets& targets) const {
  const heddle_constant_bank& place = launch.banks[bank];
  std::vector<std::uint64_t> values(
      std::min<std::uint32_t>(place.size_bytes, HEDDLE_CONSTANT_BANK_BYTES) / 8);
  if (!space_.read(place.address, values.data(), 8 * values.size())) return;
  const std::size_t first = bank == HEDDLE_BANK_LAUNCH ? HEDDLE_PARAMETERS_OFFSET / 8 : 0;
  for (std::size_t index = first; index < values.size(); ++index) {
    if (const auto pointee = memory.pointee_of(values[index]))
      targets.pointees[constant_word(bank, 8 * index)] = *pointee;
  }
}

Targets Process::start(Run& run, const model::LaunchReport& launch) {
  const Work* work = order_.front(launch.channel);
  for (; work != nullptr && work->entry.kind != JournalEntry::Kind::kLaunch;
       work = order_.front(launch.channel)) {
    apply(order_.take_front(launch.channel));
  }
  if (work != nullptr) {
    run.work = *work;
  } else {
    // Nothing is known of its order, so it is taken to be ordered with all.
    run.work.entry.channel = launch.channel;
    run.work.clock.fill(UINT64_MAX);
  }

  const heddle_launch& descriptor = launch.descriptor;
  Targets targets;
  find_pointers(descriptor, HEDDLE_BANK_LAUNCH, targets);
  find_pointers(descriptor, HEDDLE_BANK_LITERALS, targets);
  std::set<std::uint32_t> pointers;
  for (const auto& [word, pointee] : targets.pointees) pointers.insert(word);
  std::vector<std::uint64_t> code(descriptor.code_words);
  space_.read(descriptor.code_address, code.data(), code.size() * sizeof code[0]);

  std::shared_ptr<const Kernel>& kernel = kernels_[descriptor.code_address];
  if (!kernel || kernel->code != code || kernel->pointers != pointers ||
      *kernel->debug != *launch.debug)
    kernel = std::make_shared<Kernel>(std::move(code), std::move(pointers), launch.debug);
  run.kernel = kernel;
  targets.by_pc.resize(descriptor.code_words);
  for (std::uint32_t pc = 0; pc < descriptor.code_words; ++pc) {
    if (const auto word = (*kernel)[pc].pointer)
      targets.by_pc[pc].pointee = &targets.pointees[*word];
  }
  return targets;
}

const spec::TextureDescriptor& Process::texture_at(std::uint64_t address, Targets& targets) const {
  const auto [found, is_new] = targets.textures.try_emplace(address);
  if (is_new && !space_.read(address, &found->second, sizeof found->second))
    found->second.magic = 0;
  return found->second;
}

void Process::end(const Run& run) {
  const unsigned channel = run.work.entry.channel;
  const Work* work = order_.front(channel);
  if (work != nullptr && work->position == run.work.position) order_.take_front(channel);
  apply_ready_work();
}

}  // namespace heddle::sanitizer
