#include "tlm/sm/core/placed_port.h"

#include "tlm/protocol/lane_enables.h"

namespace heddle::model {

spec::Placement PlacedPort::placement_at(const Warp& warp, std::uint32_t pc) {
  const std::vector<spec::Placement>& placements = warp.launch().placements;
  return pc < placements.size() ? placements[pc] : spec::Placement{};
}

std::uint64_t PlacedPort::read_ps(const User& user, unsigned source, unsigned index, Lanes* to,
                                  unsigned words, LaneFault& fault) {
  const std::uint32_t first = user.registers + index;
  prepare(payload_, tlm::TLM_READ_COMMAND, first * sizeof(Lanes), to, words * sizeof(Lanes));
  PlacedAccess& access = payload_.placed;
  access.hints = placement_at(user.warp, user.operation.pc).source(source);
  access.source = source;
  access.needed = user.lanes;
  access.active = user.active;
  const std::uint64_t wait_ps = transport(user);

  const std::span<const Lanes> expected = intended(first, words);
  for (unsigned word = 0; word < words; ++word) {
    if (to[word] == expected[word]) continue;
    for (const unsigned lane : SetBits(user.lanes)) {
      if (to[word][lane] != expected[word][lane] && !fault) {
        fault = {HEDDLE_FAULT_PLACEMENT, lane, 0, index + word};
      }
    }
  }
  return wait_ps;
}

void PlacedPort::write(const User& user, Lanes* from) {
  const std::uint32_t first = user.registers + user.operation.instruction.d;
  const unsigned words = user.operation.d_words;
  prepare(payload_, tlm::TLM_WRITE_COMMAND, first * sizeof(Lanes), from, words * sizeof(Lanes));
  enable_lanes(payload_, user.lanes, enables_);
  const spec::Placement placement = placement_at(user.warp, user.operation.pc);
  payload_.placed.hints = placement.d;
  payload_.placed.source = placement.bank;
  transport(user);
  for (Lanes& expected : intended(first, words)) copy_lanes(expected, *from++, user.lanes);
}

void PlacedPort::tell(unsigned warp_slot, PlacedAccess::News news) {
  prepare(payload_, tlm::TLM_IGNORE_COMMAND, 0, &enables_, sizeof enables_);
  describe(warp_slot);
  payload_.placed.news = news;
  sc_core::sc_time delay;
  across(socket_, [&] { socket_->b_transport(payload_, delay); });
}

std::span<Lanes> PlacedPort::intended(std::uint32_t first, unsigned count) {
  if (first + count > intended_.size()) intended_.resize(first + count);
  return std::span(intended_).subspan(first, count);
}

void PlacedPort::describe(unsigned warp_slot) {
  payload_.extension.scheduler = warp_slot % schedulers_;
  payload_.placed.warp = warp_slot;
  payload_.placed.counts = {};
}

std::uint64_t PlacedPort::transport(const User& user) {
  describe(user.warp.slot);
  payload_.placed.at_alu = spec::runs_on_alu(user.operation.unit);
  sc_core::sc_time delay;
  across(socket_, [&] { socket_->b_transport(payload_, delay); });
  if (!payload_.is_response_ok()) {
    throw LinkError(socket_, "answered with " + payload_.get_response_string());
  }
  user.warp.grid().counters.registers.add(payload_.placed.counts);
  return delay.value();
}

}  // namespace heddle::model
