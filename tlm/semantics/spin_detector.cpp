#include "tlm/semantics/spin_detector.h"

#include <algorithm>

namespace heddle::model {
namespace {

std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

std::uint64_t mix(std::uint64_t hash, std::span<const Lanes> registers) {
  Lanes folded{};
  for (const Lanes& each : registers) {
    for (unsigned lane = 0; lane < 32; ++lane) {
      const std::uint32_t sum = folded[lane] + each[lane];
      folded[lane] = sum + (sum << 10 ^ sum >> 7);
    }
  }
  for (unsigned lane = 0; lane < 32; lane += 2) {
    hash = mix(hash, std::uint64_t{folded[lane]} << 32 | folded[lane + 1]);
  }
  return hash;
}

/// Whether doing the atomic again changes memory again.
bool accumulates(const AccessKind& kind, const WarpAccess& access) {
  using spec::AtomicOp;
  const bool counts = kind.op == AtomicOp::kAdd || kind.op == AtomicOp::kInc ||
                      kind.op == AtomicOp::kDec || kind.op == AtomicOp::kXor;
  return kind.atomic() && counts && (*access.c)[*SetBits(access.lanes)] != 0;
}

}  // namespace

bool SpinDetector::sample(Watch& watch, std::span<const Lanes> registers,
                          std::span<const LaneMask> predicates, std::uint64_t flow) {
  std::uint64_t hash = mix(mix(flow, watch.effects), registers);
  for (const LaneMask predicate : predicates) hash = mix(hash, predicate);
  const auto state = static_cast<std::uint32_t>(hash);
  watch.effects = 0;

  const auto seen =
      std::span(watch.recent).first(std::min<std::size_t>(watch.samples, watch.recent.size()));
  if (std::find(seen.begin(), seen.end(), state) == seen.end()) {
    watch.recent[watch.samples++ % watch.recent.size()] = state;
    watch.repeats = 0;
    watch.polls_global = false;
    progress();
    return false;
  }
  watch.repeats = watch.epoch == epoch_ ? watch.repeats + 1 : 1;
  watch.epoch = epoch_;
  return ++repeats_ % kRepeatsPerReport == 0;
}

std::optional<std::uint64_t> SpinDetector::note_access(Watch& watch, const Operation& operation,
                                                       const WarpAccess& access) {
  if (operation.c_words != 0) {
    watch.effects =
        mix(mix(watch.effects, {access.a, operation.a_words}), {access.c, operation.c_words});
  }
  if (operation.unit != spec::Unit::kMemory) return std::nullopt;
  if (accumulates(operation.access, access)) progress();
  ResolvedAccess resolved;
  if (resolve(access, operation.access, resolved) || resolved.global == 0) return std::nullopt;
  if (operation.access.verb == AccessKind::Verb::kConstant) return std::nullopt;
  watch.polls_global = true;
  return resolved.address[*SetBits(resolved.global)];
}

}  // namespace heddle::model
