// The rules are those that ptxas 13 follows, since they decide the last bit of a result: a product
// is fused only if all its readers are sums in its own block that take it, and a sum of two
// products takes the one with fewer readers, or else the first.
#include <algorithm>

#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler::ir {
namespace {

/// The modifiers of an FP32 or FP64 sum or product, in FP32's form.
spec::FaddModifiers sum_modifiers(const Instruction& in) {
  if (in.opcode == Opcode::kFadd) return in.get<spec::FaddModifiers>();
  const auto add = in.get<spec::DaddModifiers>();
  return {.neg_a = add.neg_a, .neg_b = add.neg_b, .abs_a = add.abs_a, .abs_b = add.abs_b};
}

spec::FmulModifiers product_modifiers(const Instruction& in) {
  if (in.opcode == Opcode::kFmul) return in.get<spec::FmulModifiers>();
  return {.neg = in.get<spec::DmulModifiers>().neg};
}

bool may_fuse(const Instruction& in) {
  return in.licence == Licence::kFuse || in.licence == Licence::kFuseAndCut;
}

class Fuser {
 public:
  explicit Fuser(const Function& function) : values_(function.values) {
    for_each_use_in(function, [&](Operand use) { ++values_[use.value].readers; });
  }

  void run(Block& block) {
    std::vector<std::pair<Instruction*, const Instruction*>> pairs;
    ++stretch_;
    for (Instruction& in : block.code) {
      stretch_ += reads_clock(in);
      if (!may_fuse(in)) continue;
      if (in.opcode == Opcode::kFmul || in.opcode == Opcode::kDmul) {
        if (!in.d[0].is_value()) continue;
        values_[in.d[0].value].product = &in;
        values_[in.d[0].value].stretch = stretch_;
      } else if (const Instruction* product = choose_product(in)) {
        ++values_[product->d[0].value].takers;
        pairs.emplace_back(&in, product);
      }
    }
    for (const auto& [sum, product] : pairs) {
      if (values_[product->d[0].value].takers == readers_of(*product)) fuse(*sum, *product);
    }
  }

 private:
  struct Value {
    const Instruction* product = nullptr;
    unsigned stretch = 0, readers = 0, takers = 0;
  };

  unsigned readers_of(const Instruction& product) const {
    unsigned readers = 0;
    for_each_result(
        product, [&](Operand word) { readers = std::max(readers, values_[word.value].readers); });
    return readers;
  }

  const Instruction* product_in(const Words& term, bool is_absolute, bool flushes) const {
    if (is_absolute || !term[0].is_value()) return nullptr;
    const Value& value = values_[term[0].value];
    if (value.stretch != stretch_ || value.product->d != term) return nullptr;
    const spec::FmulModifiers multiply = product_modifiers(*value.product);
    return !multiply.sat && multiply.ftz == flushes ? value.product : nullptr;
  }

  const Instruction* choose_product(const Instruction& sum) const {
    const spec::FaddModifiers add = sum_modifiers(sum);
    const Instruction* first = product_in(sum.a, add.abs_a, add.ftz);
    const Instruction* second = product_in(sum.b, add.abs_b, add.ftz);
    if (first == nullptr || second == nullptr) return first != nullptr ? first : second;
    return readers_of(*second) < readers_of(*first) ? second : first;
  }

  static void fuse(Instruction& sum, const Instruction& product) {
    spec::FaddModifiers add = sum_modifiers(sum);
    const bool is_first = sum.a == product.d;
    if (is_first ? add.abs_b : add.abs_a) return;  // No multiply-add has that modifier.
    const bool neg = (is_first ? add.neg_a : add.neg_b) != product_modifiers(product).neg;
    const bool neg_c = is_first ? add.neg_b : add.neg_a;
    if (sum.opcode == Opcode::kDadd) {
      sum.opcode = Opcode::kDfma;
      sum.modifiers = spec::DfmaModifiers{.neg = neg, .neg_c = neg_c}.pack();
    } else if (sum.licence == Licence::kFuseAndCut) {
      sum.opcode = Opcode::kFmad;
      sum.modifiers = spec::FmadModifiers{add.sat, neg, neg_c}.pack();
    } else {
      sum.opcode = Opcode::kFfma;
      sum.modifiers = spec::FfmaModifiers{add.rounding, add.ftz, add.sat, neg, neg_c}.pack();
    }
    sum.c = is_first ? sum.b : sum.a;
    sum.a = product.a;
    sum.b = product.b;
    sum.licence = Licence::kNone;
  }

  std::vector<Value> values_;
  unsigned stretch_ = 0;  // Counts blocks and clock reads.
};

}  // namespace

void fuse_multiply_adds(Function& function) {
  Fuser fuser(function);
  for (Block& block : function.blocks) fuser.run(block);
}

}  // namespace heddle::compiler::ir
