#include <algorithm>
#include <utility>

#include "firmware/compiler/passes/facts.h"
#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler::ir {
namespace {

constexpr unsigned kNarrowBits = 24, kHalfBits = 16;

enum Half : bool { kLow, kHigh };

/// What `factor` was before it was cut to 24 bits, which the narrow multiplier does by itself.
/// That is how nvcc writes `__mul24` and `__umul24`.
Operand before_cut(Operand factor, const Facts& facts) {
  const Instruction* mask = facts.with_immediate(factor, Opcode::kLop);
  if (mask != nullptr && mask->modifiers == 0 && mask->b[0].value == (1U << kNarrowBits) - 1)
    return mask->a[0];
  const Instruction* down = facts.with_immediate(factor, Opcode::kShr);
  if (down == nullptr || down->b[0].value != 32 - kNarrowBits) return factor;
  const Instruction* up = facts.with_immediate(down->a[0], Opcode::kShl);
  return up != nullptr && up->b == down->b ? up->a[0] : factor;
}

void use_24_bits_if_enough(Instruction& in, const Facts& facts) {
  const Operand a = in.a[0], b = in.b[0];
  const bool is_signed = std::max(facts.width(a), facts.width(b)) > kNarrowBits;
  if (is_signed && std::max(facts.signed_width(a), facts.signed_width(b)) > kNarrowBits) return;
  in.opcode = Opcode::kImad24;
  in.modifiers = spec::Imad24Modifiers{.is_signed = is_signed}.pack();
  in.a = {before_cut(a, facts)};
  in.b = {before_cut(b, facts)};
}

class Expansion {
 public:
  Expansion(Function& function, const Facts& facts, const Instruction& in,
            std::vector<Instruction>& code)
      : function_(function), facts_(facts), in_(in), code_(code) {}

  void expand() {
    const auto mad = in_.get<spec::ImadModifiers>();
    const Operand a = in_.a[0], b = in_.b[0], c = in_.c[0];
    const bool is_signed = mad.is_signed && std::max(facts_.width(a), facts_.width(b)) == 32;
    const Operand product = !mad.hi     ? low_word(a, b)
                            : is_signed ? signed_high_word(a, b)
                                        : high_word(a, b);
    if (c != kZero) emit(Opcode::kIadd, spec::IaddModifiers{.sat = mad.sat}, product, c);
    code_.back().d = in_.d;
  }

 private:
  /// As on the real chips, a chain of four.
  Operand low_word(Operand a, Operand b) {
    Operand cross = kZero;
    if (facts_.width(a) > kHalfBits) cross = multiply(a, kHigh, b, kLow, cross);
    if (facts_.width(b) > kHalfBits) cross = multiply(a, kLow, b, kHigh, cross);
    return multiply(a, kLow, b, kLow,
                    emit(Opcode::kShl, spec::ShlModifiers{}, cross, immediate(kHalfBits)));
  }

  Operand high_word(Operand a, Operand b) {
    if (facts_.width(a) <= kHalfBits) std::swap(a, b);
    const Operand first = multiply(a, kHigh, b, kLow, upper(multiply(a, kLow, b, kLow, kZero)));
    if (facts_.width(b) <= kHalfBits) return upper(first);
    const Operand second = multiply(a, kLow, b, kHigh, lower(first));
    return multiply(second, kHigh, immediate(1), kLow, multiply(a, kHigh, b, kHigh, upper(first)));
  }

  /// The upper halves carry the signs, and so need the 24-bit multiplier.
  Operand signed_high_word(Operand a, Operand b) {
    const auto multiply_signed = [&](Operand x, Operand y, Operand addend) {
      return emit(Opcode::kImad24, spec::Imad24Modifiers{.is_signed = true}, x, y, {addend});
    };
    const Operand a_high = upper(a, true), b_high = upper(b, true);
    const Operand a_low = lower(a), b_low = lower(b);
    const Operand first = multiply_signed(a_high, b_low, upper(multiply(a, kLow, b, kLow, kZero)));
    const Operand second = multiply_signed(a_low, b_high, lower(first));
    const Operand top = multiply_signed(a_high, b_high, upper(first, true));
    return emit(Opcode::kIadd, spec::IaddModifiers{}, top, upper(second, true));
  }

  Operand multiply(Operand a, Half a_half, Operand b, Half b_half, Operand c) {
    if (b.is_immediate()) b = std::exchange(b_half, kLow) == kHigh ? upper(b) : lower(b);
    return emit(Opcode::kImad16, spec::Imad16Modifiers{a_half, b_half}, a, b, {c});
  }

  Operand upper(Operand word, bool is_signed = false) {
    if (!word.is_immediate())
      return emit(Opcode::kShr, spec::ShrModifiers{.is_signed = is_signed}, word,
                  immediate(kHalfBits));
    const std::uint32_t half = word.value >> kHalfBits;
    return immediate(is_signed ? static_cast<std::int16_t>(half) : half);
  }

  Operand lower(Operand word) {
    constexpr std::uint32_t kMask = (1U << kHalfBits) - 1;
    return word.is_immediate() ? immediate(word.value & kMask)
                               : emit(Opcode::kLop, spec::LopModifiers{}, word, immediate(kMask));
  }

  template <class Modifiers>
  Operand emit(Opcode opcode, Modifiers modifiers, Operand a, Operand b, const Words& c = {}) {
    const Operand result = function_.new_value(Kind::kRegister);
    const Operand ps = spec::info(opcode).has(spec::Operand::kPs) ? kTrue : Operand{};
    code_.push_back({.opcode = opcode,
                     .modifiers = modifiers.pack(),
                     .d = {result},
                     .a = {a},
                     .b = {b},
                     .c = c,
                     .ps = ps,
                     .place = in_.place});
    return result;
  }

  Function& function_;
  const Facts& facts_;
  const Instruction& in_;
  std::vector<Instruction>& code_;
};

}  // namespace

void narrow_multiplies(Function& function, const Target& target) {
  if (has_fermi_integers(target)) return;
  Facts facts(function, target);
  for (Block& block : function.blocks) {
    for (Instruction& in : block.code) {
      facts.learn(in);
      if (in.opcode == Opcode::kImad && in.modifiers == 0) use_24_bits_if_enough(in, facts);
    }
  }
  // From here on only the widths in `facts` hold.
  for (Block& block : function.blocks) {
    for (Instruction& in : std::exchange(block.code, {})) {
      if (in.opcode == Opcode::kImad) {
        Expansion(function, facts, in, block.code).expand();
      } else {
        block.code.push_back(std::move(in));
      }
    }
  }
}

}  // namespace heddle::compiler::ir
