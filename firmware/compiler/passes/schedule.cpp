// List scheduling that starts from the given order. An instruction overtakes others only if the
// values that it keeps alive fit the budget at every instruction that it passes.
#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "firmware/compiler/liveness.h"
#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler::ir {
namespace {

constexpr std::size_t kWindow = 48;  // Instructions that are considered at once.
constexpr int kPredicateBudget = 5;
constexpr int kAlignmentSlack = 2;  // Registers that pairs and quads tend to waste.

struct Pressure {
  int registers = 0, predicates = 0;

  void add(Kind kind, int count) { (kind == Kind::kPredicate ? predicates : registers) += count; }
  void operator+=(Pressure other) {
    registers += other.registers;
    predicates += other.predicates;
  }
  void raise_to(Pressure other) {
    registers = std::max(registers, other.registers);
    predicates = std::max(predicates, other.predicates);
  }
};

/// The memories that an instruction reads and writes: a bit each for global, shared and local.
struct Footprint {
  unsigned reads = 0, writes = 0;
};
constexpr unsigned kMemories = 3, kAllMemories = (1U << kMemories) - 1;

unsigned memories_of(spec::Space space) {
  return space == spec::Space::kGeneric ? kAllMemories : 1U << static_cast<unsigned>(space);
}

Footprint footprint_of(const Instruction& in) {
  if (is_pure(in)) return {};
  if (in.opcode == Opcode::kTex) return {.reads = memories_of(spec::Space::kGlobal)};
  if (!has_effect(in)) return {.reads = memories_of(in.get<spec::LdModifiers>().space)};
  const auto store = in.get<spec::StModifiers>();
  const bool is_plain_store = in.opcode == Opcode::kSt && store.cache != spec::Cache::kVolatile;
  return {.writes = is_plain_store ? memories_of(store.space) : kAllMemories};
}

/// Nothing at all moves across these.
bool is_fence(const Instruction& in) {
  return in.opcode == Opcode::kCal || in.opcode == Opcode::kNop ||
         (in.opcode == Opcode::kS2r && !is_pure(in));
}

/// In issue slots of one warp. The ratios are alike on all chips, and only they matter.
unsigned latency_of(const Instruction& in) {
  constexpr unsigned kArithmetic = 5, kOnChip = 10, kOffChip = 100;
  switch (spec::info(in.opcode).unit) {
    case spec::Unit::kMemory: {
      const bool is_shared =
          in.opcode == Opcode::kLd && in.get<spec::LdModifiers>().space == spec::Space::kShared;
      return is_shared || in.opcode == Opcode::kLdc ? kOnChip : kOffChip;
    }
    case spec::Unit::kTexture:
      return kOffChip;
    case spec::Unit::kSfu:
    case spec::Unit::kFp64:
    case spec::Unit::kCrossLane:
    case spec::Unit::kSystem:
      return kOnChip;
    default:
      return kArithmetic;
  }
}

class Scheduler {
 public:
  explicit Scheduler(Function& function)
      : function_(function),
        liveness_(function),
        reads_left_(function.values),
        writer_(function.values, kNoNode) {}

  void run(int free_registers, int max_registers) {
    int needed = 0;
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      for (const Pressure each : pressures_.emplace_back(measure(id)))
        needed = std::max(needed, each.registers);
    }
    budget_ = {std::min(std::max(free_registers - kAlignmentSlack, needed + needed / 8),
                        max_registers - kAlignmentSlack),
               kPredicateBudget};
    for (BlockId id = 0; id < function_.blocks.size(); ++id) schedule_block(id);
  }

 private:
  using Node = std::uint32_t;
  static constexpr Node kNoNode = ~Node{0};

  struct Edge {
    Node from, to;
    unsigned latency;
  };
  struct Timing {
    unsigned waits_for = 0;  // Unscheduled instructions that must come first.
    unsigned earliest = 0;
    unsigned height = 0;  // The longest path from here to the end.
    std::size_t first_edge = 0;
  };

  /// What is live before each instruction of a block.
  std::vector<Pressure> measure(BlockId id) {
    const std::vector<Instruction>& code = function_.blocks[id].code;
    std::vector<Pressure> before(code.size());
    Pressure live;
    const auto read = [&](ValueId value) {
      live.add(liveness_.kinds[value], reads_left_[value]++ == 0);
    };
    for (const ValueId value : liveness_.out[id]) read(value);
    for (std::size_t i = code.size(); i-- > 0;) {
      for_each_result(code[i], [&](Operand result) {
        live.add(result.kind, -(reads_left_[result.value] != 0));
      });
      for_each_use(code[i], [&](Operand use) { read(use.value); });
      before[i] = live;
    }
    count_reads(id, -1);
    return before;
  }

  void count_reads(BlockId id, int step) {
    for (const ValueId value : liveness_.out[id]) reads_left_[value] += step;
    for (const Instruction& in : function_.blocks[id].code) {
      for_each_use(in, [&](Operand use) { reads_left_[use.value] += step; });
    }
  }

  void schedule_block(BlockId id) {
    count_reads(id, 1);
    std::vector<Instruction> code = std::exchange(function_.blocks[id].code, {});
    output_ = &function_.blocks[id].code;
    output_->reserve(code.size());
    for (std::size_t start = 0, end = 0; end < code.size(); ++end) {
      if (!is_fence(code[end]) && end + 1 != code.size()) continue;
      schedule_run(std::span(code).subspan(start, end - start),
                   std::span(pressures_[id]).subspan(start));
      output(code[end]);
      start = end + 1;
    }
    for (const ValueId value : liveness_.out[id]) --reads_left_[value];
  }

  void output(Instruction& in) {
    for_each_use(in, [&](Operand use) { --reads_left_[use.value]; });
    for_each_result(in, [&](Operand result) { writer_[result.value] = kNoNode; });
    output_->push_back(std::move(in));
  }

  /// In rising order of `from`.
  std::vector<Edge> find_edges(std::span<const Instruction> run) {
    std::vector<Edge> edges;
    std::array<Node, kMemories> last_write;
    last_write.fill(kNoNode);
    std::array<std::vector<Node>, kMemories> reads_since;
    for (Node node = 0; node < run.size(); ++node) {
      for_each_use(run[node], [&](Operand use) {
        if (const Node from = writer_[use.value]; from != kNoNode)
          edges.push_back({from, node, latency_of(run[from])});
      });
      for_each_result(run[node], [&](Operand result) { writer_[result.value] = node; });
      const Footprint footprint = footprint_of(run[node]);
      for (unsigned memory = 0; memory < kMemories; ++memory) {
        if (((footprint.reads | footprint.writes) >> memory & 1) == 0) continue;
        if (last_write[memory] != kNoNode) edges.push_back({last_write[memory], node, 1});
        if (footprint.writes == 0) {
          reads_since[memory].push_back(node);
          continue;
        }
        for (const Node read : std::exchange(reads_since[memory], {}))
          edges.push_back({read, node, 1});
        last_write[memory] = node;
      }
    }
    std::ranges::sort(edges, {}, &Edge::from);
    return edges;
  }

  /// How running an instruction now would change what is live.
  Pressure growth_of(const Instruction& in) {
    Pressure growth;
    for_each_result(in, [&](Operand result) { growth.add(result.kind, 1); });
    for_each_use(in, [&](Operand use) { growth.add(use.kind, -(--reads_left_[use.value] == 0)); });
    for_each_use(in, [&](Operand use) { ++reads_left_[use.value]; });
    return growth;
  }

  bool fits(Pressure peak, Pressure growth) const {
    return (growth.registers <= 0 || peak.registers + growth.registers <= budget_.registers) &&
           (growth.predicates <= 0 || peak.predicates + growth.predicates <= budget_.predicates);
  }

  void schedule_run(std::span<Instruction> run, std::span<const Pressure> before) {
    const std::vector<Edge> edges = find_edges(run);
    std::vector<Timing> timings(run.size());
    for (Node node = 0; node < run.size(); ++node) {
      timings[node].height = has_result(run[node]) ? latency_of(run[node]) : 0;
    }
    for (std::size_t i = edges.size(); i-- > 0;) {
      Timing& from = timings[edges[i].from];
      from.height = std::max(from.height, edges[i].latency + timings[edges[i].to].height);
      from.first_edge = i;
      ++timings[edges[i].to].waits_for;
    }

    // `after` is what would be live after each waiting instruction, if no more overtook it.
    struct Waiting {
      Node node;
      Pressure after;
    };
    std::vector<Waiting> window;
    Pressure live = before[0];
    unsigned now = 0;
    for (Node next = 0; next < run.size() || !window.empty();) {
      for (; next < run.size() && window.size() < kWindow; ++next)
        window.push_back({next, before[next + 1]});
      const auto merit = [&](std::size_t index) {
        const Timing& timing = timings[window[index].node];
        return std::pair(~std::max(timing.earliest, now), timing.height);
      };
      std::size_t best = 0;
      Pressure peak = live;
      for (std::size_t i = 1; i < window.size(); ++i) {
        peak.raise_to(window[i - 1].after);
        const Node node = window[i].node;
        if (timings[node].waits_for == 0 && merit(i) > merit(best) &&
            fits(peak, growth_of(run[node])))
          best = i;
      }

      const Node chosen = window[best].node;
      const Pressure growth = growth_of(run[chosen]);
      live += growth;
      for (std::size_t i = 0; i < best; ++i) window[i].after += growth;
      window.erase(window.begin() + best);
      now = std::max(now, timings[chosen].earliest);
      for (std::size_t i = timings[chosen].first_edge; i < edges.size() && edges[i].from == chosen;
           ++i) {
        Timing& later = timings[edges[i].to];
        --later.waits_for;
        later.earliest = std::max(later.earliest, now + edges[i].latency);
      }
      ++now;
      output(run[chosen]);
    }
  }

  Function& function_;
  const Liveness liveness_;
  std::vector<std::vector<Pressure>> pressures_;
  Pressure budget_;
  std::vector<int> reads_left_;  // By value, in this block; being live out counts as one.
  std::vector<Node> writer_;     // By value, in this run.
  std::vector<Instruction>* output_ = nullptr;
};

}  // namespace

void schedule(Function& function, unsigned free_registers, unsigned max_registers) {
  Scheduler(function).run(free_registers, max_registers);
}

}  // namespace heddle::compiler::ir
