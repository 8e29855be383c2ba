// Logic, shifts and bit fields.
#include "firmware/compiler/ptx/bit_fields.h"
#include "firmware/compiler/ptx/lowering.h"

namespace heddle::compiler::ptx {
namespace {

using spec::IntCompare;
using spec::Logic;

template <Logic kLogic>
void lower_logic(Lowering& in) {
  const Type type = in.peek_type().is_predicate() ? in.take_type() : in.take_integer_type();
  const Value a = in.read(1, type), b = in.read(2, type);
  in.write(type, type.is_predicate() ? in.emit.combine(kLogic, a[0], b[0])
                                     : in.emit.logic({kLogic}, a, b));
}

void lower_not(Lowering& in) {
  if (in.take("pred")) return in.write(kPred, !in.read_predicate(1));
  const Type type = in.take_integer_type();
  in.write(type, in.emit.bit_not(in.read(1, type)));
}

void lower_logical_not(Lowering& in) {
  const Type type = in.take_integer_type();
  const Predicate is_zero = in.emit.compare(in.read_extended(1, type), IntCompare::kEq, 0);
  in.write(type, in.emit.select(is_zero, 1, 0));
}

/// Any function of two words, in at most one instruction. Bit 2x + y of `table` is its value.
Value apply_table(Emitter& emit, unsigned table, const Value& x, const Value& y) {
  switch (table) {
    case 0b0000:
      return 0;
    case 0b1111:
      return ~0U;
    case 0b1100:
      return x;
    case 0b1010:
      return y;
    case 0b0011:
      return emit.bit_not(x);
    case 0b0101:
      return emit.bit_not(y);
    case 0b0110:
      return emit.bit_xor(x, y);
    case 0b1001:
      return emit.logic({Logic::kXor, true}, x, y);
    default:
      break;
  }
  // One row differs from the rest: an AND is true only there, an OR false only there.
  const bool is_and = std::has_single_bit(table);
  const unsigned row = std::countr_zero(is_and ? table : ~table);
  return emit.logic(
      {is_and ? Logic::kAnd : Logic::kOr, (row >= 2) != is_and, (row % 2 == 1) != is_and}, x, y);
}

/// Any function of three words. Bit 4a + 2b + c of `table` is its value.
Value apply_table(Emitter& emit, unsigned table, std::array<Value, 3> inputs) {
  for (unsigned turn = 0; turn < 3; ++turn) {
    const unsigned without_a = table & 15, with_a = table >> 4;
    // Two instructions do if each half is constant, or one function of b and c, or its opposite.
    const unsigned inner = without_a % 15 != 0 ? without_a : with_a;
    for (unsigned outer = 0; outer < 16; ++outer) {
      const auto half = [&](unsigned rows) {
        return (rows & 2 ? inner : 0) | (rows & 1 ? ~inner & 15 : 0);
      };
      if (half(outer) == without_a && half(outer >> 2) == with_a) {
        return apply_table(emit, outer, inputs[0], apply_table(emit, inner, inputs[1], inputs[2]));
      }
    }
    unsigned turned = 0;
    for (unsigned row = 0; row < 8; ++row) turned |= (table >> row & 1) << (row % 4 * 2 + row / 4);
    table = turned;
    inputs = {inputs[1], inputs[2], inputs[0]};
  }
  const Value without_a = apply_table(emit, table & 15, inputs[1], inputs[2]);
  const Value change = apply_table(emit, (table ^ table >> 4) & 15, inputs[1], inputs[2]);
  return emit.bit_xor(without_a, emit.bit_and(inputs[0], change));
}

void lower_three_input_logic(Lowering& in) {
  in.take_type({kB32});
  const auto table = in.read(4, kB32).immediate();
  if (!table || *table > 0xff) in.refuse("its truth table must be a constant from 0 to 255");
  const Value result =
      apply_table(in.emit, *table, {in.read(1, kB32), in.read(2, kB32), in.read(3, kB32)});
  const auto logic = in.take_any<Logic>({"and", "or"});
  if (!logic) return in.write(kB32, result);
  const Predicate is_set = in.emit.compare(result, IntCompare::kNe, 0);
  in.write(in.write_paired_predicate(in.emit.combine(*logic, is_set, in.read_predicate(5))), kB32,
           result);
}

void lower_shift(Lowering& in) {
  const Type type = in.take_integer_type();
  const Value count = in.read(2, kU32);
  in.write(type, in.opcode() == "shl"
                     ? in.emit.shift_left(in.read(1, type), count)
                     : in.emit.shift_right(in.read_extended(1, type), count, type.is_signed()));
}

bool take_wrap(Lowering& in) { return in.take_one({"clamp", "wrap"}); }

Value read_count(Lowering& in, std::size_t index, bool wraps) {
  const Value count = in.read(index, kU32);
  return wraps ? in.emit.bit_and(count, 31) : in.emit.minimum(count, 32, false);
}

void lower_funnel_shift(Lowering& in) {
  Emitter& emit = in.emit;
  const bool goes_right = in.take_one({"l", "r"});
  in.take_type({kB32});
  const Value count = read_count(in, 3, take_wrap(in)), rest = emit.subtract(32, count);
  const Value from_low = emit.shift_right(in.read(1, kB32), goes_right ? count : rest);
  in.write(kB32,
           emit.bit_or(from_low, emit.shift_left(in.read(2, kB32), goes_right ? rest : count)));
}

void lower_mask(Lowering& in) {
  const bool wraps = take_wrap(in);
  const Value position = read_count(in, 1, wraps), length = read_count(in, 2, wraps);
  in.write(in.take_type({kB32}), field_mask(in.emit, position, length));
}

void lower_extend(Lowering& in) {
  const Type type = in.take_type({kU32, kS32});
  const Value length = read_count(in, 2, take_wrap(in));
  in.write(type, extract_field(in.emit, in.read(1, type), 0, length, type.is_signed()));
}

void lower_population_count(Lowering& in) {
  in.write(kU32, population_count(in.emit, in.read(1, in.take_integer_type(32))));
}

void lower_leading_zeros(Lowering& in) {
  const Type type = in.take_integer_type(32);
  in.write(kU32, in.emit.subtract(type.bits - 1, find_leading_bit(in.emit, in.read(1, type))));
}

void lower_find(Lowering& in) {
  const Type type = in.take_integer_type(32);
  const spec::FloModifiers how{type.is_signed(), in.take("shiftamt")};
  in.write(kU32, find_leading_bit(in.emit, in.read(1, type), how));
}

/// The place of the n-th one from `base`: upward, or for a negative n downward.
void lower_find_nth(Lowering& in) {
  Emitter& emit = in.emit;
  in.take_type({kB32});
  const Value mask = in.read(1, kB32), base = in.read(2, kU32), n = in.read(3, kS32);
  const Predicate goes_down = emit.is_negative(n);
  const auto mirror = [&](const Value& place) {
    return emit.select(goes_down, emit.subtract(31, place), place);
  };
  const Value start = mirror(base);
  const Value reach =
      emit.shift_left(emit.select(emit.compare(n, IntCompare::kEq, 0), 1, ~0U), start);
  const Value ones = emit.bit_and(emit.select(goes_down, reverse_bits(emit, mask), mask), reach);
  const Value left = emit.minimum(emit.absolute(n), 33, false);
  emit.repeat_while([&] {
    const Predicate skips = emit.compare(left, IntCompare::kGt, 1, true);
    emit.assign(ones, emit.select(skips, emit.bit_and(ones, emit.subtract(ones, 1)), ones));
    emit.assign(left, emit.subtract(left, 1));
    return skips;
  });
  const Value place = mirror(find_leading_bit(emit, emit.bit_and(ones, emit.negate(ones))));
  in.write(kB32, emit.select(emit.compare(ones, IntCompare::kEq, 0), ~0U, place));
}

void lower_reverse(Lowering& in) {
  const Type type = in.take_integer_type(32);
  in.write(type, reverse_bits(in.emit, in.read(1, type)));
}

void lower_extract(Lowering& in) {
  const Type type = in.take_integer_type(32);
  const Value a = in.read(1, type), position = in.read(2, kU32), length = in.read(3, kU32);
  in.write(type, extract_field(in.emit, a, position, length, type.is_signed()));
}

void lower_insert(Lowering& in) {
  const Type type = in.take_integer_type(32);
  const Value field = in.read(1, type), into = in.read(2, type);
  const Value position = in.read(3, kU32), length = in.read(4, kU32);
  in.write(type, insert_field(in.emit, field, into, position, length));
}

void lower_permute(Lowering& in) {
  // Each mode is four selectors of the default mode, the first lowest.
  static constexpr std::uint64_t kModes[] = {0x6543'5432'4321'3210, 0x0123'7012'6701'5670,
                                             0x3333'2222'1111'0000, 0x3333'3222'3211'3210,
                                             0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  Emitter& emit = in.emit;
  in.take_type({kB32});
  const Value a = in.read(1, kB32), b = in.read(2, kB32);
  Value selector = in.read(3, kB32);
  if (const auto mode = in.take_any({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"})) {
    const Value position = emit.shift_left(emit.bit_and(selector, 3), 4);
    selector = emit.shift_right(Value::constant(kModes[*mode], 2), position)[0];
  }
  in.write(kB32, permute_bytes(emit, a, b, selector));
}

constexpr Rule kRules[] = {
    {"and", lower_logic<Logic::kAnd>},
    {"or", lower_logic<Logic::kOr>},
    {"xor", lower_logic<Logic::kXor>},
    {"not", lower_not},
    {"cnot", lower_logical_not},
    {"lop3", lower_three_input_logic},
    {"shl", lower_shift},
    {"shr", lower_shift},
    {"shf", lower_funnel_shift},
    {"bmsk", lower_mask},
    {"szext", lower_extend},
    {"popc", lower_population_count},
    {"clz", lower_leading_zeros},
    {"bfind", lower_find},
    {"fns", lower_find_nth},
    {"brev", lower_reverse},
    {"bfe", lower_extract},
    {"bfi", lower_insert},
    {"prmt", lower_permute},
};

}  // namespace

Rules bit_rules() { return kRules; }

}  // namespace heddle::compiler::ptx
