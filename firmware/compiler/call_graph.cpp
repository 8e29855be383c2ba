#include "firmware/compiler/call_graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "firmware/compiler/limits.h"
#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler {
namespace {

// Sizes count instructions before any are removed, which is about three for each that stays.
constexpr std::size_t kAlwaysInlinedSize = 150;
constexpr std::size_t kMostAddedForCallee = 1500;
constexpr std::size_t kMostAddedToCaller = 100'000;
/// Each level copies all that is below it, so a long chain of calls is inlined in pieces.
constexpr unsigned kDeepestInlined = 16;
constexpr std::size_t kMostAddedInAll = 1'000'000;

std::size_t size_of(const ir::Function& function) {
  std::size_t size = 0;
  for (const ir::Block& block : function.blocks) size += block.code.size();
  return size;
}

void survey(const Program& program, CallGraph::Node& node) {
  node.size = size_of(node.function);
  node.has_barrier = holds(node.function, ir::is_barrier);
  node.callees.clear();
  node.calls_indirectly = false;
  for (ir::Block& block : node.function.blocks) {
    for (ir::Instruction& in : block.code) {
      if (in.opcode != ir::Opcode::kCal) continue;
      if (in.b[0].is(ir::Kind::kFunction)) {
        node.callees.push_back(in.b[0].value = program.definition_of(in.b[0].value));
      } else {
        node.calls_indirectly = true;
      }
    }
  }
}

/// A depth-first walk from the kernel, and then from whatever pointers may lead to.
class Walk {
 public:
  using Load = std::function<const CallGraph::Node&(std::uint32_t)>;

  Walk(const Program& program, std::uint32_t kernel, const Load& load) : load_(load) {
    visit(kernel);
    if (!calls_indirectly) return;
    for (const unsigned number : program.address_taken_functions()) {
      if (!program.module().functions[number].is_defined()) continue;
      pointed_to.push_back(number);
      visit(number);
    }
  }

  std::vector<std::uint32_t> callees_first, pointed_to;
  std::set<std::uint32_t> reentered;  // At least one function of each cycle.
  bool calls_indirectly = false;

 private:
  void visit(std::uint32_t number) {
    if (open_.contains(number)) reentered.insert(number);
    if (!seen_.insert(number).second) return;
    if (open_.size() == kMaxCallDepth)
      throw KernelRefused(fmt::format("nests calls more than {} deep", kMaxCallDepth));
    open_.insert(number);
    const CallGraph::Node& node = load_(number);
    calls_indirectly |= node.calls_indirectly;
    for (const std::uint32_t callee : node.callees) visit(callee);
    open_.erase(number);
    callees_first.push_back(number);
  }

  const Load& load_;
  std::set<std::uint32_t> seen_, open_;
};

}  // namespace

CallGraph::CallGraph(const Program& program, std::uint32_t kernel, const Target& target,
                     const Options& options,
                     const std::function<void(std::string_view, const ir::Function&)>& report) {
  std::map<std::uint32_t, std::size_t> call_sites;
  std::size_t lowered_size = 0;
  ptx::Routines routines;
  const Walk::Load load = [&](std::uint32_t number) -> const Node& {
    const auto [entry, is_new] = nodes.try_emplace(number);
    Node& node = entry->second;
    if (!is_new) return node;
    node.function = ptx::Routines::is_routine(number)
                        ? routines.take(number)
                        : program.lower(number, target, options, routines);
    needs_stack |= node.function.uses_alloca;
    lowered_size += std::max<std::size_t>(size_of(node.function), node.function.values);
    if (lowered_size > kMaxLoweredSize) {
      throw KernelRefused(
          fmt::format("with what it calls passes the limit of {} native instructions or values",
                      kMaxLoweredSize));
    }
    ir::tidy_flow(node.function);
    report("lower", node.function);
    survey(program, node);
    for (const std::uint32_t callee : node.callees) ++call_sites[callee];
    return node;
  };

  const Walk as_written(program, kernel, load);
  for (const auto& [callee, sites] : call_sites) {
    if (nodes[callee].function.is_kernel) throw KernelRefused("calls a kernel");
  }
  std::size_t added_in_all = 0;
  for (const std::uint32_t number : as_written.callees_first) {
    Node& node = nodes[number];
    if (node.callees.empty()) continue;
    std::size_t added = 0;
    ir::inline_calls(node.function, [&](std::uint32_t callee) -> const ir::Function* {
      const Node& called = nodes[callee];
      if (as_written.reentered.contains(callee) || called.inlined_depth == kDeepestInlined ||
          called.function.uses_alloca || ptx::Routines::is_routine(callee))
        return nullptr;
      const std::size_t size = called.size;
      // Barriers can be merged only within a kernel.
      const bool pays = called.has_barrier || size <= kAlwaysInlinedSize ||
                        size * (call_sites[callee] - 1) <= kMostAddedForCallee;
      if (!pays || (added += size) > kMostAddedToCaller || (added_in_all += size) > kMostAddedInAll)
        return nullptr;
      node.inlined_depth = std::max(node.inlined_depth, called.inlined_depth + 1);
      return &called.function;
    });
    report("inline_calls", node.function);
    survey(program, node);
  }

  const Walk as_inlined(program, kernel, load);
  order.assign(as_inlined.callees_first.rbegin(), as_inlined.callees_first.rend());
  std::rotate(order.begin(), std::ranges::find(order, kernel), order.end());
  pointed_to = as_inlined.pointed_to;
  needs_stack |= as_inlined.calls_indirectly || !as_inlined.reentered.empty();
}

}  // namespace heddle::compiler
