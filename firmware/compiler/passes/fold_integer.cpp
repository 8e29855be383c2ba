#include <algorithm>
#include <bit>
#include <utility>

#include "firmware/compiler/passes/fold.h"

namespace heddle::compiler::ir {
namespace {

using spec::Logic;
using spec::Negate;
using spec::Part;

constexpr std::uint32_t kOnes = ~std::uint32_t{0};

std::uint32_t apply(Logic logic, std::uint32_t a, std::uint32_t b) {
  return logic == Logic::kAnd ? a & b : logic == Logic::kOr ? a | b : a ^ b;
}

std::int64_t extend(std::uint32_t word, bool is_signed) {
  return is_signed ? std::int64_t{static_cast<std::int32_t>(word)} : std::int64_t{word};
}

class IntegerFolder {
 public:
  IntegerFolder(Instruction& in, Facts& facts) : in_(in), facts_(facts) {}

  bool fold() {
    switch (in_.opcode) {
      case Opcode::kMov:
        return gives(b());
      case Opcode::kSel:
        return fold_select();
      case Opcode::kIadd:
        return fold_add();
      case Opcode::kLea:
        return fold_scaled_add();
      case Opcode::kImad:
        return fold_multiply();
      case Opcode::kLop:
        return fold_logic();
      case Opcode::kShl:
      case Opcode::kShr:
        return fold_shift();
      case Opcode::kI2i:
        return fold_extension();
      case Opcode::kIsetp:
        return fold_comparison();
      case Opcode::kPlop:
        return fold_predicate_logic();
      default:
        return false;
    }
  }

 private:
  Operand a() const { return in_.a[0]; }
  Operand b() const { return in_.b[0]; }
  bool has_immediates() const { return a().is_immediate() && b().is_immediate(); }

  bool gives(Operand word, Operand carry = kFalse) {
    facts_.replace(in_.d[0], word);
    return gives_predicate(carry);
  }

  bool gives_predicate(Operand predicate) {
    facts_.replace(in_.pd, predicate);
    return true;
  }

  bool becomes(Opcode opcode, std::uint32_t modifiers, Operand a, Operand b) {
    in_.opcode = opcode;
    in_.modifiers = modifiers;
    in_.a = {a};
    in_.b = {b};
    in_.c.clear();
    return true;
  }

  bool becomes_sum(Operand a, Operand b) {
    in_.ps = kTrue;
    return becomes(Opcode::kIadd, 0, a, b);
  }

  /// A 1.x chip takes as long over a `lea` as over its two parts, and could share the shift.
  bool scaled_adds_pay() const { return has_fermi_integers(facts_.target()); }

  bool becomes_scaled_add(Part part, unsigned shift, Operand a, Operand b) {
    if (part == Part::kLo) in_.ps = kTrue;
    return becomes(Opcode::kLea, spec::LeaModifiers{part, shift}.pack(), a, b);
  }

  /// A shift of a register by 1 to 31 places.
  const Instruction* shift_of(Operand operand, Opcode opcode) const {
    const Instruction* shift = facts_.with_immediate(operand, opcode);
    return shift != nullptr && shift->b[0].value - 1 < 31 && shift->a[0].is_value() ? shift
                                                                                    : nullptr;
  }

  bool fold_select() {
    if (in_.ps.is_immediate()) return gives(in_.ps == kFalse ? b() : a());
    return a() == b() && gives(a());
  }

  bool fold_add() {
    const auto add = in_.get<spec::IaddModifiers>();
    if (add.sat) return false;
    const bool negates = add.negate != Negate::kNone;
    if (add.x && in_.ps == immediate(negates)) {
      in_.ps = kTrue;
      return becomes(Opcode::kIadd, spec::IaddModifiers{.negate = add.negate}.pack(), a(), b());
    }
    if (has_immediates() && (!add.x || in_.ps.is_immediate())) {
      const std::uint64_t sum =
          std::uint64_t{add.negate == Negate::kNegA ? ~a().value : a().value} +
          (add.negate == Negate::kNegB ? ~b().value : b().value) + (add.x ? in_.ps.value : negates);
      return gives(immediate(sum), immediate(sum >> 32));
    }
    if (add.negate == Negate::kNegB && !add.x && b().is_immediate()) {
      // The carries of a + ~b + 1 and a + -b differ only for zero.
      return b() == kZero ? gives(a(), kTrue) : becomes_sum(a(), immediate(-b().value));
    }
    if (negates) return false;
    if (add.x) return in_.pd.is_none() && (fuse_upper_half(a(), b()) || fuse_upper_half(b(), a()));
    if (b() == kZero) return gives(a());
    return fuse_addend(a(), b()) || fuse_addend(b(), a());
  }

  bool fuse_addend(Operand term, Operand other) {
    const bool carries = !in_.pd.is_none();
    if (const Instruction* shift = shift_of(term, Opcode::kShl)) {
      // An immediate is better left for an address to take as its offset.
      const bool pays = (carries || facts_.is_used_once(term)) && !other.is_immediate();
      return pays && scaled_adds_pay() &&
             becomes_scaled_add(Part::kLo, shift->b[0].value, shift->a[0], other);
    }
    if (carries) return false;
    const Instruction* sum = facts_.definition(term, Opcode::kIadd);
    if (sum != nullptr && sum->modifiers == 0 && sum->b[0].is_immediate() && other.is_immediate()) {
      return becomes_sum(sum->a[0], immediate(sum->b[0].value + other.value));
    }
    const Instruction* product = facts_.definition(term, Opcode::kImad);
    if (product == nullptr || product->c[0] != kZero || !facts_.is_used_once(term)) return false;
    if (product->get<spec::ImadModifiers>().sat || other.is_immediate()) return false;
    becomes(Opcode::kImad, product->modifiers, product->a[0], product->b[0]);
    in_.c = {other};
    in_.ps = {};
    return true;
  }

  bool fuse_upper_half(Operand term, Operand other) {
    const Instruction* shift = shift_of(term, Opcode::kShr);
    if (shift == nullptr || other.is_immediate() || !scaled_adds_pay()) return false;
    const Part part = shift->get<spec::ShrModifiers>().is_signed ? Part::kHiS : Part::kHiU;
    return becomes_scaled_add(part, 32 - shift->b[0].value, shift->a[0], other);
  }

  bool fold_scaled_add() {
    const auto lea = in_.get<spec::LeaModifiers>();
    if (lea.part != Part::kLo) return false;
    if (a().is_immediate()) return becomes_sum(b(), immediate(a().value << lea.shift));
    return in_.pd.is_none() && fuse_sign_extension(a(), lea.shift, b());
  }

  /// The upper word of a signed word widened and shifted is (sign << count) + (word >> 32 - count).
  bool fuse_sign_extension(Operand sign, unsigned count, Operand top_bits) {
    const Instruction* fill = shift_of(sign, Opcode::kShr);
    const Instruction* top = shift_of(top_bits, Opcode::kShr);
    if (fill == nullptr || top == nullptr || fill->a != top->a || fill->b[0].value != 31 ||
        top->b[0].value != 32 - count || !fill->get<spec::ShrModifiers>().is_signed ||
        top->get<spec::ShrModifiers>().is_signed) {
      return false;
    }
    in_.ps = {};
    return becomes(Opcode::kShr, fill->modifiers, top->a[0], top->b[0]);
  }

  bool fold_multiply() {
    const auto mad = in_.get<spec::ImadModifiers>();
    const Operand c = in_.c[0];
    if (mad.sat) return false;
    if (!mad.hi && mad.is_signed) {
      in_.modifiers = 0;
      return true;
    }
    if (has_immediates() || b() == kZero) {
      const std::uint64_t product = static_cast<std::uint64_t>(extend(a().value, mad.is_signed)) *
                                    static_cast<std::uint64_t>(extend(b().value, mad.is_signed));
      return becomes_sum(c, immediate(product >> (mad.hi ? 32 : 0)));
    }
    if (mad.hi && facts_.width(a()) + facts_.width(b()) < 32) return gives(c);
    if (!b().is_immediate() || !std::has_single_bit(b().value)) return false;
    const unsigned shift = std::countr_zero(b().value);
    if (!mad.hi) {
      if (shift == 0) return becomes_sum(a(), c);
      return c == kZero ? becomes(Opcode::kShl, 0, a(), immediate(shift))
                        : becomes_scaled_add(Part::kLo, shift, a(), c);
    }
    if (c != kZero || (mad.is_signed && shift == 31)) return false;
    return becomes(Opcode::kShr, spec::ShrModifiers{.is_signed = mad.is_signed}.pack(), a(),
                   immediate(32 - shift));
  }

  bool fold_logic() {
    auto lop = in_.get<spec::LopModifiers>();
    if (take_inversion(in_.a[0], lop.not_a) || take_inversion(in_.b[0], lop.not_b)) {
      in_.modifiers = lop.pack();
      return true;
    }
    if (has_immediates()) return gives(immediate(apply(lop.logic, a().value, b().value)));
    if (b().is_immediate()) {
      // What the mask makes of zeros and of ones, over the bits that a may have.
      const std::uint32_t bits = lop.not_a ? kOnes : (std::uint64_t{1} << facts_.width(a())) - 1;
      const std::uint32_t of_zeros = apply(lop.logic, 0, b().value);
      const std::uint32_t of_ones = apply(lop.logic, bits, b().value);
      if (of_zeros == of_ones) return gives(immediate(of_zeros));
      if (lop.not_a) return false;
      if (of_zeros == 0 && of_ones == bits) return gives(a());
      return lop.logic == Logic::kAnd && fuse_masked_shift();
    }
    if (lop.logic == Logic::kAnd || lop.not_a || lop.not_b) return false;
    return fuse_disjoint(a(), b()) || fuse_disjoint(b(), a());
  }

  bool take_inversion(Operand& operand, bool& inverted) const {
    if (operand.is_immediate()) {
      if (inverted) operand.value = ~operand.value;
      return std::exchange(inverted, false);
    }
    const Instruction* lop = facts_.with_immediate(operand, Opcode::kLop);
    if (lop == nullptr || lop->b[0].value != kOnes ||
        lop->modifiers != spec::LopModifiers{.logic = Logic::kXor}.pack()) {
      return false;
    }
    operand = lop->a[0];
    inverted = !inverted;
    return true;
  }

  bool becomes_field(Operand word, unsigned position, unsigned length, bool is_signed) {
    return has_fermi_integers(facts_.target()) &&
           becomes(Opcode::kBfe, spec::BfeModifiers{is_signed}.pack(), word,
                   immediate(length << 8 | position));
  }

  bool fuse_masked_shift() {
    const Instruction* shift = shift_of(a(), Opcode::kShr);
    if (shift == nullptr || !facts_.is_used_once(a()) || !std::has_single_bit(b().value + 1))
      return false;
    const unsigned position = shift->b[0].value, length = std::bit_width(b().value);
    return position + length <= 32 && becomes_field(shift->a[0], position, length, false);
  }

  /// A shift down of a shift up, which either loses nothing or picks a field.
  bool fuse_shifts(unsigned down, bool is_signed) {
    const Instruction* shift = shift_of(a(), Opcode::kShl);
    if (shift == nullptr) return false;
    const Operand word = shift->a[0];
    const unsigned up = shift->b[0].value;
    if (up >= down && up + (is_signed ? facts_.signed_width(word) : facts_.width(word)) <= 32)
      return becomes(Opcode::kShl, 0, word, immediate(up - down));
    return up <= down && facts_.is_used_once(a()) &&
           becomes_field(word, down - up, 32 - down, is_signed);
  }

  /// (x << n) | y is a sum if y lies below bit n, as in a rotation.
  bool fuse_disjoint(Operand high, Operand low) {
    const Instruction* shift = shift_of(high, Opcode::kShl);
    return shift != nullptr && scaled_adds_pay() && facts_.is_used_once(high) &&
           facts_.width(low) <= shift->b[0].value &&
           becomes_scaled_add(Part::kLo, shift->b[0].value, shift->a[0], low);
  }

  bool fold_shift() {
    if (a() == kZero) return gives(kZero);
    if (!b().is_immediate()) return false;
    const bool left = in_.opcode == Opcode::kShl;
    const bool wrap =
        left ? in_.get<spec::ShlModifiers>().wrap : in_.get<spec::ShrModifiers>().wrap;
    const bool is_signed =
        !left && in_.get<spec::ShrModifiers>().is_signed && facts_.width(a()) == 32;
    const unsigned count = wrap ? b().value % 32 : std::min(b().value, is_signed ? 31U : 32U);
    if (count == 0) return gives(a());
    if (a().is_immediate()) {
      const std::int64_t word = extend(a().value, is_signed);
      return gives(immediate(left ? static_cast<std::uint64_t>(word) << count : word >> count));
    }
    if (!is_signed && count >= (left ? 32 : facts_.width(a()))) return gives(kZero);
    if (!left && fuse_shifts(count, is_signed)) return true;
    const std::uint32_t plain = left ? 0 : spec::ShrModifiers{.is_signed = is_signed}.pack();
    return (plain != in_.modifiers || count != b().value) &&
           becomes(in_.opcode, plain, a(), immediate(count));
  }

  bool fold_extension() {
    const auto convert = in_.get<spec::I2iModifiers>();
    // The bits of a type's positive numbers. The enum has each size unsigned, then signed.
    const auto magnitude = [](spec::IntType type) {
      const unsigned index = static_cast<unsigned>(type);
      return (8U << index / 2) - index % 2;
    };
    return facts_.width(b()) <= std::min(magnitude(convert.to), magnitude(convert.from)) &&
           gives(b());
  }

  bool fold_comparison() {
    const auto setp = in_.get<spec::IsetpModifiers>();
    const auto holds = [&](Operand left) {
      const std::int64_t x = extend(left.value, setp.is_signed),
                         y = extend(b().value, setp.is_signed);
      if (x == y && setp.combine == spec::Combine::kEx) return in_.ps;
      return immediate(static_cast<unsigned>(setp.compare) >> ((x >= y) + (x > y)) & 1);
    };
    Operand outcome;
    const Instruction* select = facts_.with_immediate(a(), Opcode::kSel);
    if (has_immediates()) {
      outcome = holds(a());
    } else if (setp.combine == spec::Combine::kEx) {
      return a() == b() && gives_predicate(in_.ps);
    } else if (select != nullptr && select->a[0].is_immediate() && b().is_immediate()) {
      const Operand if_true = holds(select->a[0]), if_false = holds(select->b[0]);
      outcome = if_true == if_false ? if_true : if_true == kTrue ? select->ps : !select->ps;
    } else {
      return false;
    }
    if (setp.combine == spec::Combine::kEx) return gives_predicate(outcome);
    in_.opcode = Opcode::kPlop;
    in_.modifiers = spec::PlopModifiers{static_cast<Logic>(setp.combine)}.pack();
    in_.a = {outcome};
    in_.b.clear();
    return true;
  }

  bool fold_predicate_logic() {
    const Logic logic = in_.get<spec::PlopModifiers>().logic;
    if (a().is_immediate()) std::swap(in_.a[0], in_.ps);
    if (in_.ps.is_immediate()) {
      const std::uint32_t if_false = apply(logic, 0, in_.ps.value),
                          if_true = apply(logic, 1, in_.ps.value);
      return gives_predicate(if_true == if_false ? immediate(if_true) : if_true != 0 ? a() : !a());
    }
    return fuse_comparison(in_.ps, a(), logic) || fuse_comparison(a(), in_.ps, logic);
  }

  bool fuse_comparison(Operand test, Operand other, Logic logic) {
    if (test.negated || !facts_.is_used_once(test)) return false;
    const auto fuse = [&](Opcode opcode, auto modifiers) {
      const Instruction* setp = facts_.definition(test, opcode);
      if (setp == nullptr || setp->ps != kTrue) return false;
      modifiers = setp->get<decltype(modifiers)>();
      if (modifiers.combine != spec::Combine::kAnd) return false;
      modifiers.combine = static_cast<spec::Combine>(logic);
      in_.ps = other;
      return becomes(opcode, modifiers.pack(), setp->a[0], setp->b[0]);
    };
    return fuse(Opcode::kIsetp, spec::IsetpModifiers{}) ||
           fuse(Opcode::kFsetp, spec::FsetpModifiers{});
  }

  Instruction& in_;
  Facts& facts_;
};

}  // namespace

bool fold_integer(Instruction& instruction, Facts& facts) {
  return IntegerFolder(instruction, facts).fold();
}

}  // namespace heddle::compiler::ir
