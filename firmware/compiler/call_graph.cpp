#include "firmware/compiler/call_graph.h"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler {
namespace {

constexpr std::size_t kMaxCallDepth = 1000;
// Sizes count instructions before any are removed, which is about three for each that stays.
constexpr std::size_t kAlwaysInlinedSize = 150;
constexpr std::size_t kMostAddedForCallee = 1500;
constexpr std::size_t kMostAddedToCaller = 100'000;

std::size_t size_of(const ir::Function& function) {
  std::size_t size = 0;
  for (const ir::Block& block : function.blocks) size += block.code.size();
  return size;
}

void find_calls(const Program& program, CallGraph::Node& node) {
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
    for (const unsigned number : ptx::address_taken_functions(program.module())) {
      const ptx::Function& function = program.module().functions[number];
      if (function.is_kernel || !function.is_defined()) continue;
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
    if (open_.size() == kMaxCallDepth) throw std::length_error("nests calls more than 1000 deep");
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
                     bool tesla_float,
                     const std::function<void(std::string_view, const ir::Function&)>& report) {
  std::map<std::uint32_t, std::size_t> call_sites;
  const Walk::Load load = [&](std::uint32_t number) -> const Node& {
    const auto [entry, is_new] = nodes.try_emplace(number);
    Node& node = entry->second;
    if (!is_new) return node;
    node.function = program.lower(number, target, tesla_float);
    ir::tidy_flow(node.function);
    report("lower", node.function);
    find_calls(program, node);
    for (const std::uint32_t callee : node.callees) ++call_sites[callee];
    return node;
  };

  const Walk as_written(program, kernel, load);
  for (const auto& [callee, sites] : call_sites) {
    if (nodes[callee].function.is_kernel) throw std::length_error("calls a kernel");
  }
  for (const std::uint32_t number : as_written.callees_first) {
    Node& node = nodes[number];
    if (node.callees.empty()) continue;
    std::size_t added = 0;
    ir::inline_calls(node.function, [&](std::uint32_t callee) -> const ir::Function* {
      if (as_written.reentered.contains(callee)) return nullptr;
      const ir::Function& body = nodes[callee].function;
      const std::size_t size = size_of(body);
      const bool pays =
          size <= kAlwaysInlinedSize || size * (call_sites[callee] - 1) <= kMostAddedForCallee;
      return pays && (added += size) <= kMostAddedToCaller ? &body : nullptr;
    });
    report("inline_calls", node.function);
    find_calls(program, node);
  }

  const Walk as_inlined(program, kernel, load);
  order.assign(as_inlined.callees_first.rbegin(), as_inlined.callees_first.rend());
  std::rotate(order.begin(), std::ranges::find(order, kernel), order.end());
  pointed_to = as_inlined.pointed_to;
  is_recursive = as_inlined.calls_indirectly || !as_inlined.reentered.empty();
}

}  // namespace heddle::compiler
