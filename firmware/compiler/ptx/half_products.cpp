#include "firmware/compiler/ptx/half_products.h"

#include <algorithm>
#include <map>

namespace heddle::compiler::ptx {
namespace {

bool has(const Statement& statement, std::string_view modifier) {
  return std::ranges::count(statement.modifiers, modifier) != 0;
}

/// Whether it works on 16-bit floats and names no rounding.
bool may_fuse(const Statement& statement) {
  const auto is_half = [](std::string_view name) {
    return type_named(name).value_or(kB32).is_half();
  };
  return statement.operands.size() == 3 && !has(statement, "rn") &&
         std::ranges::any_of(statement.modifiers, is_half);
}

bool is_product(const Statement& statement) {
  return statement.opcode == "mul" && may_fuse(statement) && !has(statement, "sat");
}

bool ends_block(const Statement& statement) {
  return statement.opcode.empty() || statement.guard || statement.opcode == "bra" ||
         statement.opcode == "brx";
}

struct Register {
  unsigned mentions = 0, takers = 0;
  const Statement* product = nullptr;
  unsigned block = 0;
};

class Registers {
 public:
  explicit Registers(const Body& body) : body_(body) {}

  /// Whatever is no declared register shares one entry, which holds no product.
  Register& at(const Operand& operand, unsigned scope) {
    const auto name = body_.find(operand.name, scope);
    if (!name || name->kind != Name::kVariable || !operand.selector.empty()) return other_ = {};
    return registers_[{name->index, name->in_range}];
  }

  void count(const Operand& operand, unsigned scope) {
    ++at(operand, scope).mentions;
    for (const Operand& element : operand.elements) count(element, scope);
  }

 private:
  const Body& body_;
  std::map<std::pair<unsigned, unsigned>, Register> registers_;
  Register other_;
};

}  // namespace

HalfProducts::HalfProducts(const Body& body) {
  if (std::ranges::none_of(body.statements, is_product)) return;
  Registers registers(body);
  for (const Statement& statement : body.statements) {
    for (const Operand& operand : statement.operands) registers.count(operand, statement.scope);
  }
  unsigned block = 0;
  for (const Statement& statement : body.statements) {
    if (ends_block(statement)) {
      ++block;
    } else if (is_product(statement)) {
      Register& result = registers.at(statement.operands[0], statement.scope);
      result.product = &statement;
      result.block = block;
    } else if ((statement.opcode == "add" || statement.opcode == "sub") && may_fuse(statement)) {
      Register* chosen = nullptr;
      for (const unsigned index : {1, 2}) {
        Register& term = registers.at(statement.operands[index], statement.scope);
        if (term.product == nullptr || term.block != block ||
            has(*term.product, "ftz") != has(statement, "ftz") ||
            term.product->modifiers.back() != statement.modifiers.back() ||
            (chosen != nullptr && chosen->mentions <= term.mentions)) {
          continue;
        }
        chosen = &term;
        terms_[&statement] = {term.product, index};
      }
      if (chosen != nullptr) ++chosen->takers;
    }
  }
  std::erase_if(terms_, [&](const auto& entry) {
    const Statement& product = *entry.second.product;
    const Register& result = registers.at(product.operands[0], product.scope);
    return result.mentions != 1 + result.takers;
  });
}

const HalfProducts::Term* HalfProducts::fused_into(const Statement& sum) const {
  const auto found = terms_.find(&sum);
  return found == terms_.end() ? nullptr : &found->second;
}

}  // namespace heddle::compiler::ptx
