#pragma once

#include <map>

#include "firmware/compiler/program.h"

namespace heddle::compiler {

/// One kernel and the functions that it may call, lowered, with the calls worth inlining inlined.
struct CallGraph {
  struct Node {
    ir::Function function;
    std::size_t size = 0;                ///< Its instructions.
    std::vector<std::uint32_t> callees;  ///< One for each direct call.
    bool calls_indirectly = false, has_barrier = false;
    unsigned inlined_depth = 0;  ///< How deep the calls nested that it now holds.
  };

  /// `report` is shown each function after each step.
  CallGraph(const Program& program, std::uint32_t kernel, const Target& target,
            const Options& options,
            const std::function<void(std::string_view step, const ir::Function&)>& report);

  std::map<std::uint32_t, Node> nodes;  ///< By function number.
  /// The kernel first, and callers before callees but for recursion.
  std::vector<std::uint32_t> order;
  std::vector<std::uint32_t> pointed_to;  ///< What an indirect call may reach.
  bool needs_stack = false;               ///< It recurses, calls through a pointer or uses alloca.
};

}  // namespace heddle::compiler
