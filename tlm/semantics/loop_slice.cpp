#include "tlm/semantics/loop_slice.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

namespace heddle::model {
namespace {

using spec::Opcode;
using Values = LoopSlice::Values;

/// What lies farther from the latch counts as outside the loop, which only makes the slice larger.
constexpr std::size_t kMaxNodes = 4096;

/// Stands for all that is outside the loop.
constexpr unsigned kOutside = 0;
constexpr unsigned kLatch = 1;

/// The PCs of the `cal` and `pbk` instructions that are open, outermost first.
using Context = std::vector<std::uint32_t>;

struct Node {
  std::uint32_t pc = 0;
  Context context{};
  spec::Instruction instruction{};
  std::vector<unsigned> successors{}, predecessors{};
  bool in_loop = false, in_slice = false;
  Values wanted{};  ///< By the slice, just before this instruction.
};

void add(Values& values, unsigned first, unsigned words) {
  if (first == spec::kZeroRegister) return;
  for (unsigned word = 0; word < words; ++word) values[first + word] = true;
}

void add_predicate(Values& values, unsigned index) {
  if (index != spec::kTruePredicate) values[LoopSlice::kFirstPredicate + index] = true;
}

Values sources_of(const spec::Instruction& in) {
  const spec::OpcodeInfo& row = spec::info(in.opcode);
  Values values;
  add(values, in.a, row.a.count(in.modifiers));
  add(values, in.b, row.b.count(in.modifiers));
  add(values, in.c, row.c.count(in.modifiers));
  for (const spec::Predicate each : {in.guard, in.pa, in.ps}) add_predicate(values, each.index);
  return values;
}

Values results_of(const spec::Instruction& in) {
  Values values;
  add(values, in.d, spec::info(in.opcode).d.count(in.modifiers));
  add_predicate(values, in.pd);
  return values;
}

bool is_guarded(const spec::Instruction& in) { return in.guard != spec::Predicate{}; }

bool is_one_of(const spec::Instruction& in, std::initializer_list<Opcode> opcodes) {
  return std::ranges::count(opcodes, in.opcode) != 0;
}

/// The code that follows a latch, with a node for each instruction in each context.
class Graph {
 public:
  Graph(std::uint32_t latch_pc, const CodeReader& code)
      : code_(code), rank_(nesting_rank(code(latch_pc), latch_pc)) {
    node_at(latch_pc, {});
    for (unsigned index = kLatch; index < nodes.size(); ++index) {
      std::vector<unsigned> successors = follow(Node(nodes[index]));
      nodes[index].successors = std::move(successors);
    }
    link();
    keep_loop();
    link();
  }

  std::vector<Node> nodes{1};

 private:
  unsigned node_at(std::uint32_t pc, const Context& context) {
    if (const auto found = numbers_.find({pc, context}); found != numbers_.end())
      return found->second;
    if (nodes.size() == kMaxNodes) return kOutside;
    nodes.push_back({pc, context, code_(pc)});
    return numbers_[{pc, context}] = nodes.size() - 1;
  }

  /// Where a `ret` or a `brk` goes, given the opcode that opens its region.
  unsigned close(Context context, Opcode opener) {
    while (!context.empty()) {
      const std::uint32_t pc = context.back();
      context.pop_back();
      const spec::Instruction in = code_(pc);
      if (in.opcode == opener) return node_at(opener == Opcode::kCal ? pc + 1 : in.target, context);
    }
    return kOutside;
  }

  std::vector<unsigned> follow(const Node& node) {
    const spec::Instruction& in = node.instruction;
    unsigned taken = kOutside;
    switch (in.opcode) {
      case Opcode::kCal:
      case Opcode::kPbk: {
        if (std::ranges::count(node.context, node.pc) != 0) return {kOutside};
        Context inner = node.context;
        inner.push_back(node.pc);
        return {node_at(in.opcode == Opcode::kCal ? in.target : node.pc + 1, inner)};
      }
      case Opcode::kIllegal:
      case Opcode::kBrx:
        return {kOutside};
      case Opcode::kBra:
        if (in.target > node.pc || nesting_rank(in, node.pc) >= rank_)
          taken = node_at(in.target, node.context);
        break;
      case Opcode::kRet:
      case Opcode::kBrk:
        taken = close(node.context, in.opcode == Opcode::kRet ? Opcode::kCal : Opcode::kPbk);
        break;
      case Opcode::kExit:
      case Opcode::kTrap:
        break;
      default:
        return {node_at(node.pc + 1, node.context)};
    }
    if (!is_guarded(in)) return {taken};
    return {taken, node_at(node.pc + 1, node.context)};
  }

  void link() {
    for (Node& node : nodes) node.predecessors.clear();
    for (unsigned index = 0; index < nodes.size(); ++index) {
      for (const unsigned next : nodes[index].successors) nodes[next].predecessors.push_back(index);
    }
  }

  /// Cuts off what cannot come back to the latch.
  void keep_loop() {
    for (std::vector<unsigned> work{kLatch}; !work.empty();) {
      Node& node = nodes[work.back()];
      work.pop_back();
      if (!std::exchange(node.in_loop, true))
        work.insert(work.end(), node.predecessors.begin(), node.predecessors.end());
    }
    for (Node& node : nodes) {
      if (!node.in_loop) node.successors.clear();
      for (unsigned& next : node.successors) next = nodes[next].in_loop ? next : kOutside;
    }
  }

  const CodeReader& code_;
  const std::uint64_t rank_;
  std::map<std::pair<std::uint32_t, Context>, unsigned> numbers_;
};

/// Adds to the slice what computes its operands.
void add_data_dependences(std::vector<Node>& nodes) {
  std::vector<unsigned> work;
  for (unsigned index = kLatch; index < nodes.size(); ++index) {
    if (nodes[index].in_slice) work.push_back(index);
  }
  while (!work.empty()) {
    Node& node = nodes[work.back()];
    work.pop_back();
    Values wanted;
    for (const unsigned next : node.successors) wanted |= nodes[next].wanted;
    const Values results = results_of(node.instruction);
    node.in_slice |= (wanted & results).any();
    if (!is_guarded(node.instruction)) wanted &= ~results;
    if (node.in_slice) wanted |= sources_of(node.instruction);
    if (std::exchange(node.wanted, wanted) != wanted)
      work.insert(work.end(), node.predecessors.begin(), node.predecessors.end());
  }
}

/// Adds the branches that choose which instruction of the slice comes next, and returns whether
/// there were any. A loop that only delays that instruction is not among them.
bool add_control_dependences(std::vector<Node>& nodes) {
  constexpr unsigned kUnknown = ~0U;
  std::vector<unsigned> comes_to(nodes.size(), kUnknown), work;
  for (unsigned index = 0; index < nodes.size(); ++index) {
    if (nodes[index].in_slice) work.push_back(comes_to[index] = index);
  }
  bool added = false;
  for (std::size_t done = 0; done < work.size(); ++done) {
    const unsigned goal = comes_to[work[done]];
    for (const unsigned before : nodes[work[done]].predecessors) {
      if (comes_to[before] == kUnknown) {
        comes_to[before] = goal;
        work.push_back(before);
      } else if (comes_to[before] != goal && !nodes[before].in_slice) {
        added = nodes[before].in_slice = true;
      }
    }
  }
  return added;
}

}  // namespace

LoopSlice::LoopSlice(std::uint32_t latch_pc, const CodeReader& code) {
  std::vector<Node> nodes = Graph(latch_pc, code).nodes;
  for (Node& node : nodes) {
    node.in_slice =
        node.in_loop && is_one_of(node.instruction, {Opcode::kSt, Opcode::kSust, Opcode::kAtom,
                                                     Opcode::kCas, Opcode::kBar});
  }
  nodes[kOutside].in_slice = nodes[kLatch].in_slice = true;
  do {
    add_data_dependences(nodes);
  } while (add_control_dependences(nodes));

  inputs_ = nodes[kLatch].wanted;
  for (const Node& node : nodes) {
    if (!node.in_loop) continue;
    in_slice_[node.pc] |= node.in_slice;
    polls_ |=
        node.in_slice && is_one_of(node.instruction, {Opcode::kLd, Opcode::kAtom, Opcode::kCas});
  }
}

}  // namespace heddle::model
