// Integer arithmetic.
#include "firmware/compiler/ptx/bit_fields.h"
#include "firmware/compiler/ptx/integer_division.h"
#include "firmware/compiler/ptx/lowering.h"

namespace heddle::compiler::ptx {
namespace {

enum class Half : std::uint8_t { kLow, kHigh, kWide };

/// The sum that ends `add`, `sub` and `mad`, with PTX's carry flag and saturation.
Value sum(Lowering& in, Type type, const Value& a, const Value& b, bool subtracts = false) {
  const bool takes_carry = in.opcode().ends_with('c');
  if (type == kS32 && !takes_carry && in.take("sat")) {
    const spec::IaddModifiers how{subtracts ? spec::Negate::kNegB : spec::Negate::kNone, false,
                                  true};
    return in.emit.compute({Opcode::kIadd, how}, {a, b});
  }
  const auto [result, carry] = in.emit.add_with_carry(
      a, b, subtracts, takes_carry ? std::optional(in.context.carry) : std::nullopt);
  if (type.bits >= 32 && in.take("cc")) in.emit.assign(in.context.carry, carry);
  return result;
}

/// Lowers an instruction on `.u16x2` or `.s16x2`, if it is one, and says whether it was.
template <class Compute>
bool lower_pairs(Lowering& in, Compute compute) {
  const auto is_signed = in.take_any<bool>({"u16x2", "s16x2"});
  if (!is_signed) return false;
  const Type type{*is_signed ? Type::kSigned : Type::kUnsigned, 16};
  std::vector<Value> halves;
  for (unsigned i = 0; i < 2; ++i) {
    const Value a = extract_field(in.emit, in.read(1, kB32), 16 * i, 16, *is_signed);
    halves.push_back(
        compute(type, a, extract_field(in.emit, in.read(2, kB32), 16 * i, 16, *is_signed)));
  }
  in.write(kB32, pack(in.emit, halves, 16));
  return true;
}

void lower_add(Lowering& in) {
  const auto add = [&](Type /*of each*/, const Value& a, const Value& b) {
    return in.emit.add(a, b);
  };
  if (in.opcode() == "add" && lower_pairs(in, add)) return;
  const Type type = in.take_integer_type(in.opcode().ends_with('c') ? 32 : 16);
  const Value a = in.read(1, type), b = in.read(2, type);
  in.write(type, sum(in, type, a, b, in.opcode().starts_with("sub")));
}

/// a × b + c for operands of at most 24 bits, which 1.x chips do in one instruction.
Value multiply_narrow(Emitter& emit, const Value& a, const Value& b, const Value& c,
                      bool is_signed) {
  if (emit.has_fermi_integers()) return emit.multiply_add(a, b, c);
  return emit.compute({Opcode::kImad24, spec::Imad24Modifiers{false, is_signed}}, {a, b, c});
}

Value product(Lowering& in, Type type, Half half, const Value& addend = 0) {
  Emitter& emit = in.emit;
  if (type.bits == 16) {
    const Value a = half == Half::kLow ? in.read(1, type) : in.read_extended(1, type);
    const Value b = half == Half::kLow ? in.read(2, type) : in.read_extended(2, type);
    const Value whole = multiply_narrow(emit, a, b, addend, type.is_signed());
    return half == Half::kHigh ? emit.shift_right(whole, 16) : whole;
  }
  const Value a = in.read(1, type), b = in.read(2, type);
  if (half == Half::kLow) return emit.multiply_add(a, b, addend);
  if (half == Half::kHigh) return emit.multiply_high(a, b, type.is_signed());
  return emit.multiply_wide(a, b, type.is_signed());
}

void lower_multiply(Lowering& in) {
  const auto half = in.take_one<Half>({"lo", "hi", "wide"});
  const Type type = in.take_integer_type(16, half == Half::kWide ? 32 : 64);
  const Type result = half == Half::kWide ? type.doubled() : type;
  if (in.opcode() == "mul") return in.write(result, product(in, type, half));
  const Value addend = in.read(3, result);
  if (in.opcode() == "mad" && half == Half::kLow && !in.has("cc")) {
    return in.write(result, product(in, type, half, addend));
  }
  in.write(result, sum(in, result, product(in, type, half), addend));
}

void lower_multiply_24(Lowering& in) {
  Emitter& emit = in.emit;
  const bool is_high = in.take_one({"lo", "hi"});
  const Type type = in.take_type({kU32, kS32});
  Value a = in.read(1, type), b = in.read(2, type);
  const Value c = in.opcode() == "mad24" ? in.read(3, type) : 0;
  if (!emit.has_fermi_integers()) {
    const spec::Imad24Modifiers how{is_high, type.is_signed(),
                                    is_high && type == kS32 && in.take("sat")};
    return in.write(type, emit.compute({Opcode::kImad24, how}, {a, b, c}));
  }
  if (!is_high) {
    for (Value* factor : {&a, &b}) *factor = extract_field(emit, *factor, 0, 24, type.is_signed());
    return in.write(type, emit.multiply_add(a, b, c));
  }
  for (Value* factor : {&a, &b}) *factor = emit.shift_left(*factor, 8);
  in.write(type, sum(in, type, emit.multiply_high(a, b, type.is_signed()), c));
}

void lower_absolute_difference(Lowering& in) {
  Emitter& emit = in.emit;
  const Type type = in.take_integer_type();
  const Value a = in.read_extended(1, type), b = in.read_extended(2, type), c = in.read(3, type);
  if (type.bits < 64) {
    return in.write(
        type, emit.compute({Opcode::kIsad, spec::IsadModifiers{type.is_signed()}}, {a, b, c}));
  }
  const Value lesser = emit.minimum(a, b, type.is_signed());
  in.write(type, emit.add(emit.subtract(emit.maximum(a, b, type.is_signed()), lesser), c));
}

void lower_divide(Lowering& in) {
  const Type type = in.take_integer_type();
  const Value a = in.read_extended(1, type), b = in.read_extended(2, type);
  const auto divide = [&](Emitter& emit, const Value& x, const Value& y) {
    const auto [quotient, remainder] = divide_integers(emit, x, y, type.is_signed());
    return in.opcode() == "div" ? quotient : remainder;
  };
  // A known divisor makes the sequence short.
  in.write(type, b.immediate() ? divide(in.emit, a, b)
                               : in.context.routines.compute(in.emit, a, b, divide));
}

void lower_extremum(Lowering& in) {
  const bool rectifies = in.take("relu");
  const auto pick = [&](Type type, const Value& a, const Value& b) {
    const Value picked = in.opcode() == "max" ? in.emit.maximum(a, b, type.is_signed())
                                              : in.emit.minimum(a, b, type.is_signed());
    return rectifies ? in.emit.maximum(picked, 0, type.is_signed()) : picked;
  };
  if (lower_pairs(in, pick)) return;
  const Type type = in.take_integer_type();
  const Value a = in.read_extended(1, type), b = in.read_extended(2, type);
  in.write(type, pick(type, a, b));
}

void lower_sign(Lowering& in) {
  const Type type = in.take_type({{Type::kSigned, 16}, kS32, kS64});
  in.write(type, in.opcode() == "abs" ? in.emit.absolute(in.read_extended(1, type))
                                      : in.emit.negate(in.read(1, type)));
}

void lower_dot_product(Lowering& in) {
  const unsigned terms = in.opcode() == "dp4a" ? 4 : 2, a_bits = 32 / terms;
  const unsigned first_byte = terms == 2 ? 2 * in.take_one({"lo", "hi"}) : 0;
  const Type a_type = in.take_type({kU32, kS32}), b_type = in.take_type({kU32, kS32});
  const Value a = in.read(1, kB32), b = in.read(2, kB32);
  Value total = in.read(3, kB32);
  for (unsigned i = 0; i < terms; ++i) {
    const Value x = extract_field(in.emit, a, i * a_bits, a_bits, a_type.is_signed());
    const Value y = extract_field(in.emit, b, (first_byte + i) * 8, 8, b_type.is_signed());
    total = multiply_narrow(in.emit, x, y, total, true);
  }
  in.write(kB32, total);
}

constexpr Rule kRules[] = {
    {"add", lower_add},          {"addc", lower_add},          {"sub", lower_add},
    {"subc", lower_add},         {"mul", lower_multiply},      {"mad", lower_multiply},
    {"madc", lower_multiply},    {"mul24", lower_multiply_24}, {"mad24", lower_multiply_24},
    {"div", lower_divide},       {"rem", lower_divide},        {"min", lower_extremum},
    {"max", lower_extremum},     {"abs", lower_sign},          {"neg", lower_sign},
    {"dp4a", lower_dot_product}, {"dp2a", lower_dot_product},  {"sad", lower_absolute_difference},
};

}  // namespace

Rules integer_rules() { return kRules; }

}  // namespace heddle::compiler::ptx
