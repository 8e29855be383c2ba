#include "testbench/verify/chip/draft.h"

#include <algorithm>
#include <numeric>

namespace heddle::verify {
namespace {

constexpr unsigned kJobQuads = 2, kLeastRegisters = 4 * (kJobQuads + 2);
constexpr unsigned kMostDataQuads = 4;

}  // namespace

Draft::Draft(std::uint64_t seed, const Profile& profile, const spec::Limits& limits)
    : random(seed),
      profile(profile),
      limits(limits),
      guard_percent_(random.below(40)),
      is_crowded_(percent(profile.crowded_percent)) {
  choose_launch();
  choose_registers();
}

void Draft::choose_launch() {
  const auto resident = [&](unsigned count) {
    return spec::occupancy_of(limits, {count, kLeastRegisters, count * shared_bytes()})
        .blocks_per_sm;
  };
  // Small blocks are quick and find most; the rest of the range comes up less often.
  const Interval range = profile.threads;
  const unsigned ceiling = spec::kWarpLanes << random.below(random.one_in(4) ? 6 : 3);
  threads = within({range.least, std::clamp(ceiling, range.least, range.most)});
  if (is_crowded_) {
    threads = std::clamp(ceiling, range.least, range.most);
  } else if (!random.one_in(3)) {
    threads = std::min(threads + -threads % spec::kWarpLanes, range.most);
  }
  threads = std::min(threads, limits.threads_per_block);
  while (threads > 1 && resident(threads) == 0) --threads;

  const bool is_whole = !is_crowded_ && percent(profile.whole_chip_percent);
  launch.sms = is_whole
                   ? limits.sms
                   : std::min(is_crowded_ ? profile.sms.least : within(profile.sms), limits.sms);
  unsigned blocks = within(profile.blocks);
  if (is_crowded_ || is_whole) blocks += launch.sms * (is_crowded_ ? resident(threads) : 1);
  launch.block = factor(threads, {limits.block_x, limits.block_y, limits.block_z});
  launch.grid = factor(blocks, {limits.grid_x, limits.grid_y, limits.grid_z});
  launch.bytes = kCommonBytes + blocks * threads * kSlotBytes;
  launch.may_fault = percent(profile.fault_percent);
  launch.stalls = percent(profile.stalls_percent);
  launch.other_policy = percent(profile.other_policy_percent);
  if (percent(profile.reset_percent)) launch.reset_after = 1 + random.below(100 * blocks);
}

std::array<std::uint32_t, 3> Draft::factor(unsigned count,
                                           const std::array<std::uint32_t, 3>& most) {
  std::array<std::uint32_t, 3> shape{count, 1, 1};
  for (const unsigned axis : {1, 2}) {
    const unsigned side = 1 + random.below(std::min(most[axis], 4U));
    if (shape[0] % side != 0) continue;
    shape[0] /= side;
    shape[axis] = side;
  }
  return shape;
}

void Draft::choose_registers() {
  registers = is_crowded_ || random.one_in(2)
                  ? kLeastRegisters
                  : std::min<unsigned>(limits.registers_per_thread, spec::kZeroRegister);
  while (registers > kLeastRegisters &&
         spec::occupancy_of(limits, {threads, registers, 0}).blocks_per_sm == 0)
    --registers;

  std::vector<unsigned> quads(registers / 4);
  for (unsigned i = 0; i < quads.size(); ++i) {
    quads[i] = 4 * i;
    std::swap(quads[i], quads[random.below(i + 1)]);
  }
  slot = quads[0];
  temporary = slot + 2;
  shared_place = quads[1];
  checksum = shared_place + 1;
  first_counter = shared_place + 2;
  const unsigned data = within({2, std::min<unsigned>(quads.size() - kJobQuads, kMostDataQuads)});
  data_quads.assign(quads.begin() + kJobQuads, quads.begin() + kJobQuads + data);
  condition = random.below(spec::kTruePredicate);
}

std::size_t Draft::weighted(std::span<const unsigned> weights) {
  unsigned rest = random.below(std::accumulate(weights.begin(), weights.end(), 0U));
  std::size_t index = 0;
  for (; index < weights.size() && rest >= weights[index]; ++index) rest -= weights[index];
  return index;
}

std::uint8_t Draft::data_register(unsigned count) {
  const unsigned quad = data_quads[random.below(data_quads.size())];
  return quad + count * random.below(4 / count);
}

spec::Predicate Draft::data_predicate() {
  const auto index = static_cast<std::uint8_t>(random.below(spec::kTruePredicate));
  return {index == condition ? spec::kTruePredicate : index, random.one_in(2)};
}

spec::Predicate Draft::guard() {
  return percent(guard_percent_) ? data_predicate() : spec::Predicate{};
}

void Draft::add_line(const std::string& line) {
  text_ += fmt::format("  {}{}\n", line, mark_);
  if (mark_.empty()) mark_ = kJoinedMark;
}

}  // namespace heddle::verify
