#include "firmware/compiler/pipeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>

#include "firmware/compiler/abi.h"
#include "firmware/compiler/call_graph.h"
#include "firmware/compiler/emitter.h"
#include "firmware/compiler/limits.h"
#include "firmware/compiler/passes/passes.h"
#include "firmware/compiler/pressure.h"
#include "firmware/compiler/variable_uses.h"
#include "firmware/compiler/verify.h"
#include "rtl/spec/input_error.h"
#include "rtl/spec/round_up.h"
#include "rtl/spec/variable_use.h"

namespace heddle::compiler {
namespace {

using namespace ir;

/// Enough for a vector of any type, which programs put at the start of dynamic shared memory.
constexpr unsigned kDynamicSharedAlignment = 16;

/// Registers that are kept for loads in flight before any go to saving an instruction.
constexpr int kSchedulingRoom = 2;

int registers_of(const Function& allocated) {
  std::uint32_t count = 0;
  for (const Block& block : allocated.blocks) {
    for (const Instruction& in : block.code) {
      for (const Operand word : in.d) count = std::max(count, word.value + 1);
    }
  }
  return count;
}

class Pipeline {
 public:
  Pipeline(const Program& program, std::uint32_t number, const Target& target,
           const Options& options, unsigned max_registers)
      : program_(program),
        target_(target),
        options_(options),
        max_registers_(max_registers),
        graph_(
            program, number, target, options,
            [this](std::string_view step, const Function& function) { report(step, function); }) {}

  Kernel run() {
    const std::set<std::uint32_t> reached = variables();
    check_references(reached, "texref", "texture", target_.capability >= 30 ? 256 : 128);
    check_references(reached, "surfref", "surface",
                     target_.capability >= 30   ? 16
                     : target_.capability >= 20 ? 8
                                                : 0);
    place_shared_variables(reached);
    Emitter emitter(kernel_, pool_, program_.module().file, program_.module().source_files);
    VariableUses uses;
    for (const std::uint32_t number : graph_.order) {
      Function& function = graph_.nodes[number].function;
      find_variable_uses(function, uses);
      resolve_symbols(function);
      emitter.add(number, function, run_passes(function));
    }
    emitter.finish(graph_.pointed_to);
    record(uses);
    kernel_.local_bytes = deepest_stack_bytes();
    kernel_.recursive = graph_.needs_stack;
    return std::move(kernel_);
  }

 private:
  template <class Pass, class... Arguments>
  void apply(std::string_view name, Pass pass, Function& function, Arguments&&... arguments) {
    pass(function, arguments...);
    report(name, function);
  }

  std::vector<Convergence> run_passes(Function& function) {
    // Code between two clock reads is being timed, and none may enter or leave it.
    const bool may_move_code = !holds(function, reads_clock);
    const Operand frame_size = function.uses_alloca ? pool_.reserve(1) : Operand{};
    promises_ = {};
    apply("merge_barriers", merge_barriers, function);
    apply("lower_signatures", lower_signatures, function, frame_size);
    apply("gather_lanes", gather_lanes, function);
    promises_.is_ssa = true;
    apply("enter_ssa", enter_ssa, function);
    // The second round sees which results the first left with one reader, or none.
    simplify(function);
    if (may_move_code) apply("guard_loads", guard_loads, function, target_);
    simplify(function);
    apply("fuse_multiply_adds", fuse_multiply_adds, function);
    apply("merge_loads", merge_loads, function, target_);
    apply("narrow_multiplies", narrow_multiplies, function, target_);
    apply("remove_dead_code", remove_dead_code, function);
    promises_.is_legal = true;
    apply("legalize", legalize, function, pool_);

    if (may_move_code)
      apply("recompute", recompute, function, target_, free_registers_ - kSchedulingRoom);
    const int needed = Pressures(function).peak();
    const int roomy = std::min(std::max(free_registers_, needed + needed / 4), max_registers_);
    const int thrifty = std::min(roomy, registers_at_same_occupancy(target_, needed));
    if (may_move_code)
      apply("hoist_invariants", hoist_invariants, function, target_, thrifty - kSchedulingRoom);
    function = allocate_best(function, needed, thrifty, roomy);

    apply("expand_calls", expand_calls, function, graph_.needs_stack);
    if (function.uses_alloca) pool_.set(frame_size.value, function.frame_bytes - kLinkBytes);
    apply("predicate", predicate, function, target_);
    std::vector<Convergence> plans;
    apply("reconverge", reconverge, function, plans);
    return plans;
  }

  void simplify(Function& function) {
    apply("propagate", propagate, function, target_);
    apply("remove_dead_code", remove_dead_code, function);
    apply("tidy_flow", tidy_flow, function);
  }

  struct Allocation {
    Function function;
    Residency residency;
    double slots;

    /// Spilling is worst, and then refusing a block size. After those, warps hide latency.
    auto cost() const {
      return std::tuple(function.frame_bytes, residency.refused_sizes,
                        slots / (residency.warps + 1));
    }
  };

  Allocation allocate_within(Function function, int budget) {
    double slots = 0;
    Tuples tuples;
    promises_ = {.is_ssa = true, .is_legal = true};
    apply("schedule", schedule, function, target_, budget, slots);
    promises_.is_ssa = false;
    apply("leave_ssa", leave_ssa, function, tuples);
    apply("coalesce", coalesce, function, tuples);
    promises_.registers = max_registers_;
    apply("allocate", allocate, function, tuples, max_registers_);
    const Residency residency(target_, registers_of(function));
    return {std::move(function), residency, slots};
  }

  /// Tries smaller budgets for as long as hiding latency costs occupancy or spills. Aligned pairs
  /// and quads waste registers, so only allocating tells whether it does.
  Function allocate_best(const Function& function, int needed, int thrifty, int roomy) {
    const Residency fullest(target_, needed);
    std::optional<Allocation> best;
    for (int budget = roomy, step = 1;; budget = std::min(thrifty, budget - (step *= 2))) {
      Allocation next = allocate_within(function, budget);
      const bool is_free =
          next.residency == fullest && next.function.frame_bytes == function.frame_bytes;
      if (!best || next.cost() < best->cost()) best = std::move(next);
      if (is_free || budget <= needed) return std::move(best->function);
    }
  }

  void report(std::string_view pass, const Function& function) const {
    if (options_.print_pass) options_.print_pass(pass, to_string(function));
    if (options_.verify_passes) verify(function, promises_, pass);
  }

  /// The numbers of those that this kernel may reach.
  std::set<std::uint32_t> variables() {
    std::set<std::uint32_t> found;
    for (const std::uint32_t number : graph_.order) {
      for_each_source(graph_.nodes[number].function, [&](Operand word) {
        if (word.is(Kind::kVariable)) found.insert(word.value);
      });
    }
    return found;
  }

  void check_references(const std::set<std::uint32_t>& reached, std::string_view type,
                        std::string_view kind, int most) {
    const auto count = std::ranges::count_if(
        reached, [&](std::uint32_t number) { return program_.variable(number).type == type; });
    if (count > most) {
      throw KernelRefused(
          fmt::format("uses {} {} references, and this chip binds at most {}", count, kind, most));
    }
  }

  /// Gives them room in order of declaration.
  void place_shared_variables(const std::set<std::uint32_t>& reached) {
    for (const std::uint32_t number : reached) {
      if (program_.variable(number).space == ptx::Space::kShared) shared_offsets_[number] = 0;
    }
    std::uint64_t end = 0;
    unsigned dynamic_alignment = 1;
    for (auto& [number, offset] : shared_offsets_) {
      const ptx::Variable& variable = program_.variable(number);
      if (variable.is_extern) {
        dynamic_alignment =
            std::max({dynamic_alignment, variable.alignment, kDynamicSharedAlignment});
        continue;
      }
      offset = round_up(end, variable.alignment);
      end = offset + variable.size_bytes;
      if (end > HEDDLE_WINDOW_BYTES)
        throw KernelRefused("declares more shared memory than any chip has");
    }
    kernel_.shared_bytes = round_up(end, dynamic_alignment);
    for (auto& [number, offset] : shared_offsets_) {
      if (program_.variable(number).is_extern) offset = kernel_.shared_bytes;
    }
  }

  void record(const VariableUses& uses) {
    for (const auto& [line, address] : uses) {
      if (address.kind != spec::Provenance::Kind::kPointer) continue;
      const ptx::Variable& variable = program_.variable(address.source);
      if (variable.space == ptx::Space::kGlobal) continue;
      const spec::VariableUse use{
          line, address_of(ir::operand(Kind::kVariable, address.source)).value,
          variable.is_extern ? spec::VariableUse::kDynamic
                             : static_cast<std::uint32_t>(variable.size_bytes),
          variable.name};
      kernel_.debug.strings.push_back(use.encode());
    }
  }

  Operand address_of(Operand symbol) {
    const ptx::Variable& variable = program_.variable(symbol.value);
    const bool is_high = symbol.is(Kind::kVariableHigh);
    if (variable.space == ptx::Space::kShared)
      return is_high ? kZero : immediate(shared_offsets_.at(symbol.value));
    if (variable.is_extern) {
      throw InputError(program_.module().file, variable.line,
                       fmt::format("variable {} is used but not defined", variable.name));
    }
    if (variable.space == ptx::Space::kConstant)
      return is_high ? kZero : immediate(variable.bank_offset);
    const Operand low = pool_.address_of(variable.name);
    return constant(low.bank, low.value + (is_high ? 4 : 0));
  }

  /// Leaves kFunction only as the target of a call.
  void resolve_symbols(Function& function) {
    for (Block& block : function.blocks) {
      for (Instruction& in : block.code) {
        for_each_source(in, [&](Operand& word) {
          if (word.is(Kind::kVariable) || word.is(Kind::kVariableHigh)) word = address_of(word);
          const bool is_called = in.opcode == Opcode::kCal && &word == in.b.data();
          if (word.is(Kind::kFunction) && !is_called)
            word = immediate(abi::function_pointer(word.value));
        });
      }
    }
  }

  /// Counts each function of a recursion once.
  std::uint32_t deepest_stack_bytes() {
    std::map<std::uint32_t, std::uint64_t> depths;
    for (auto number = graph_.order.rbegin(); number != graph_.order.rend(); ++number) {
      const CallGraph::Node& node = graph_.nodes[*number];
      std::uint64_t below = 0;
      for (const std::uint32_t callee : node.callees) below = std::max(below, depths[callee]);
      if (node.calls_indirectly) {
        for (const std::uint32_t callee : graph_.pointed_to)
          below = std::max(below, depths[callee]);
      }
      depths[*number] = below + node.function.frame_bytes;
    }
    return depths[graph_.order[0]];
  }

  const Program& program_;
  const Target& target_;
  const Options& options_;
  const int max_registers_;
  const int free_registers_ = std::min(registers_at_same_occupancy(target_, 1), max_registers_);
  Promises promises_;
  CallGraph graph_;
  Kernel kernel_;
  LiteralPool pool_{kernel_};
  std::map<std::uint32_t, std::uint32_t> shared_offsets_;
};

}  // namespace

Kernel compile_kernel(const Program& program, std::size_t index, const Target& target,
                      const Options& options, unsigned max_registers) {
  const std::uint32_t number = program.kernel_number(index);
  try {
    return Pipeline(program, number, target, options, max_registers).run();
  } catch (const KernelRefused& refusal) {
    const ptx::Function& kernel = program.module().functions[number];
    throw InputError(program.module().file, kernel.line,
                     fmt::format("kernel {} {}", kernel.name, refusal.what()));
  }
}

}  // namespace heddle::compiler
