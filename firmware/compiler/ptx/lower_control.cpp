// Branches, calls, and instructions that only hint.
#include <fmt/core.h>

#include "firmware/compiler/limits.h"
#include "firmware/compiler/ptx/lowering.h"

namespace heddle::compiler::ptx {
namespace {

Emitter::Label find_label(const Lowering& in, std::string_view name) {
  return in.context.labels[in.find_declared(name, Name::kLabel, "a label")];
}

void lower_indexed_branch(Lowering& in) {
  in.take_one({"idx"});
  in.take("uni");
  const Value index = in.read(0, kU32);
  const unsigned list =
      in.find_declared(in.operand(1).name, Name::kBranchTargets, "a .branchtargets list");
  std::vector<Emitter::Label> targets;
  for (const std::string_view name : in.context.body.branch_targets[list]) {
    targets.push_back(find_label(in, name));
  }
  in.emit.branch_indexed(index[0], targets);
}

const Symbol& parameter_symbol(const Lowering& in, const Operand& operand) {
  const Symbol& symbol = in.symbol(operand);
  const bool is_in_frame = symbol.space == Space::kLocal && symbol.variable->space == Space::kParam;
  const bool is_in_words = !symbol.words.empty() && can_be_parameter(*symbol.variable);
  if (!(is_in_frame || is_in_words) || !operand.selector.empty() || operand.addend != 0 ||
      operand.is_negated) {
    in.refuse(fmt::format("'{}' must be a register or a call's .param variable", operand.name));
  }
  return symbol;
}

/// The parameters or results of a call, with their declarations if the callee is known.
struct CallValues {
  std::span<const Operand> operands;
  const std::vector<Variable>* declared = nullptr;

  void check(const Lowering& in, std::string_view what) const {
    std::uint64_t bytes = 0;
    for (const Operand& operand : operands) {
      if (operand.kind != Operand::kConstant)
        bytes += parameter_symbol(in, operand).variable->size_bytes;
      if (bytes > kMaxParameterBytes)
        in.refuse(fmt::format("the {} pass the limit of {} bytes", what, kMaxParameterBytes));
    }
    if (declared == nullptr) return;
    if (declared->size() != operands.size()) {
      in.refuse(
          fmt::format("the function has {} {}, not {}", declared->size(), what, operands.size()));
    }
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (operands[i].kind != Operand::kConstant &&
          words_of(*parameter_symbol(in, operands[i]).variable) != words_of((*declared)[i])) {
        in.refuse(
            fmt::format("'{}' is not the size of '{}'", operands[i].name, (*declared)[i].name));
      }
    }
  }
};

ir::Words read_arguments(Lowering& in, const CallValues& arguments) {
  ir::Words words;
  for (std::size_t i = 0; i < arguments.operands.size(); ++i) {
    const Operand& argument = arguments.operands[i];
    const bool is_typed_constant =
        argument.kind == Operand::kConstant && arguments.declared != nullptr;
    const ir::Words more =
        is_typed_constant
            ? in.read(argument, type_named((*arguments.declared)[i].type).value_or(kB64)).words()
            : in.context.symbols.read_parameter(parameter_symbol(in, argument));
    words.insert(words.end(), more.begin(), more.end());
  }
  return words;
}

void lower_call(Lowering& in) {
  in.take("uni");
  std::size_t next = 0;
  const auto take_list = [&]() -> CallValues {
    if (next == in.operand_count() || in.operand(next).kind != Operand::kList) return {};
    return {in.operand(next++).elements};
  };
  CallValues results = take_list();
  const Operand& callee = in.operand(next++);
  CallValues arguments = take_list();
  const Symbol& symbol = in.symbol(callee);
  Value pointer = symbol.address;
  if (symbol.space == Space::kGeneric) {
    const Function& function = in.context.module.functions[pointer[0].value];
    if (function.is_kernel)
      in.refuse(fmt::format("'{}' is a kernel, which cannot be called", function.name));
    results.declared = &function.results;
    arguments.declared = &function.parameters;
  } else {
    in.allow_wide_registers();
    pointer = in.read(callee, kU32);
    in.operand(next);  // A prototype or a table of targets: the arguments say as much.
  }
  results.check(in, "results");
  arguments.check(in, "parameters");

  ir::Words passed = read_arguments(in, arguments), received;
  std::vector<ir::Words> returned;
  for (const Operand& result : results.operands) {
    for (ir::Operand& word :
         returned.emplace_back(words_of(*parameter_symbol(in, result).variable))) {
      received.push_back(word = in.emit.new_register());
    }
  }
  in.emit.call(pointer[0], std::move(passed), std::move(received));
  for (std::size_t i = 0; i < returned.size(); ++i) {
    in.context.symbols.write_parameter(in.symbol(results.operands[i]), returned[i]);
  }
}

void lower_return(Lowering& in) {
  in.take("uni");
  in.emit.emit({.opcode = Opcode::kRet, .a = in.context.symbols.read_results()});
}

void lower_trap(Lowering& in) { in.emit.perform(Opcode::kTrap); }

void lower_sleep(Lowering& in) { in.read(0, in.take_type({kU32})); }  // It may last no time.

void lower_event(Lowering& in) {  // No counter listens.
  in.take("mask");
  in.read(0, kU32);
}

/// A launch starts only when the one before it in its stream has ended.
void lower_grid_dependence(Lowering& in) { in.take_one({"launch_dependents", "wait"}); }

void lower_register_hint(Lowering& in) {
  in.take_one({"inc", "dec"});
  in.take_one({"sync"});
  in.take_one({"aligned"});
  in.read(0, in.take_type({kU32}));
}

constexpr Rule kRules[] = {
    {"bra", [](Lowering& in) { lower_branch(in, {}); }},
    {"brx", lower_indexed_branch},
    {"call", lower_call},
    {"ret", lower_return},
    {"exit", [](Lowering& in) { in.emit.perform(Opcode::kExit); }},
    {"trap", lower_trap},
    {"brkpt", lower_trap},
    {"nanosleep", lower_sleep},
    {"pmevent", lower_event},
    {"griddepcontrol", lower_grid_dependence},
    {"setmaxnreg", lower_register_hint},
};

}  // namespace

void lower_branch(Lowering& statement, Predicate guard) {
  statement.take("uni");
  statement.emit.branch(find_label(statement, statement.operand(0).name), guard);
}

Rules control_rules() { return kRules; }

}  // namespace heddle::compiler::ptx
