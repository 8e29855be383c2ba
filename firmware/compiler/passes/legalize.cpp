#include <algorithm>
#include <utility>

#include "firmware/compiler/passes/fold.h"
#include "firmware/compiler/passes/instructions.h"
#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler::ir {
namespace {

/// A constant is put in a register again when the last time was more instructions ago than this,
/// which costs an issue slot but keeps no register.
constexpr std::size_t kReuseDistance = 24;

bool is_zero(const Words& words) {
  return std::ranges::all_of(words, [](Operand word) { return word == kZero; });
}

/// Whether the words are one aligned value in a constant bank.
bool is_constant(const Words& words) {
  const Operand first = words[0];
  return first.is(Kind::kConstant) && first.value % (4 * words.size()) == 0 &&
         (words.size() == 1 || words[1] == constant(first.bank, first.value + 4));
}

class Legalizer {
 public:
  Legalizer(Function& function, LiteralPool& pool, std::vector<Instruction>& code)
      : function_(function), pool_(pool), code_(code) {}

  void legalize(Instruction in) {
    place_ = in.place;
    const spec::OpcodeInfo& row = spec::info(in.opcode);
    if (in.opcode == Opcode::kLdc || row.has(spec::Operand::kOffsetAddress)) {
      legalize_offset(in);
      to_registers(in.a);
      to_registers(in.c);
    } else if (row.forms != 0 && in.opcode != Opcode::kMov) {
      if (!in.a.empty() && !in.a[0].is_value() && is_zero(in.b)) commute(in);
      to_registers(in.a);
      // The word has room for one operand that is no register.
      const bool b_has_room = encode_b(in);
      if (!b_has_room) to_registers(in.b);
      if (b_has_room || !row.allows(spec::Form::kConstantC) || !encode_constant(in.c))
        to_registers(in.c);
    }
    code_.push_back(std::move(in));
  }

 private:
  bool encode_b(Instruction& in) {
    if (!spec::info(in.opcode).allows(spec::Form::kConstantB) || is_zero(in.b)) return false;
    const bool is_f64 = spec::info(in.opcode).immediate == spec::Immediate::kF64;
    const bool is_one_word = in.b.size() == 1 || (is_f64 && in.b[0] == kZero);
    if (is_one_word && in.b.back().is_immediate() &&
        spec::fits_immediate(in.opcode, in.b.back().value)) {
      return true;
    }
    return encode_constant(in.b);
  }

  bool encode_constant(Words& words) {
    if (is_zero(words)) return false;
    if (!std::ranges::all_of(words, [](Operand word) { return word.is_immediate(); }))
      return is_constant(words);
    const std::uint64_t high = words.size() == 2 ? words[1].value : 0;
    const std::optional<Operand> first = pool_.literal(high << 32 | words[0].value, words.size());
    if (!first) return false;
    for (std::uint32_t i = 0; i < words.size(); ++i)
      words[i] = constant(first->bank, first->value + 4 * i);
    return true;
  }

  /// Adds an offset that is too large to the address.
  void legalize_offset(Instruction& in) {
    std::uint32_t& offset = in.b[0].value;
    if (in.opcode == Opcode::kLdc ? offset < HEDDLE_CONSTANT_BANK_BYTES
                                  : spec::fits_immediate(in.opcode, offset)) {
      return;
    }
    const Operand carry = in.a.size() == 2 ? function_.new_value(Kind::kPredicate) : Operand{};
    Instruction low = add(function_.new_value(Kind::kRegister), in.a[0], immediate(offset), place_);
    low.pd = carry;
    in.a[0] = low.d[0];
    legalize(std::move(low));
    if (in.a.size() == 2) {
      const Operand sign = immediate(static_cast<std::int32_t>(offset) >> 31);
      Instruction high = add(function_.new_value(Kind::kRegister), in.a[1], sign, place_);
      high.modifiers = spec::IaddModifiers{.x = true}.pack();
      high.ps = carry;
      in.a[1] = high.d[0];
      legalize(std::move(high));
    }
    offset = 0;
  }

  void to_registers(Words& words) {
    if (is_zero(words)) return;
    for (Operand& word : words) {
      if (word.is_immediate() || word.is(Kind::kConstant)) word = in_register(word);
    }
  }

  Operand in_register(Operand word) {
    std::erase_if(
        recent_, [&](const Recent& each) { return each.last_use + kReuseDistance < code_.size(); });
    const auto found = std::ranges::find(recent_, word, &Recent::word);
    if (found != recent_.end()) {
      found->last_use = code_.size();
      return found->holder;
    }
    const Operand holder = function_.new_value(Kind::kRegister);
    code_.push_back(copy(holder, word, place_));
    recent_.push_back({word, holder, code_.size()});
    return holder;
  }

  struct Recent {
    Operand word, holder;
    std::size_t last_use;
  };

  Function& function_;
  LiteralPool& pool_;
  std::vector<Instruction>& code_;
  std::vector<Recent> recent_;
  Place place_;
};

}  // namespace

void legalize(Function& function, LiteralPool& pool) {
  for (Block& block : function.blocks) {
    Legalizer legalizer(function, pool, block.code);
    for (Instruction& in : std::exchange(block.code, {})) legalizer.legalize(std::move(in));
  }
}

}  // namespace heddle::compiler::ir
