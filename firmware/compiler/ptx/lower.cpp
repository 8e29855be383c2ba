#include "firmware/compiler/ptx/lower.h"

#include <fmt/core.h>

#include <algorithm>

#include "firmware/compiler/limits.h"
#include "firmware/compiler/ptx/lowering.h"
#include "rtl/spec/input_error.h"

namespace heddle::compiler::ptx {
namespace {

using RuleTable = std::unordered_map<std::string_view, const Rule*>;

RuleTable table_of(std::initializer_list<Rules> families) {
  RuleTable table;
  for (const Rules family : families) {
    for (const Rule& rule : family) table.emplace(rule.opcode, &rule);
  }
  return table;
}

/// Names the hardware that no compiler can stand in for.
void refuse_later_hardware(const Lowering& statement) {
  const auto is_any = [&](Names names) {
    return std::ranges::count(names, statement.opcode()) != 0;
  };
  if (is_any({"wmma", "mma", "wgmma", "tcgen05", "tensormap"}) || statement.has("tensor") ||
      statement.has("tensormap")) {
    statement.refuse("tensor-core instructions are not supported");
  }
  if (is_any({"mapa", "getctarank", "clusterlaunchcontrol"}) ||
      (is_any({"barrier"}) && statement.has("cluster")) ||
      (is_any({"st", "red"}) && statement.has("async")) || statement.has("multicast::cluster")) {
    statement.refuse(kNoClusters);
  }
}

/// An opcode such as `add` has a rule for each kind of type that it takes.
const Rule& find_rule(const Lowering& statement) {
  static const RuleTable kHalf = table_of({half_rules()});
  static const RuleTable kFloat = table_of({float_rules()});
  static const RuleTable kOther =
      table_of({integer_rules(), bit_rules(), comparison_rules(), conversion_rules(), video_rules(),
                memory_rules(), atomic_rules(), async_rules(), matrix_rules(), texture_rules(),
                warp_rules(), control_rules()});
  const auto in = [&](const RuleTable& table) {
    const auto found = table.find(statement.opcode());
    return found == table.end() ? nullptr : found->second;
  };
  const auto has_any = [&](Names names) {
    return std::ranges::any_of(names, [&](std::string_view name) { return statement.has(name); });
  };
  if (in(kHalf) != nullptr && has_any({"f16", "f16x2", "bf16", "bf16x2"})) return *in(kHalf);
  if (in(kFloat) != nullptr && (in(kOther) == nullptr || has_any({"f32", "f64"})))
    return *in(kFloat);
  refuse_later_hardware(statement);
  if (in(kOther) == nullptr) statement.refuse("this instruction is unknown or not supported");
  return *in(kOther);
}

void lower_statement(FunctionContext& context, const Statement& statement) {
  Lowering lowering(context, statement);
  context.emit.set_place(
      {lowering.full_name(), statement.line, statement.source_file, statement.source_line});
  const Rule& rule = find_rule(lowering);
  if (!statement.guard) {
    rule.lower(lowering);
  } else if (const Predicate guard = lowering.read(*statement.guard, kPred)[0];
             statement.opcode == "bra") {
    lower_branch(lowering, guard);
  } else {
    context.emit.when(guard, [&] { rule.lower(lowering); });
  }
  lowering.finish();
  if (context.emit.size() > kMaxLoweredSize) {
    lowering.refuse(fmt::format("the function passes the limit of {} native instructions or values",
                                kMaxLoweredSize));
  }
}

}  // namespace

ir::Function lower(const Module& module, const Function& function, const Target& target,
                   const Options& options, Routines& routines) {
  if (function.needs_cluster)
    throw InputError(module.file, function.line, fmt::format("{}: {}", function.name, kNoClusters));
  const Body body = parse_body(module, function);
  Emitter emit(function.name, function.is_kernel, target);
  emit.set_place({.opcode = {}, .ptx_line = function.line});
  Symbols symbols(module, function, body, emit);
  std::vector<Emitter::Label> labels(body.label_count);
  std::generate(labels.begin(), labels.end(), [&] { return emit.new_label(); });
  FunctionContext context{module,
                          function,
                          body,
                          emit,
                          symbols,
                          routines,
                          options,
                          std::move(labels),
                          emit.new_predicate(),
                          options.tesla_float || module.target < 20,
                          options.fuse_multiply_add && !module.is_for_debugging};
  for (const Statement& statement : body.statements) {
    if (statement.opcode.empty()) {
      emit.bind(context.labels[statement.label]);
    } else {
      lower_statement(context, statement);
    }
  }
  emit.emit({.opcode = Opcode::kRet, .a = symbols.read_results()});
  return emit.finish();
}

}  // namespace heddle::compiler::ptx
