// PTX has no instruction for it. Cooperative groups take a barrier's address from %envreg1 and
// %envreg2, and trap if that is null, as it always is here. Such a trap is what gives it away.
#include "firmware/compiler/ptx/grid_sync.h"

#include <algorithm>
#include <unordered_set>

#include "rtl/spec/input_error.h"

namespace heddle::compiler::ptx {
namespace {

/// Follows what is computed from the barrier's address, in the order of the text. Under -G that
/// passes through the frame, as do pointers to it.
class BarrierTrail {
 public:
  bool comes_from_barrier(const Operand& operand) const {
    const auto does = [&](const Operand& each) { return origin_of(each).is_barrier; };
    return does(operand) ||
           (operand.kind == Operand::kVector && std::ranges::any_of(operand.elements, does));
  }

  void follow(const Statement& statement) {
    const std::vector<Operand>& operands = statement.operands;
    if (operands.size() < 2) return;
    if (statement.opcode == "st") {
      if (const auto slot = slot_of(operands[0])) slots_[*slot] = origin_of(operands[1]);
    } else if (const Origin result = result_of(statement);
               !operands[0].name.empty() && (result.is_barrier || result.frame_offset)) {
      registers_[operands[0].name] = result;
    }
  }

 private:
  struct Origin {
    bool is_barrier = false;
    std::optional<std::uint64_t> frame_offset{};  // If it points into the frame.
  };

  Origin origin_of(const Operand& operand) const {
    const auto found = registers_.find(operand.name);
    return found == registers_.end() ? Origin{} : found->second;
  }

  std::optional<std::uint64_t> slot_of(const Operand& address) const {
    if (address.kind != Operand::kAddress || address.elements.empty()) return std::nullopt;
    const auto base = origin_of(address.elements[0]).frame_offset;
    return base ? std::optional(*base + address.elements[0].addend) : std::nullopt;
  }

  Origin result_of(const Statement& statement) const {
    const std::vector<Operand>& operands = statement.operands;
    if (const auto slot = slot_of(operands[1]); slot && slots_.contains(*slot))
      return slots_.at(*slot);
    if (const auto offset = origin_of(operands[1]).frame_offset) {
      if (statement.opcode == "mov") return {.frame_offset = offset};
      if (statement.opcode == "add" && operands.back().kind == Operand::kConstant)
        return {.frame_offset = *offset + operands.back().constant.bits};
    }
    return {std::ranges::any_of(operands,
                                [&](const Operand& each) { return comes_from_barrier(each); })};
  }

  std::unordered_map<std::string_view, Origin> registers_ = {
      {"%envreg1", {.is_barrier = true, .frame_offset = {}}},
      {"%envreg2", {.is_barrier = true, .frame_offset = {}}},
      {"%SP", {.is_barrier = false, .frame_offset = 0}}};
  std::unordered_map<std::uint64_t, Origin> slots_;
};

bool reads_environment(const Statement& statement) {
  return std::ranges::any_of(statement.operands,
                             [](const Operand& each) { return each.name.starts_with("%envreg"); });
}

}  // namespace

void refuse_grid_sync(const Module& module, const Body& body) {
  if (std::ranges::none_of(body.statements, reads_environment)) return;
  BarrierTrail trail;
  bool follows_test = false;
  std::unordered_set<unsigned> tested_labels;
  for (const Statement& statement : body.statements) {
    if (statement.opcode.empty()) {
      follows_test |= tested_labels.contains(statement.label);
      continue;
    }
    const std::string_view target = statement.operands.empty() ? "" : statement.operands[0].name;
    const bool is_tested =
        statement.guard ? trail.comes_from_barrier(*statement.guard) : follows_test;
    if (is_tested &&
        (statement.opcode == "trap" || (statement.opcode == "call" && target == "__trap"))) {
      throw InputError(module.file, statement.line,
                       "grid-wide sync (cooperative groups' grid.sync()) is not supported: these "
                       "chips have no cooperative launch");
    }
    const bool branches_on_test = is_tested && statement.opcode == "bra";
    if (branches_on_test) {
      const auto label = body.find(target, statement.scope);
      if (label && label->kind == Name::kLabel) tested_labels.insert(label->index);
    }
    follows_test = branches_on_test && statement.guard;
    trail.follow(statement);
  }
}

}  // namespace heddle::compiler::ptx
