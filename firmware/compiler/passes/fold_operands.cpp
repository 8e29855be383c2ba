#include <type_traits>
#include <utility>

#include "firmware/compiler/passes/fold.h"

namespace heddle::compiler::ir {
namespace {

constexpr std::uint32_t kSignBit = 0x80000000;

/// Only b can be an immediate or a constant, so those belong there.
bool belongs_in_b(const Words& a, const Words& b) {
  const auto rank = [](Operand word) {
    return word.is_immediate() ? 2 : word.is(Kind::kConstant) ? 1 : 0;
  };
  return !a.empty() && !b.empty() && rank(a.back()) > rank(b.back());
}

template <class Modifiers, class Change>
void change(Instruction& in, Change change) {
  auto modifiers = in.get<Modifiers>();
  change(modifiers);
  in.modifiers = modifiers.pack();
}

class OperandFolder {
 public:
  OperandFolder(Instruction& in, Facts& facts) : in_(in), facts_(facts) {}

  bool fold() {
    switch (in_.opcode) {
      case Opcode::kFadd:
        return fold_sum_signs<spec::FaddModifiers>();
      case Opcode::kDadd:
        return fold_sum_signs<spec::DaddModifiers>();
      case Opcode::kFmul:
        return fold_product_signs<spec::FmulModifiers>();
      case Opcode::kDmul:
        return fold_product_signs<spec::DmulModifiers>();
      case Opcode::kFfma:
        return fold_product_signs<spec::FfmaModifiers>();
      case Opcode::kFmad:
        return fold_product_signs<spec::FmadModifiers>();
      case Opcode::kDfma:
        return fold_product_signs<spec::DfmaModifiers>();
      case Opcode::kLd:
        return narrow_address<spec::LdModifiers>() || fold_offset();
      case Opcode::kSt:
        return narrow_address<spec::StModifiers>() || fold_offset();
      case Opcode::kAtom:
        return narrow_address<spec::AtomModifiers>() || fold_offset();
      case Opcode::kCas:
        return narrow_address<spec::CasModifiers>();
      case Opcode::kLdc:
        return fold_constant_index();
      default:
        return false;
    }
  }

 private:
  /// Looks through `add a, -0`, which is how a float is negated or made absolute. `absolute` is
  /// null where the reader has no such modifier.
  template <class Modifiers>
  bool take_sign_change(Words& number, Opcode opcode, bool flushes, bool& negated,
                        bool* absolute) const {
    const Instruction* add = facts_.definition(number[0], opcode);
    if (add == nullptr || add->d != number || add->b != Words(number.size(), kZero)) return false;
    const auto change = add->get<Modifiers>();
    Modifiers plain{
        .neg_a = change.neg_a, .neg_b = true, .abs_a = absolute != nullptr && change.abs_a};
    if constexpr (requires { plain.ftz; }) plain.ftz = flushes && change.ftz;
    if (plain.pack() != add->modifiers) return false;
    if (absolute == nullptr || !*absolute) negated ^= change.neg_a;
    if (change.abs_a) *absolute = true;
    number = add->a;
    return true;
  }

  template <class Modifiers>
  bool take_sign(Words& number, Modifiers modifiers, bool& negated,
                 bool* absolute = nullptr) const {
    bool flushes = std::is_same_v<Modifiers, spec::FmadModifiers>;
    if constexpr (requires { modifiers.ftz; }) flushes = modifiers.ftz;
    return number.size() == 1 ? take_sign_change<spec::FaddModifiers>(number, Opcode::kFadd,
                                                                      flushes, negated, absolute)
                              : take_sign_change<spec::DaddModifiers>(number, Opcode::kDadd,
                                                                      flushes, negated, absolute);
  }

  template <class Modifiers>
  bool fold_sum_signs() {
    auto add = in_.get<Modifiers>();
    const bool taken = take_sign(in_.a, add, add.neg_a, &add.abs_a) ||
                       take_sign(in_.b, add, add.neg_b, &add.abs_b);
    in_.modifiers = add.pack();
    return taken;
  }

  template <class Modifiers>
  bool fold_product_signs() {
    auto multiply = in_.get<Modifiers>();
    bool taken =
        take_sign(in_.a, multiply, multiply.neg) || take_sign(in_.b, multiply, multiply.neg);
    if constexpr (requires { multiply.neg_c; }) taken |= take_sign(in_.c, multiply, multiply.neg_c);
    in_.modifiers = multiply.pack();
    return taken;
  }

  template <class Modifiers>
  bool narrow_address() {
    const spec::Space space = in_.get<Modifiers>().space;
    const bool is_small = facts_.target().address_bits == 32 || space == spec::Space::kShared ||
                          space == spec::Space::kLocal;
    if (in_.a.size() == 1 || !is_small) return false;
    change<Modifiers>(in_, [](auto& access) { access.address = spec::Address::kA32; });
    in_.a.pop_back();
    return true;
  }

  /// An address as a base and a number added to it. The base is empty if it is no such sum.
  std::pair<Words, std::uint32_t> split(const Words& address) const {
    if (address.size() == 1 && address[0].is_immediate() && address[0] != kZero) {
      return {{kZero}, address[0].value};
    }
    const Instruction* low = facts_.with_immediate(address[0], Opcode::kIadd);
    if (low == nullptr || low->modifiers != 0) return {};
    const std::uint32_t addend = low->b[0].value;
    if (address.size() == 1) return {low->a, addend};
    const Instruction* high = facts_.with_immediate(address[1], Opcode::kIadd);
    if (high == nullptr || high->modifiers != spec::IaddModifiers{.x = true}.pack() ||
        high->ps != low->pd || high->b[0].value != (addend >= kSignBit ? ~0U : 0U)) {
      return {};
    }
    return {{low->a[0], high->a[0]}, addend};
  }

  bool fold_offset() {
    const auto [base, addend] = split(in_.a);
    const std::uint32_t offset = in_.b[0].value + addend;
    if (base.empty() || !spec::fits_immediate(in_.opcode, in_.b[0].value) ||
        !spec::fits_immediate(in_.opcode, offset))
      return false;
    in_.a = base;
    in_.b[0].value = offset;
    return true;
  }

  bool fold_constant_index() {
    Operand& word = in_.b[0];
    if (const auto [base, addend] = split(in_.a);
        !base.empty() && word.value + addend < HEDDLE_CONSTANT_BANK_BYTES) {
      in_.a = base;
      word.value += addend;
      return true;
    }
    const bool whole_words = in_.get<spec::LdcModifiers>().size >= spec::Size::kB32;
    if (in_.a[0] != kZero || !whole_words || word.value % (4 * in_.d.size()) != 0 ||
        word.value >= HEDDLE_CONSTANT_BANK_BYTES) {
      return false;
    }
    for (std::uint32_t i = 0; i < in_.d.size(); ++i) {
      facts_.replace(in_.d[i], constant(word.bank, word.value + 4 * i));
    }
    return true;
  }

  Instruction& in_;
  Facts& facts_;
};

}  // namespace

bool commute(Instruction& in) {
  const auto mirror = [](auto& setp) {
    const unsigned bits = static_cast<unsigned>(setp.compare);  // Less is bit 0, and greater bit 2.
    setp.compare =
        static_cast<decltype(setp.compare)>((bits & 0b1010) | (bits & 1) << 2 | (bits >> 2 & 1));
  };
  const auto swap_signs = [](auto& add) {
    std::swap(add.neg_a, add.neg_b);
    std::swap(add.abs_a, add.abs_b);
  };
  switch (in.opcode) {
    case Opcode::kImad:
    case Opcode::kImad24:
    case Opcode::kIsad:
    case Opcode::kImnmx:
    case Opcode::kFmul:
    case Opcode::kFfma:
    case Opcode::kFmad:
    case Opcode::kFmnmx:
    case Opcode::kDmul:
    case Opcode::kDfma:
    case Opcode::kDmnmx:
      break;
    case Opcode::kSel:
      in.ps = !in.ps;
      break;
    case Opcode::kFadd:
      change<spec::FaddModifiers>(in, swap_signs);
      break;
    case Opcode::kDadd:
      change<spec::DaddModifiers>(in, swap_signs);
      break;
    case Opcode::kIsetp:
      change<spec::IsetpModifiers>(in, mirror);
      break;
    case Opcode::kFsetp:
      change<spec::FsetpModifiers>(in, mirror);
      break;
    case Opcode::kDsetp:
      change<spec::DsetpModifiers>(in, mirror);
      break;
    case Opcode::kLop:
      change<spec::LopModifiers>(in, [](auto& lop) { std::swap(lop.not_a, lop.not_b); });
      break;
    case Opcode::kIadd:
      change<spec::IaddModifiers>(in, [](auto& add) {
        using enum spec::Negate;
        if (add.negate != kNone) add.negate = add.negate == kNegA ? kNegB : kNegA;
      });
      break;
    default:
      return false;
  }
  std::swap(in.a, in.b);
  return true;
}

bool fold_operands(Instruction& instruction, Facts& facts) {
  return (belongs_in_b(instruction.a, instruction.b) && commute(instruction)) ||
         OperandFolder(instruction, facts).fold();
}

}  // namespace heddle::compiler::ir
