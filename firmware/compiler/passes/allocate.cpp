// Spills until few enough values are live everywhere, then packs their live ranges first-fit.
#include <algorithm>
#include <optional>
#include <tuple>

#include "firmware/compiler/abi.h"
#include "firmware/compiler/limits.h"
#include "firmware/compiler/passes/instructions.h"
#include "firmware/compiler/passes/spill.h"

namespace heddle::compiler::ir {
namespace {

/// The positions at which one register is taken.
class Timeline {
 public:
  explicit Timeline(std::uint32_t positions) : words_(positions / 64 + 1) {}

  bool is_free(const std::vector<Segment>& segments) const {
    return each_word(segments,
                     [&](std::size_t i, std::uint64_t mask) { return (words_[i] & mask) == 0; });
  }
  void take(const std::vector<Segment>& segments) {
    each_word(segments,
              [&](std::size_t i, std::uint64_t mask) { return (words_[i] |= mask) != 0; });
  }

 private:
  /// Stops at the first visit that returns false.
  template <class Visit>
  static bool each_word(const std::vector<Segment>& segments, Visit visit) {
    constexpr std::uint64_t kOnes = ~std::uint64_t{0};
    for (const auto [from, to] : segments) {
      const std::size_t last = (to - 1) / 64;
      std::uint64_t mask = kOnes << from % 64;
      for (std::size_t i = from / 64; i <= last; ++i, mask = kOnes) {
        if (!visit(i, i == last ? mask & kOnes >> (63 - (to - 1) % 64) : mask)) return false;
      }
    }
    return true;
  }

  std::vector<std::uint64_t> words_;
};

/// A tuple or a single value: what is placed or spilled as one.
struct Group {
  Words words;
  std::uint32_t start = ~0U;
  std::uint32_t length = 0;  // Summed over its words.
  double cost = 0;           // Of spilling it.
};

/// One try at allocating the values of one kind to the registers from `first` up to `end`.
class Attempt {
 public:
  Attempt(const Function& function, const Tuples& tuples, Kind kind, unsigned first, unsigned end)
      : function_(function), ranges_(function), kind_(kind), first_(first), end_(end) {
    std::vector<bool> in_tuple(function.values);
    for (const Words& tuple : tuples) {
      if (kind == Kind::kRegister) add_group(tuple);
      for (const Operand word : tuple) in_tuple[word.value] = true;
    }
    for (ValueId value = 0; value < function.values; ++value) {
      if (ranges_.kinds[value] == kind && !in_tuple[value]) add_group({operand(kind, value)});
    }
  }

  /// The groups to spill so that at most `limit` values are live at once. Values from `first_fixed`
  /// on came of spilling, and stay.
  std::vector<Words> choose_victims(unsigned limit, ValueId first_fixed) {
    std::vector<std::uint32_t> live;  // A group for each live word.
    std::vector<bool> spilled(groups_.size());
    std::vector<Words> victims;
    const auto worth_keeping = [&](std::uint32_t index) {
      const Group& group = groups_[index];
      return std::pair(group.words[0].value >= first_fixed, group.cost / group.length);
    };
    for (const auto& [position, starts, index] : events()) {
      if (spilled[index]) continue;
      if (!starts) {
        live.erase(std::ranges::find(live, index));
        continue;
      }
      live.push_back(index);
      peak_ = std::max<unsigned>(peak_, live.size());
      if (live.size() <= limit) continue;
      if (!has_costs_) estimate_costs();
      const std::uint32_t cheapest = std::ranges::min(live, {}, worth_keeping);
      if (groups_[cheapest].words[0].value >= first_fixed) continue;
      spilled[cheapest] = true;
      victims.push_back(groups_[cheapest].words);
      std::erase(live, cheapest);
    }
    return victims;
  }

  /// A number for each value, from the order of packing that needs the fewest; nothing if none
  /// fits.
  std::optional<std::vector<std::uint8_t>> pack() {
    using Key = std::pair<std::uint32_t, std::uint32_t>;
    const auto orders = std::to_array<Key (*)(const Group&)>({
        [](const Group& group) { return Key(~group.words.size(), group.start); },
        [](const Group& group) { return Key(group.start, ~group.words.size()); },
        [](const Group& group) { return Key(~group.words.size(), ~group.length); },
        [](const Group& group) { return Key(~(group.length / group.words.size()), group.start); },
    });
    std::optional<std::vector<std::uint8_t>> best;
    for (const auto order : orders) {
      std::ranges::stable_sort(groups_, {}, order);
      std::vector<std::uint8_t> numbers(function_.values);
      const std::optional<unsigned> used = pack_in_order(numbers);
      if (!used) continue;
      best = std::move(numbers);
      if (*used <= first_ + peak_ || kind_ == Kind::kPredicate) break;
      end_ = *used - 1;
    }
    return best;
  }

 private:
  void add_group(const Words& words) {
    Group& group = groups_.emplace_back(Group{.words = words});
    for (const Operand word : words) {
      for (const Segment segment : ranges_.segments[word.value]) {
        group.start = std::min(group.start, segment.from);
        group.length += segment.to - segment.from;
      }
    }
  }

  /// Position, whether a range starts or ends there, and its group.
  std::vector<std::tuple<std::uint32_t, bool, std::uint32_t>> events() const {
    std::vector<std::tuple<std::uint32_t, bool, std::uint32_t>> all;
    for (std::uint32_t index = 0; index < groups_.size(); ++index) {
      for (const Operand word : groups_[index].words) {
        for (const Segment segment : ranges_.segments[word.value]) {
          all.emplace_back(segment.from, true, index);
          all.emplace_back(segment.to, false, index);
        }
      }
    }
    std::ranges::sort(all);
    return all;
  }

  void estimate_costs() {
    constexpr double kRecomputingShare = 0.2;  // Of the cost of a load.
    const Loops loops(function_);
    std::vector<double> mentions(function_.values);
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      const auto count = [&, frequency = loops.frequency(id)](Operand value) {
        mentions[value.value] += frequency;
      };
      for (const Instruction& in : function_.blocks[id].code) {
        for_each_use(in, count);
        for_each_result(in, count);
      }
    }
    const std::vector<const Instruction*> recomputable = find_recomputable(function_);
    for (Group& group : groups_) {
      for (const Operand word : group.words) group.cost += mentions[word.value];
      if (group.words.size() == 1 && recomputable[group.words[0].value] != nullptr)
        group.cost *= kRecomputingShare;
    }
    has_costs_ = true;
  }

  /// Returns one more than the highest number used.
  std::optional<unsigned> pack_in_order(std::vector<std::uint8_t>& numbers) const {
    std::vector<Timeline> timelines(end_, Timeline(ranges_.positions));
    unsigned used = 0, search_from = 0;
    for (const Group& group : groups_) {
      const std::size_t size = group.words.size();
      const auto fits = [&](unsigned base) {
        bool free = base >= first_ && base + size <= end_;
        for (std::size_t i = 0; free && i < size; ++i) {
          free = timelines[base + i].is_free(ranges_.segments[group.words[i].value]);
        }
        return free;
      };
      unsigned step = 0;
      while (step < end_ && !fits((search_from + step) % end_)) step += size;
      if (step >= end_) return std::nullopt;
      const unsigned base = (search_from + step) % end_;
      for (std::size_t i = 0; i < size; ++i) {
        timelines[base + i].take(ranges_.segments[group.words[i].value]);
        numbers[group.words[i].value] = base + i;
      }
      used = std::max<unsigned>(used, base + size);
      // Predicates cost no occupancy. Taken in turn, a branch's outlives the code that it may
      // guard.
      if (kind_ == Kind::kPredicate) search_from = base + 1;
    }
    return used;
  }

  const Function& function_;
  const LiveRanges ranges_;
  const Kind kind_;
  const unsigned first_;
  unsigned end_;
  std::vector<Group> groups_;
  unsigned peak_ = 0;
  bool has_costs_ = false;
};

std::vector<std::uint8_t> allocate_kind(Function& function, Tuples& tuples, Kind kind,
                                        unsigned first, unsigned end) {
  const ValueId first_fixed = function.values;
  // If alignment wastes too much, fewer values must be live than there are registers.
  for (int limit = end - first; limit >= 0;) {
    Attempt attempt(function, tuples, kind, first, end);
    if (const auto victims = attempt.choose_victims(limit, first_fixed); !victims.empty()) {
      spill(function, tuples, victims);
    } else if (auto numbers = attempt.pack()) {
      return std::move(*numbers);
    } else {
      --limit;
    }
  }
  throw KernelRefused("has an instruction that needs more registers than are allowed");
}

void spill_predicates_around_calls(Function& function, Tuples& tuples) {
  std::vector<std::uint32_t> calls;
  std::uint32_t position = 0;
  for (const Block& block : function.blocks) {
    for (const Instruction& in : block.code) {
      if (in.opcode == Opcode::kCal) calls.push_back(position);
      position += 2;
    }
  }
  if (calls.empty()) return;
  const auto holds_call = [&](Segment segment) {
    const auto call = std::ranges::lower_bound(calls, segment.from);
    return call != calls.end() && *call < segment.to;
  };
  const LiveRanges ranges(function);
  std::vector<Words> victims;
  for (ValueId value = 0; value < function.values; ++value) {
    if (ranges.kinds[value] == Kind::kPredicate &&
        std::ranges::any_of(ranges.segments[value], holds_call)) {
      victims.push_back({operand(Kind::kPredicate, value)});
    }
  }
  spill(function, tuples, victims);
}

}  // namespace

void allocate(Function& function, Tuples& tuples, unsigned registers) {
  spill_predicates_around_calls(function, tuples);
  const auto predicate_numbers =
      allocate_kind(function, tuples, Kind::kPredicate, 0, spec::kTruePredicate);
  const unsigned first = function.is_kernel ? 0 : abi::kStackRegister + 1;
  const auto register_numbers = allocate_kind(function, tuples, Kind::kRegister, first, registers);

  const auto renumber = [&](Operand& value) {
    value.value = value.is(Kind::kRegister) ? register_numbers[value.value]
                                            : kFirstPredicate + predicate_numbers[value.value];
  };
  for (Block& block : function.blocks) {
    for (Instruction& in : block.code) {
      for_each_use(in, renumber);
      for_each_result(in, renumber);
    }
    std::erase_if(block.code, is_idle_copy);
  }
  function.values = kFirstPredicate + spec::kTruePredicate;
}

}  // namespace heddle::compiler::ir
