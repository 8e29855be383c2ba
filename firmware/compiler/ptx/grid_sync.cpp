// PTX has no instruction for it. Cooperative groups take a barrier's address from %envreg1 and
// %envreg2, and trap if that is null, as it always is here. Such a trap is what gives it away.
#include "firmware/compiler/ptx/grid_sync.h"

#include <algorithm>
#include <unordered_set>

#include "rtl/spec/input_error.h"

namespace heddle::compiler::ptx {

void refuse_grid_sync(const Module& module, const Body& body) {
  // The registers whose values come from the barrier's address.
  std::unordered_set<std::string_view> derived = {"%envreg1", "%envreg2"};
  const auto is_derived = [&](const Operand& operand) {
    const auto is_known = [&](const Operand& each) { return derived.contains(each.name); };
    return is_known(operand) ||
           (operand.kind == Operand::kVector && std::ranges::any_of(operand.elements, is_known));
  };
  const auto is_environment = [](const Operand& each) { return each.name.starts_with("%envreg"); };
  bool reads_environment = false, follows_test = false;
  std::unordered_set<unsigned> tested_labels;
  for (const Statement& statement : body.statements) {
    reads_environment =
        reads_environment || std::ranges::any_of(statement.operands, is_environment);
    if (!reads_environment) continue;
    if (statement.opcode.empty()) {
      follows_test |= tested_labels.contains(statement.label);
      continue;
    }
    const bool is_tested = statement.guard && is_derived(*statement.guard);
    if (statement.opcode == "trap" && (follows_test || is_tested)) {
      throw InputError(module.file, statement.line,
                       "grid-wide sync (cooperative groups' grid.sync()) is not supported: these "
                       "chips have no cooperative launch");
    }
    follows_test = is_tested && statement.opcode == "bra";
    if (statement.operands.empty()) continue;
    const Operand& first = statement.operands.front();
    if (follows_test) {
      const auto label = body.find(first.name, statement.scope);
      if (label && label->kind == Name::kLabel) tested_labels.insert(label->index);
    } else if (!first.name.empty() && std::ranges::any_of(statement.operands, is_derived)) {
      derived.insert(first.name);
    }
  }
}

}  // namespace heddle::compiler::ptx
