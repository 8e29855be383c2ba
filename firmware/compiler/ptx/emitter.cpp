#include "firmware/compiler/ptx/emitter.h"

#include <algorithm>
#include <utility>

namespace heddle::compiler::ptx {

using spec::IntCompare;

Value::Value(std::span<const ir::Operand> words) {
  for (const ir::Operand word : words) append(word);
}

Value Value::constant(std::uint64_t bits, unsigned words) {
  return Value(static_cast<std::uint32_t>(bits), static_cast<std::uint32_t>(bits >> 32))
      .resized(words);
}

Value Value::with_top(const Value& word) const {
  Value result = *this;
  result.words_[size_ - 1] = word[0];
  return result;
}

Value Value::resized(unsigned words) const {
  Value result;
  for (unsigned i = 0; i < words; ++i) result.append((*this)[i]);
  return result;
}

std::optional<std::uint32_t> Value::immediate() const {
  return (*this)[0].is_immediate() ? std::optional((*this)[0].value) : std::nullopt;
}

Outcome Emitter::compute_both(Native native, const Sources& sources) {
  const spec::OpcodeInfo& info = spec::info(native.opcode);
  const Outcome outcome{new_value(info.d.count(native.modifiers)),
                        info.has(spec::Operand::kPd) ? new_predicate() : Predicate{}};
  emit({.opcode = native.opcode,
        .modifiers = native.modifiers,
        .d = outcome.value.words(),
        .pd = outcome.predicate,
        .a = sources.a.words(),
        .b = sources.b.words(),
        .c = sources.c.words(),
        .ps = sources.ps,
        .licence = native.licence});
  return outcome;
}

void Emitter::perform(Native native, const Sources& sources) {
  emit({.opcode = native.opcode,
        .modifiers = native.modifiers,
        .a = sources.a.words(),
        .b = sources.b.words(),
        .c = sources.c.words(),
        .ps = sources.ps});
}

Value Emitter::new_value(unsigned words) {
  Value value;
  while (value.size() < words) value.append(new_register());
  return value;
}

void Emitter::assign(const Value& to, const Value& from) {
  if (to[0].is(ir::Kind::kPredicate)) {
    return emit({.opcode = Opcode::kPlop, .pd = to[0], .a = {from[0]}, .ps = ir::kTrue});
  }
  for (unsigned written = 0; written < to.size(); ++written) {
    for (unsigned later = written + 1; later < to.size(); ++later) {
      if (to[written] == from[later]) return assign(to, copy(from));
    }
  }
  for (unsigned i = 0; i < to.size(); ++i) {
    emit({.opcode = Opcode::kMov, .d = {to[i]}, .b = {from[i]}});
  }
}

Value Emitter::copy(const Value& from) {
  const Value to = new_value(from.size());
  assign(to, from);
  return to;
}

Value Emitter::select(Predicate condition, const Value& if_true, const Value& if_false) {
  Value result;
  for (unsigned i = 0; i < std::max(if_true.size(), if_false.size()); ++i) {
    result.append(compute(Opcode::kSel, {.a = if_true[i], .b = if_false[i], .ps = condition})[0]);
  }
  return result;
}

Predicate Emitter::combine(spec::Logic logic, Predicate a, Predicate b) {
  return test({Opcode::kPlop, spec::PlopModifiers{logic}}, {.a = a, .ps = b});
}

Predicate Emitter::compare(const Value& a, IntCompare relation, const Value& b, bool is_signed) {
  Predicate result = ir::kTrue;
  for (unsigned i = 0; i < a.size(); ++i) {
    const spec::IsetpModifiers how{relation, is_signed && i + 1 == a.size(),
                                   i == 0 ? spec::Combine::kAnd : spec::Combine::kEx};
    result = test({Opcode::kIsetp, how}, {.a = a[i], .b = b[i], .ps = result});
  }
  return result;
}

Outcome Emitter::add_with_carry(const Value& a, const Value& b, bool subtracts,
                                std::optional<Predicate> carry) {
  Value sum;
  for (unsigned i = 0; i < a.size(); ++i) {
    const spec::IaddModifiers how{subtracts ? spec::Negate::kNegB : spec::Negate::kNone,
                                  carry.has_value()};
    const auto [word, carry_out] = compute_both(
        {Opcode::kIadd, how}, {.a = a[i], .b = b[i], .ps = carry.value_or(Predicate{})});
    sum.append(word[0]);
    carry = carry_out;
  }
  return {sum, *carry};
}

Value Emitter::absolute(const Value& a) {
  if (a.size() == 1) return compute({Opcode::kIsad, spec::IsadModifiers{true}}, {a, 0, 0});
  const Value negated = negate(a);
  return select(is_negative(a), negated, a);
}

Value Emitter::extremum(const Value& a, const Value& b, spec::ImnmxModifiers how) {
  if (a.size() == 1) return compute({Opcode::kImnmx, how}, {a, b[0]});
  return select(compare(a, how.max ? IntCompare::kGt : IntCompare::kLt, b, how.is_signed), a, b);
}

Value Emitter::minimum(const Value& a, const Value& b, bool is_signed) {
  return extremum(a, b, {.is_signed = is_signed});
}

Value Emitter::maximum(const Value& a, const Value& b, bool is_signed) {
  return extremum(a, b, {.max = true, .is_signed = is_signed});
}

Value Emitter::multiply_add(const Value& a, const Value& b, const Value& c) {
  if (a.size() == 1) return compute(Opcode::kImad, {a, b[0], c[0]});
  const Value lows = multiply_wide(a[0], b[0], false);
  const Value product(lows, multiply_add(a[1], b[0], multiply_add(a[0], b[1], lows[1])));
  return c[0] == ir::kZero && c[1] == ir::kZero ? product : add(product, c);
}

Value Emitter::multiply_wide(const Value& a, const Value& b, bool is_signed) {
  const Value low = multiply_add(a, b);
  return {low, multiply_high(a, b, is_signed)};
}

Value Emitter::multiply_high(const Value& a, const Value& b, bool is_signed) {
  if (a.size() == 1) {
    return compute({Opcode::kImad, spec::ImadModifiers{true, is_signed}}, {a, b[0], 0});
  }
  const Value carried = multiply_high(a[0], b[0], false);
  const Value first = add(multiply_wide(a[1], b[0], false), carried);
  const Value second = add(multiply_wide(a[0], b[1], false), first[0]);
  Value high = add(add(multiply_wide(a[1], b[1], false), first[1]), second[1]);
  if (!is_signed) return high;
  high = subtract(high, select(is_negative(a), b, 0));
  return subtract(high, select(is_negative(b), a, 0));
}

Value Emitter::logic(spec::LopModifiers how, const Value& a, const Value& b) {
  Value result;
  for (unsigned i = 0; i < a.size(); ++i) {
    result.append(compute({Opcode::kLop, how}, {a[i], b[i]})[0]);
  }
  return result;
}

Value Emitter::shift_left(const Value& a, const Value& count) {
  const auto known = count.immediate();
  if (known == 0) return a;
  if (a.size() == 1) return compute(Opcode::kShl, {a, count});
  if (known >= 32) return {0, shift_left(a[0], *known - 32)};
  const Value low = shift_left(a[0], count);
  const Value crossing = shift_right(a[0], known ? 32 - *known : subtract(32, count));
  const Value high = bit_or(shift_left(a[1], count), crossing);
  // A count that goes negative is huge, and gives zero.
  return {low, known ? high : bit_or(high, shift_left(a[0], subtract(count, 32)))};
}

Value Emitter::shift_right(const Value& a, const Value& count, bool is_signed) {
  const auto known = count.immediate();
  if (known == 0) return a;
  if (a.size() == 1) {
    return compute({Opcode::kShr, spec::ShrModifiers{.is_signed = is_signed}}, {a, count});
  }
  if (known >= 32) {
    return extend(shift_right(a[1], *known - 32, is_signed), is_signed ? kS32 : kU32, 2);
  }
  const Value crossing = shift_left(a[1], known ? 32 - *known : subtract(32, count));
  Value low = bit_or(shift_right(a[0], count), crossing);
  if (!known) {
    const Value from_high = shift_right(a[1], subtract(count, 32), is_signed);
    low = select(compare(count, IntCompare::kLt, 32), low, from_high);
  }
  return {low, shift_right(a[1], count, is_signed)};
}

Value Emitter::extend(const Value& a, Type type, unsigned words) {
  Value result = a.resized(type.words());
  if (type.bits < 32 && type.is_signed()) {
    const spec::I2iModifiers how{spec::IntType::kS32, native_integer<spec::IntType>(type)};
    result = compute({Opcode::kI2i, how}, {.b = result});
  } else if (type.bits < 32) {
    result = bit_and(result, (1U << type.bits) - 1);
  }
  while (result.size() < words) {
    result.append(type.is_signed() ? shift_right(result.top(), 31, true)[0] : ir::kZero);
  }
  return result;
}

Value Emitter::value_in_lane(const Value& a, const Value& lane) {
  Value theirs;
  for (const ir::Operand word : a.words())
    theirs.append(compute(Opcode::kShfl, {word, lane, spec::kWarpLanes - 1})[0]);
  return theirs;
}

void Emitter::call(ir::Operand callee, ir::Words arguments, ir::Words results) {
  emit(
      {.opcode = Opcode::kCal,
       .d = std::move(results),
       .a = std::move(arguments),
       .b = {callee},
       .c = stack_top_.size() == 0 ? ir::Words{} : align(stack_top_, ir::kFrameAlignment).words()});
}

}  // namespace heddle::compiler::ptx
