// Votes, shuffles, matches and barriers.
#include "firmware/compiler/ptx/bit_fields.h"
#include "firmware/compiler/ptx/lowering.h"

namespace heddle::compiler::ptx {
namespace {

using spec::Barrier;
using spec::IntCompare;
using spec::Vote;

constexpr std::uint32_t kAllLanes = ~0U;

Outcome vote(Emitter& emit, Vote mode, Predicate condition, const Value& members,
             bool sync = false) {
  return emit.compute_both({Opcode::kVote, spec::VoteModifiers{mode, sync}},
                           {.b = members, .ps = condition});
}

void lower_vote(Lowering& in) {
  const auto mode = in.take_one<Vote>({"all", "any", "uni", "ballot"});
  const Type type = in.take_type({mode == Vote::kBallot ? kB32 : kPred});
  const bool sync = in.take("sync");
  const Value members = sync ? in.read(2, kB32) : kAllLanes;
  const Outcome outcome = vote(in.emit, mode, in.read_predicate(1), members, sync);
  in.write(type, mode == Vote::kBallot ? outcome.value : outcome.predicate);
}

void lower_shuffle(Lowering& in) {
  spec::ShflModifiers how{in.take_one<spec::Shuffle>({"idx", "up", "down", "bfly"})};
  in.take_type({kB32});
  if (in.take("sync")) {
    const Value members = in.read(4, kB32);
    how.sync = members.immediate() == kAllLanes;
    if (!how.sync) in.emit.perform(Opcode::kWarpsync, {.b = members});
  }
  const auto [value, is_in_range] = in.emit.compute_both(
      {Opcode::kShfl, how}, {in.read(1, kB32), in.read(2, kB32), in.read(3, kB32)});
  in.write(in.write_paired_predicate(is_in_range), kB32, value);
}

/// Whether `value` equals that of the highest lane of `lanes`.
Predicate equals_leader(Emitter& emit, const Value& value, const Value& lanes) {
  return emit.compare(value, IntCompare::kEq,
                      emit.value_in_lane(value, find_leading_bit(emit, lanes)));
}

void lower_match(Lowering& in) {
  Emitter& emit = in.emit;
  const bool is_all = in.take_one({"any", "all"});
  in.take_one({"sync"});
  const Value value = in.read(1, in.take_type({kB32, kB64})), members = in.read(2, kB32);
  const Value unmatched = vote(emit, Vote::kBallot, ir::kTrue, members, true).value;
  if (is_all) {
    const Predicate all_match =
        vote(emit, Vote::kAll, equals_leader(emit, value, unmatched), members).predicate;
    return in.write(in.write_paired_predicate(all_match), kB32,
                    emit.select(all_match, unmatched, 0));
  }
  const Value peers = emit.copy(0);
  emit.repeat_while([&] {  // Each turn settles the lanes with one value.
    const Predicate matches = equals_leader(emit, value, unmatched);
    const Value group = vote(emit, Vote::kBallot, matches, members).value;
    emit.assign(peers, emit.select(matches, group, peers));
    emit.assign(unmatched, emit.bit_xor(unmatched, group));
    return emit.compare(unmatched, IntCompare::kNe, 0);
  });
  in.write(kB32, peers);
}

/// Each lane adds what the member below it has, and then looks twice as far down.
void lower_reduce(Lowering& in) {
  Emitter& emit = in.emit;
  in.take_one({"sync"});
  enum Operation : std::uint8_t { kAnd, kOr, kXor, kAdd, kMin, kMax };
  const auto operation = in.take_one<Operation>({"and", "or", "xor", "add", "min", "max"});
  const Type type = operation < kAdd ? in.take_type({kB32}) : in.take_type({kU32, kS32});
  const auto combine = [&](const Value& a, const Value& b) {
    if (operation < kAdd) return emit.logic({static_cast<spec::Logic>(operation)}, a, b);
    if (operation == kAdd) return emit.add(a, b);
    return operation == kMin ? emit.minimum(a, b, type.is_signed())
                             : emit.maximum(a, b, type.is_signed());
  };
  const Value members = vote(emit, Vote::kBallot, ir::kTrue, in.read(2, kB32), true).value;
  Value total = in.read(1, type);
  Value below =
      find_leading_bit(emit, emit.bit_and(members, emit.special(spec::Special::kLanemaskLt)));
  for (unsigned reach = 1; reach < spec::kWarpLanes; reach *= 2) {
    const Predicate is_done = emit.is_negative(below);
    total = emit.select(is_done, total, combine(total, emit.value_in_lane(total, below)));
    if (2 * reach < spec::kWarpLanes)
      below = emit.select(is_done, below, emit.value_in_lane(below, below));
  }
  in.write(type, emit.value_in_lane(total, find_leading_bit(emit, members)));
}

/// The leader is the lowest lane.
void lower_elect(Lowering& in) {
  Emitter& emit = in.emit;
  in.take_one({"sync"});
  const Value members = vote(emit, Vote::kBallot, ir::kTrue, in.read(1, kB32), true).value;
  const Value leader = find_leading_bit(emit, emit.bit_and(members, emit.negate(members)));
  const Predicate is_elected =
      emit.compare(leader, IntCompare::kEq, emit.special(spec::Special::kLaneid));
  in.write(in.write_paired_predicate(is_elected), kB32, leader);
}

void lower_active_mask(Lowering& in) {
  in.write(in.take_type({kB32}), in.emit.special(spec::Special::kActivemask));
}

void lower_barrier(Lowering& in) {
  Emitter& emit = in.emit;
  if (in.take("warp")) {
    in.take_one({"sync"});
    return emit.perform(Opcode::kWarpsync, {.b = in.read(0, kB32)});
  }
  in.take("cta");
  in.take("aligned");
  spec::BarModifiers how{in.take_one<Barrier>({"sync", "arrive", "red"})};
  const bool reduces = how.mode == Barrier::kPopc;
  const bool has_count = how.mode == Barrier::kArrive || in.operand_count() > (reduces ? 3 : 1);
  Sources sources{in.read(reduces, kU32), has_count ? in.read(reduces + 1, kU32) : 0};
  if (const auto number = sources.a.immediate()) {
    if (*number >= spec::kBarriersPerBlock) in.refuse("barriers are numbered from 0 to 15");
    how.number = *number;
    sources.a = 0;
  }
  if (!reduces) return emit.perform({Opcode::kBar, how}, sources);

  enum Reduction : std::uint8_t { kCount, kAnd, kOr };
  const auto reduction = in.take_one<Reduction>({"popc", "and", "or"});
  const Predicate condition = in.read_predicate(2 + has_count);
  sources.ps = reduction == kAnd ? !condition : condition;
  const Value count = emit.compute({Opcode::kBar, how}, sources);
  if (reduction == kCount) return in.write(in.take_type({kU32}), count);
  in.write(in.take_type({kPred}),
           emit.compare(count, reduction == kAnd ? IntCompare::kEq : IntCompare::kNe, 0));
}

constexpr Rule kRules[] = {
    {"vote", lower_vote},    {"shfl", lower_shuffle},
    {"match", lower_match},  {"activemask", lower_active_mask},
    {"bar", lower_barrier},  {"barrier", lower_barrier},
    {"redux", lower_reduce}, {"elect", lower_elect},
};

}  // namespace

Rules warp_rules() { return kRules; }

}  // namespace heddle::compiler::ptx
