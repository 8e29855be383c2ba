#include "firmware/compiler/ptx/bit_fields.h"

namespace heddle::compiler::ptx {
namespace {

using spec::IntCompare;

/// Every other run of 1, 2, 4, 8 and 16 bits.
constexpr std::uint32_t kAlternateRuns[] = {0x55555555, 0x33333333, 0x0f0f0f0f, 0x00ff00ff, 0xffff};

Value low_byte(Emitter& emit, const Value& a) {
  return a.immediate() ? *a.immediate() & 0xff : emit.bit_and(a, 0xff);
}

Value field_control(Emitter& emit, const Value& position, const Value& length) {
  return emit.bit_or(emit.shift_left(length, 8), low_byte(emit, position));
}

Value leading_one(Emitter& emit, const Value& a) {
  if (a.size() == 2) {
    const Value low = leading_one(emit, a[0]);
    // Minus one stays so under the OR, and loses to any place in the low word.
    return emit.maximum(emit.bit_or(leading_one(emit, a[1]), 32), low, true);
  }
  if (emit.has_fermi_integers()) return emit.compute(Opcode::kFlo, {.b = a});
  const spec::I2fModifiers truncate{spec::IntType::kU32, spec::Rounding::kRz};
  const Value exponent = emit.shift_right(emit.compute({Opcode::kI2f, truncate}, {.b = a}), 23);
  return emit.maximum(emit.subtract(exponent, 127), ~0U, true);
}

}  // namespace

Value population_count(Emitter& emit, const Value& a) {
  if (a.size() == 2) {
    const Value low = population_count(emit, a[0]);
    return emit.add(low, population_count(emit, a[1]));
  }
  if (emit.has_fermi_integers()) return emit.compute(Opcode::kPopc, {.b = a});
  Value sums = emit.subtract(a, emit.bit_and(emit.shift_right(a, 1), kAlternateRuns[0]));
  const Value even_pairs = emit.bit_and(sums, kAlternateRuns[1]);
  sums = emit.add(even_pairs, emit.bit_and(emit.shift_right(sums, 2), kAlternateRuns[1]));
  sums = emit.bit_and(emit.add(sums, emit.shift_right(sums, 4)), kAlternateRuns[2]);
  for (const unsigned run : {8, 16}) sums = emit.add(sums, emit.shift_right(sums, run));
  return emit.bit_and(sums, 63);
}

Value reverse_bits(Emitter& emit, const Value& a) {
  if (a.size() == 2) return {reverse_bits(emit, a[1]), reverse_bits(emit, a[0])};
  if (emit.has_fermi_integers()) return emit.compute(Opcode::kBrev, {.b = a});
  Value bits = a;
  unsigned run = 1;
  for (const std::uint32_t mask : kAlternateRuns) {
    const Value raised = emit.shift_left(emit.bit_and(bits, mask), run);
    bits = emit.bit_or(raised, emit.bit_and(emit.shift_right(bits, run), mask));
    run *= 2;
  }
  return bits;
}

Value find_leading_bit(Emitter& emit, const Value& a, spec::FloModifiers how) {
  if (a.size() == 1 && emit.has_fermi_integers())
    return emit.compute({Opcode::kFlo, how}, {.b = a});
  const Value sign = how.is_signed ? emit.shift_right(a.top(), 31, true) : 0;
  const Value place = leading_one(emit, how.is_signed ? emit.bit_xor(a, {sign, sign}) : a);
  if (!how.shift_amount) return place;
  const Value amount = emit.subtract(32 * a.size() - 1, place);
  return emit.select(emit.is_negative(place), place, amount);
}

Value extract_field(Emitter& emit, const Value& a, const Value& position, const Value& length,
                    bool is_signed) {
  if (a.size() == 1 && emit.has_fermi_integers()) {
    return emit.compute({Opcode::kBfe, spec::BfeModifiers{is_signed}},
                        {a, field_control(emit, position, length)});
  }
  const Value lowered = emit.shift_right(a, low_byte(emit, position), is_signed);
  if (!is_signed)
    return emit.bit_and(lowered, field_mask(emit, 0, low_byte(emit, length), a.size()));
  const Value excess = emit.maximum(emit.subtract(32 * a.size(), low_byte(emit, length)), 0, true);
  return emit.shift_right(emit.shift_left(lowered, excess), excess, true);
}

Value field_mask(Emitter& emit, const Value& position, const Value& length, unsigned words) {
  const Value ones = Value::constant(~std::uint64_t{0}, words);
  return emit.shift_left(emit.bit_not(emit.shift_left(ones, length)), position);
}

Value insert_field(Emitter& emit, const Value& field, const Value& into, const Value& position,
                   const Value& length) {
  if (into.size() == 1 && emit.has_fermi_integers()) {
    return emit.compute(Opcode::kBfi, {field, field_control(emit, position, length), into});
  }
  const Value start = low_byte(emit, position);
  const Value mask = field_mask(emit, start, low_byte(emit, length), into.size());
  const Value kept = emit.logic({.logic = spec::Logic::kAnd, .not_b = true}, into, mask);
  return emit.bit_or(kept, emit.bit_and(emit.shift_left(field, start), mask));
}

Value permute_bytes(Emitter& emit, const Value& low, const Value& high, const Value& selector) {
  if (emit.has_fermi_integers()) return emit.compute(Opcode::kPrmt, {low, selector, high});
  Value result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    const Value nibble = emit.shift_right(selector, 4 * i);
    const auto has = [&](unsigned bit) {
      return emit.compare(emit.bit_and(nibble, bit), IntCompare::kNe, 0);
    };
    const Value above = emit.shift_left(emit.bit_and(emit.bit_not(nibble), 3), 3);
    const Value raised = emit.shift_left(emit.select(has(4), high, low), above);
    const Value byte = emit.shift_right(raised, emit.select(has(8), 31, 24), true);
    result = emit.bit_or(result, emit.shift_left(low_byte(emit, byte), 8 * i));
  }
  return result;
}

Value clamp(Emitter& emit, Value value, Type from, Type to) {
  const unsigned from_bits = from.bits - from.is_signed(), to_bits = to.bits - to.is_signed();
  const std::uint64_t highest = ~std::uint64_t{0} >> (64 - to_bits);
  if (to_bits < from_bits) {
    value = emit.minimum(value, Value::constant(highest, value.size()), from.is_signed());
  }
  if (from.is_signed() && (!to.is_signed() || to_bits < from_bits)) {
    value = emit.maximum(value, Value::constant(to.is_signed() ? ~highest : 0, value.size()), true);
  }
  return value;
}

Value pack(Emitter& emit, std::span<const Value> elements, unsigned bits) {
  Value packed;
  for (unsigned i = 0; i < elements.size(); ++i) {
    if (const unsigned position = i * bits % 32; position != 0) {
      packed = packed.with_top(insert_field(emit, elements[i], packed.top(), position, bits));
    } else {
      for (const ir::Operand word : elements[i].words()) packed.append(word);
    }
  }
  return packed;
}

Value unpack(Emitter& emit, const Value& packed, unsigned index, unsigned bits) {
  const unsigned first = index * bits / 32;
  if (bits < 32) return emit.shift_right(packed[first], index * bits % 32);
  Value element;
  while (element.size() < bits / 32) element.append(packed[first + element.size()]);
  return element;
}

}  // namespace heddle::compiler::ptx
