#include <utility>

#include "firmware/compiler/passes/facts.h"
#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler::ir {
namespace {

constexpr std::uint32_t kFirstFullMultiplier = 20;  // A compute capability.

enum Half : bool { kLow, kHigh };

class Expansion {
 public:
  Expansion(Function& function, const Facts& facts, const Instruction& in,
            std::vector<Instruction>& code)
      : function_(function), facts_(facts), in_(in), code_(code) {}

  void expand() {
    const auto mad = in_.get<spec::ImadModifiers>();
    const Operand a = in_.a[0], b = in_.b[0], c = in_.c[0];
    if (!mad.hi && !mad.sat) {
      low_word(a, b, c);
    } else {
      const Operand product = mad.hi ? high_word(a, b, mad.is_signed) : low_word(a, b, kZero);
      emit(Opcode::kIadd, spec::IaddModifiers{.sat = mad.sat}, product, c);
    }
    code_.back().d = in_.d;
  }

 private:
  Operand low_word(Operand a, Operand b, Operand c) {
    if (facts_.width(a) <= 24 && facts_.width(b) <= 24) {
      return emit(Opcode::kImad24, spec::Imad24Modifiers{}, a, b, {c});
    }
    Operand cross = kZero;
    if (facts_.width(a) > 16) cross = multiply(a, kHigh, b, kLow, cross);
    if (facts_.width(b) > 16) cross = multiply(a, kLow, b, kHigh, cross);
    return emit(Opcode::kLea, spec::LeaModifiers{.shift = 16}, cross,
                multiply(a, kLow, b, kLow, c));
  }

  Operand high_word(Operand a, Operand b, bool is_signed) {
    const Operand first =
        multiply(a, kHigh, b, kLow, shift_right(multiply(a, kLow, b, kLow, kZero), 16));
    const Operand second = multiply(a, kLow, b, kHigh, mask(first, immediate(0xffff)));
    const Operand top = multiply(a, kHigh, b, kHigh, shift_right(first, 16));
    Operand high = emit(Opcode::kIadd, spec::IaddModifiers{}, top, shift_right(second, 16));
    if (!is_signed) return high;
    // Read as unsigned, a negative factor is 2^32 too large.
    for (const auto& [factor, other] : {std::pair{a, b}, std::pair{b, a}}) {
      high = emit(Opcode::kIadd, spec::IaddModifiers{.negate = spec::Negate::kNegB}, high,
                  mask(shift_right(factor, 31, true), other));
    }
    return high;
  }

  Operand multiply(Operand a, Half a_half, Operand b, Half b_half, Operand c) {
    if (b.is_immediate())
      b.value = std::exchange(b_half, kLow) == kHigh ? b.value >> 16 : b.value & 0xffff;
    return emit(Opcode::kImad16, spec::Imad16Modifiers{a_half, b_half}, a, b, {c});
  }

  Operand shift_right(Operand word, unsigned count, bool is_signed = false) {
    return emit(Opcode::kShr, spec::ShrModifiers{.is_signed = is_signed}, word, immediate(count));
  }

  Operand mask(Operand a, Operand b) { return emit(Opcode::kLop, spec::LopModifiers{}, a, b); }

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
  if (target.capability >= kFirstFullMultiplier) return;
  Facts facts(function, target);
  for (const Block& block : function.blocks) {
    for (const Instruction& in : block.code) facts.learn(in);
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
