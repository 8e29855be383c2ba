#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>

#include "firmware/compiler/builder.h"
#include "firmware/compiler/ptx/type.h"
#include "firmware/compiler/target.h"

namespace heddle::compiler::ptx {

using spec::Opcode;
using Predicate = ir::Operand;

/// Up to four words, lowest first, or one predicate. Words past the end read as zero.
class Value {
 public:
  static constexpr unsigned kMaxWords = 4;

  Value() = default;
  Value(ir::Operand word) : words_{word}, size_(1) {}
  Value(std::uint32_t word) : Value(ir::immediate(word)) {}
  Value(const Value& low, const Value& high) : words_{low[0], high[0]}, size_(2) {}
  explicit Value(std::span<const ir::Operand> words);
  static Value constant(std::uint64_t bits, unsigned words);

  unsigned size() const { return size_; }
  ir::Operand operator[](unsigned index) const { return index < size_ ? words_[index] : ir::kZero; }
  ir::Operand top() const { return (*this)[size_ - 1]; }
  void append(ir::Operand word) { words_.at(size_++) = word; }
  Value with_top(const Value& word) const;
  Value resized(unsigned words) const;
  ir::Words words() const { return {words_.begin(), words_.begin() + size_}; }
  /// The lowest word, if that is an immediate.
  std::optional<std::uint32_t> immediate() const;

 private:
  std::array<ir::Operand, kMaxWords> words_{};
  unsigned size_ = 0;
};

/// An opcode with its modifiers.
struct Native {
  Native(Opcode plain) : opcode(plain) {}
  template <class Modifiers>
  Native(Opcode modified, const Modifiers& fields) : opcode(modified), modifiers(fields.pack()) {}

  Native with(ir::Licence granted) const {
    Native result = *this;
    result.licence = granted;
    return result;
  }

  Opcode opcode;
  std::uint32_t modifiers = 0;
  ir::Licence licence = ir::Licence::kNone;
};

struct Sources {
  Value a{}, b{}, c{};
  Predicate ps{};
};

struct Outcome {
  Value value;
  Predicate predicate;
};

/// Emits expressions: each method puts its result in new registers and returns them.
/// Integer methods work at the width of `a`, which is one word or two.
class Emitter : public ir::Builder {
 public:
  Emitter(std::string name, bool is_kernel, const Target& target)
      : Builder(std::move(name), is_kernel), target_(target) {}

  const Target& target() const { return target_; }
  bool has_fermi_integers() const { return compiler::has_fermi_integers(target_); }

  /// The results are as many words as the instruction table says, and a predicate if it has one.
  Outcome compute_both(Native native, const Sources& sources);
  Value compute(Native native, const Sources& sources) {
    return compute_both(native, sources).value;
  }
  Predicate test(Native native, const Sources& sources) {
    return compute_both(native, sources).predicate;
  }
  /// Emits an instruction whose results nobody wants.
  void perform(Native native, const Sources& sources = {});

  Value new_value(unsigned words);
  /// Overwrites registers or a predicate.
  void assign(const Value& to, const Value& from);
  Value copy(const Value& from);

  /// Runs what `body` emits in the lanes where `condition` holds.
  template <class Body>
  void when(Predicate condition, Body body) {
    const Label after = new_label();
    branch(after, !condition);
    body();
    bind(after);
  }
  /// Repeats what `body` emits in each lane until the predicate that it returns is false.
  template <class Body>
  void repeat_while(Body body) {
    const Label top = new_label();
    bind(top);
    branch(top, body());
  }

  Value select(Predicate condition, const Value& if_true, const Value& if_false);
  Predicate combine(spec::Logic logic, Predicate a, Predicate b);
  Predicate compare(const Value& a, spec::IntCompare relation, const Value& b,
                    bool is_signed = false);
  Predicate is_negative(const Value& a) { return compare(a.top(), spec::IntCompare::kLt, 0, true); }

  /// The predicates are carries, which for a subtraction are set when nothing is borrowed.
  Outcome add_with_carry(const Value& a, const Value& b, bool subtracts,
                         std::optional<Predicate> carry = {});
  Value add(const Value& a, const Value& b) { return add_with_carry(a, b, false).value; }
  Value subtract(const Value& a, const Value& b) { return add_with_carry(a, b, true).value; }
  Value negate(const Value& a) { return subtract(Value::constant(0, a.size()), a); }
  Value absolute(const Value& a);
  Value minimum(const Value& a, const Value& b, bool is_signed);
  Value maximum(const Value& a, const Value& b, bool is_signed);

  Value multiply_add(const Value& a, const Value& b, const Value& c = 0);
  Value multiply_high(const Value& a, const Value& b, bool is_signed);
  Value multiply_wide(const Value& a, const Value& b, bool is_signed);  ///< Of single words.

  Value logic(spec::LopModifiers how, const Value& a, const Value& b);
  Value bit_and(const Value& a, const Value& b) { return logic({spec::Logic::kAnd}, a, b); }
  Value bit_or(const Value& a, const Value& b) { return logic({spec::Logic::kOr}, a, b); }
  Value bit_xor(const Value& a, const Value& b) { return logic({spec::Logic::kXor}, a, b); }
  Value bit_not(const Value& a) { return logic({.logic = spec::Logic::kOr, .not_a = true}, a, 0); }
  /// The first multiple of `alignment`, a power of two, from `a` on.
  Value align(const Value& a, std::uint32_t alignment) {
    return bit_and(add(a, alignment - 1), -alignment);
  }
  /// Counts are unsigned, and may be larger than the width.
  Value shift_left(const Value& a, const Value& count);
  Value shift_right(const Value& a, const Value& count, bool is_signed = false);

  /// Reads the low bits of `a` as `type`, and extends that to `words` words.
  Value extend(const Value& a, Type type, unsigned words = 1);

  Value special(spec::Special which) {
    return compute({Opcode::kS2r, spec::S2rModifiers{which}}, {});
  }
  /// What `a` is in another lane.
  Value value_in_lane(const Value& a, const Value& lane);

  /// Makes room for `alloca`, which takes from `stack_top` upward. Call it at the entry.
  void open_stack() { stack_top_ = copy(frame_end()); }
  const Value& stack_top() const { return stack_top_; }
  /// Calls a function, whose frame then lies past what `alloca` has taken.
  void call(ir::Operand callee, ir::Words arguments, ir::Words results);

 private:
  Value extremum(const Value& a, const Value& b, spec::ImnmxModifiers how);

  const Target& target_;
  Value stack_top_;
};

/// Native conversions number their integer types in this order: u8, s8, u16, s16, ...
template <class NativeType>
NativeType native_integer(Type type) {
  return static_cast<NativeType>(2 * std::countr_zero(type.bytes()) + type.is_signed());
}

}  // namespace heddle::compiler::ptx
