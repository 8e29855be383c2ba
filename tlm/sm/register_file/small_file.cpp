#include "tlm/sm/register_file/small_file.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "rtl/spec/isa.h"
#include "tlm/protocol/lane_enables.h"

namespace heddle::model {
namespace {

using spec::AfterRead;
using spec::Level;

Lanes* registers_of(const tlm::tlm_generic_payload& access) {
  return reinterpret_cast<Lanes*>(access.get_data_ptr());
}

}  // namespace

SmallFile::SmallFile(const sc_core::sc_module_name& name, const Config& config)
    : sc_module(name),
      to_below(config.level == Level::kOperand ? "to_register_file" : "to_operand_file"),
      config_(config),
      entries_(std::size_t{config.schedulers} * banks_ * rows_) {
  from_above.bind(*this);
  to_below.bind(*this);
}

void SmallFile::b_transport(tlm::tlm_generic_payload& access, sc_core::sc_time& delay) {
  auto* placed = access.get_extension<PlacedAccess>();
  const auto* reader = access.get_extension<RegisterAccess>();
  if (placed == nullptr || reader == nullptr) {
    across(to_below, [&] { to_below->b_transport(access, delay); });
    if (access.is_response_ok()) reconcile(access);
    return;
  }
  below_.placed = *placed;
  below_.extension = *reader;
  status_ = tlm::TLM_OK_RESPONSE;
  if (access.get_command() == tlm::TLM_IGNORE_COMMAND) {
    take_news(access, delay);
  } else {
    const sc_core::sc_time start = delay;
    for (unsigned word = 0; word < access.get_data_length() / sizeof(Lanes); ++word) {
      const std::uint64_t address = access.get_address() + word * sizeof(Lanes);
      Lanes& bytes = registers_of(access)[word];
      if (access.is_write()) {
        write(address, bytes, enabled_lanes(access), spec::hint_of<Level>(placed->hints, word));
        continue;
      }
      sc_core::sc_time ready = start;
      below_.placed.needed = placed->needed;
      read(address, bytes, spec::hint_of<AfterRead>(placed->hints, word), ready);
      delay = std::max(delay, ready);
    }
  }
  placed->counts = below_.placed.counts;
  access.set_response_status(status_);
}

unsigned SmallFile::transport_dbg(tlm::tlm_generic_payload& access) {
  const unsigned done = across(to_below, [&] { return to_below->transport_dbg(access); });
  if (done == access.get_data_length()) reconcile(access);
  return done;
}

void SmallFile::reconcile(tlm::tlm_generic_payload& access) {
  for (Entry& entry : entries_) {
    const std::uint64_t offset = entry.address - access.get_address();
    if (entry.valid == 0 || offset >= access.get_data_length()) continue;
    if (access.is_write()) entry.forget(enabled_lanes(access));
    if (access.is_read())
      copy_lanes(registers_of(access)[offset / sizeof(Lanes)], entry.bytes, entry.valid);
  }
}

void SmallFile::take_news(tlm::tlm_generic_payload& access, sc_core::sc_time& delay) {
  const unsigned warp = below_.placed.warp;
  switch (below_.placed.news) {
    case PlacedAccess::News::kActivated:
      active_ |= WarpMask{1} << warp;
      break;
    case PlacedAccess::News::kDeactivated:
      active_ &= ~(WarpMask{1} << warp);
      break;
    case PlacedAccess::News::kEnded:
      for (Entry& entry : entries_) entry.forget(entry.warp == warp ? kAllLanes : 0);
      break;
  }
  if (is_operand_file()) return;
  prepare(below_, tlm::TLM_IGNORE_COMMAND, access.get_address(), access.get_data_ptr(),
          access.get_data_length());
  send_below(0, delay);
}

void SmallFile::read(std::uint64_t address, Lanes& bytes, AfterRead after,
                     sc_core::sc_time& delay) {
  PlacedAccess& access = below_.placed;
  Entry* entry = find(address);
  if (entry != nullptr && (access.needed & entry->valid) != 0 && !in_reach(*entry))
    evict(*std::exchange(entry, nullptr));
  const LaneMask held = entry != nullptr ? entry->valid : 0;
  const bool hits = (access.needed & held) != 0, misses = (access.needed & ~held) != 0;
  // The operand file hears of a register even if no lane is needed, so that it can let go of it.
  if (misses || !is_operand_file()) {
    access.needed &= ~held;
    prepare(below_, tlm::TLM_READ_COMMAND, address, &bytes, sizeof bytes);
    send_below(spec::hints_with(after, 0), delay);
  }
  if (hits) {
    copy_lanes(bytes, entry->bytes, misses ? held : kAllLanes);
    entry->last_use = ++uses_;
    ++own_counts().reads;
    count_wire_to_unit();
    if (scope_) read_register_.pulse(address / sizeof(Lanes));
  }
  if (entry != nullptr && after == AfterRead::kDropped) entry->forget(access.active);
  if (entry != nullptr && after == AfterRead::kReleased) entry->last_use = 0;
  if (misses && after == AfterRead::kKept && is_operand_file()) {
    if (entry == nullptr) entry = allocate(address);
    if (entry != nullptr) store(*entry, bytes, ~held);
  }
}

void SmallFile::write(std::uint64_t address, Lanes& bytes, LaneMask lanes, Level level) {
  Entry* entry = find(address);
  if (entry != nullptr) entry->forget(lanes);
  if (level != config_.level) return write_below(address, bytes, lanes, level);
  if (entry != nullptr && !in_reach(*entry)) evict(*std::exchange(entry, nullptr));
  if (entry == nullptr) entry = allocate(address);
  if (entry == nullptr) return write_below(address, bytes, lanes, level);
  store(*entry, bytes, lanes);
  entry->dirty |= lanes;
  count_wire_to_unit();
}

SmallFile::Entries SmallFile::bank() {
  const unsigned index = is_operand_file() ? 0 : below_.placed.source;
  if (index >= banks_ || !(is_operand_file() || below_.placed.at_alu)) return {};
  return Entries(entries_).subspan((below_.extension.scheduler * banks_ + index) * rows_, rows_);
}

bool SmallFile::in_reach(const Entry& entry) {
  const Entries own = bank();
  return !own.empty() && &entry >= &own.front() && &entry <= &own.back();
}

SmallFile::Entry* SmallFile::allocate(std::uint64_t address) {
  const Entries own = bank();
  const auto reason_to_keep = [&](const Entry& each) {
    const bool wanted = each.is_wanted();
    return std::tuple(wanted && is_active(each.warp), wanted ? each.last_use : 0, each.dirty != 0,
                      each.valid != 0);
  };
  const auto entry = std::ranges::min_element(own, {}, reason_to_keep);
  if (entry == own.end() || (entry->is_wanted() && !is_active(below_.placed.warp))) return nullptr;
  evict(*entry);
  entry->address = address;
  entry->warp = below_.placed.warp;
  const std::size_t index = address / sizeof(Lanes);
  if (index >= last_entry_of_.size()) last_entry_of_.resize(index + 1);
  return last_entry_of_[index] = &*entry;
}

SmallFile::Entry* SmallFile::find(std::uint64_t address) const {
  const std::size_t index = address / sizeof(Lanes);
  Entry* entry = index < last_entry_of_.size() ? last_entry_of_[index] : nullptr;
  return entry != nullptr && entry->valid != 0 && entry->address == address ? entry : nullptr;
}

void SmallFile::store(Entry& entry, const Lanes& bytes, LaneMask lanes) {
  copy_lanes(entry.bytes, bytes, lanes);
  entry.valid |= lanes;
  entry.last_use = ++uses_;
  ++own_counts().writes;
  if (scope_) write_register_.pulse(entry.address / sizeof(Lanes));
}

void SmallFile::evict(Entry& entry) {
  if (entry.dirty != 0) {
    ++own_counts().reads;
    write_below(entry.address, entry.bytes, entry.dirty, Level::kMain);
    if (scope_) written_back_.pulse(entry.address / sizeof(Lanes));
  }
  entry.forget(kAllLanes);
}

void SmallFile::write_below(std::uint64_t address, Lanes& bytes, LaneMask lanes, Level level) {
  prepare(below_, tlm::TLM_WRITE_COMMAND, address, &bytes, sizeof bytes);
  enable_lanes(below_, lanes, enables_);
  sc_core::sc_time ignored;
  send_below(spec::hints_with(level, 0), ignored);
}

void SmallFile::send_below(spec::OperandHints hints, sc_core::sc_time& delay) {
  below_.placed.hints = hints;
  across(to_below, [&] { to_below->b_transport(below_, delay); });
  if (!below_.is_response_ok()) status_ = below_.get_response_status();
  if (!is_operand_file()) return;
  RegisterCounts::Accesses& main = below_.placed.counts.main;
  ++(below_.is_write() ? main.writes : main.reads);
}

RegisterCounts::Accesses& SmallFile::own_counts() {
  RegisterCounts& counts = below_.placed.counts;
  return is_operand_file() ? counts.operand : counts.last_result;
}

void SmallFile::count_wire_to_unit() { below_.placed.counts.operand_far += !below_.placed.at_alu; }

}  // namespace heddle::model
