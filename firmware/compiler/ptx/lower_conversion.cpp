// mov and cvt.
#include "firmware/compiler/ptx/bit_fields.h"
#include "firmware/compiler/ptx/half.h"
#include "firmware/compiler/ptx/lowering.h"

namespace heddle::compiler::ptx {
namespace {

using spec::FloatType;
using spec::Rounding;

/// How many elements `operand` has if it is a vector, listed or in a vector register; else 0.
unsigned vector_size(const Lowering& in, const Operand& operand) {
  if (operand.kind == Operand::kVector) return operand.elements.size();
  const Symbol* symbol = in.find_symbol(operand);
  const bool is_vector =
      symbol != nullptr && symbol->space == Space::kReg && symbol->vector_size > 1;
  return is_vector && operand.selector.empty() ? symbol->vector_size : 0;
}

void lower_move(Lowering& in) {
  const Type type = in.take_type();
  const Operand &destination = in.operand(0), &source = in.operand(1);
  if (const auto size = in.take_any({"v2", "v4"})) {
    if (type.is_predicate()) in.refuse("this type is not supported");
    std::vector<Value> values = in.read_vector(source, type, 2 << *size);
    for (Value& value : values) value = in.emit.copy(value);  // The vectors may overlap.
    return in.write_vector(destination, type, values);
  }
  const unsigned packed = vector_size(in, source), count = packed + vector_size(in, destination);
  if (count == 0) return in.write(type, in.read(source, type));
  const Type element{Type::kBits, type.bits / count};
  if (!std::has_single_bit(count) || element.bits < 8)
    in.refuse("the vector does not fill this type");
  if (packed != 0)
    return in.write(type, pack(in.emit, in.read_vector(source, element, count), element.bits));
  const Value whole = in.read(source, type);
  std::vector<Value> parts;
  for (unsigned i = 0; i < count; ++i) parts.push_back(unpack(in.emit, whole, i, element.bits));
  in.write_vector(destination, element, parts);
}

Value integer_to_integer(Lowering& in, Type to, Type from, const Value& source) {
  if (in.take("sat")) {
    const Value clamped = clamp(in.emit, in.emit.extend(source, from), from, to);
    return in.emit.extend(clamped, {from.kind, 32 * from.words()}, to.words());
  }
  return to.bits <= from.bits ? source : in.emit.extend(source, from, to.words());
}

Value float_to_integer(Lowering& in, Type to, Type from, const Value& source) {
  const auto rounding = in.take_one<Rounding>({"rni", "rzi", "rmi", "rpi"});
  const bool ftz = from == kF32 && in.take_ftz();
  in.take("sat");  // The result is clamped anyway.
  const Native convert =
      from == kF64
          ? Native(Opcode::kD2i, spec::D2iModifiers{native_integer<spec::LongType>(to), rounding})
      : to.bits == 64 ? Native(Opcode::kF2l, spec::F2lModifiers{to.is_signed(), rounding, ftz})
                      : Native(Opcode::kF2i, spec::F2iModifiers{native_integer<spec::IntType>(to),
                                                                rounding, ftz});
  return in.emit.compute(convert,
                         {.b = from.is_half() ? widen_half(in.emit, from, source) : source});
}

Value integer_to_float(Lowering& in, Type to, Type from, const Value& source) {
  const auto rounding = in.take_one<Rounding>({"rn", "rz", "rm", "rp"});
  if (to == kF32) in.take("ftz");  // No integer is a denormal.
  const auto convert = [&](Rounding how) {
    const Native native =
        to == kF64
            ? Native(Opcode::kI2d, spec::I2dModifiers{native_integer<spec::LongType>(from), how})
        : from.bits == 64
            ? Native(Opcode::kL2f, spec::L2fModifiers{from.is_signed(), how})
            : Native(Opcode::kI2f, spec::I2fModifiers{native_integer<spec::IntType>(from), how});
    return in.emit.compute(native, {.b = source});
  };
  if (to == kBf16)
    return narrow_to_half(in.emit, to, FloatEmitter(in.emit, kF32).round_to_odd(convert),
                          {rounding});
  const Value result = convert(rounding);
  const bool sat = in.take("sat");
  // An integer that FP32 has to round is past FP16's range, so rounding twice does no harm.
  if (to == kF16) return narrow_to_half(in.emit, to, result, {.rounding = rounding, .sat = sat});
  return sat ? FloatEmitter(in.emit, to).saturate(result) : result;
}

FloatType native_float(Type type) { return type == kF16 ? FloatType::kF16 : FloatType::kF32; }

/// One side is bfloat16, and FP32 lies between.
Value convert_bfloat(Lowering& in, Type to, Type from, const Value& source) {
  Emitter& emit = in.emit;
  FloatEmitter math(emit, kF32);
  const auto integral =
      to == from ? in.take_any<Rounding>({"rni", "rzi", "rmi", "rpi"}) : std::nullopt;
  const Rounding rounding = in.take_rounding().value_or(Rounding::kRn);
  Value single = from.is_half() ? widen_half(emit, from, source) : source;
  if (from == kF64) {
    single = math.round_to_odd([&](Rounding toward) {
      return emit.compute({Opcode::kD2f, spec::D2fModifiers{FloatType::kF32, toward}},
                          {.b = source});
    });
  }
  if ((to == kF32 || from == kF32) && in.take("ftz")) single = math.flush_denormal(single);
  if (integral) {
    const spec::F2fModifiers how{FloatType::kF32, FloatType::kF32, *integral, true};
    single = emit.compute({Opcode::kF2f, how}, {.b = single});
  }
  if (to == kF64) return emit.compute(Opcode::kF2d, {.b = single});
  if (to == kF32) return single;
  const Value half = narrow_to_half(emit, to, single, {rounding});
  if (from != kF64) return half;
  // An FP64's NaN keeps its sign and the top of its payload.
  const Value quiet = emit.bit_or(emit.shift_left(source.top(), 3), 0x400000);
  return emit.select(math.is_nan(single), emit.shift_right(math.copy_sign(quiet, source.top()), 16),
                     half);
}

Value float_to_float(Lowering& in, Type to, Type from, const Value& source) {
  if (to == kBf16 || from == kBf16) return convert_bfloat(in, to, from, source);
  Emitter& emit = in.emit;
  Value value = source;
  const auto integral =
      to == from ? in.take_any<Rounding>({"rni", "rzi", "rmi", "rpi"}) : std::nullopt;
  const Rounding rounding = integral ? *integral : in.take_rounding().value_or(Rounding::kRn);
  const bool ftz = (to == kF32 || from == kF32) && in.take_ftz(), sat = in.take("sat");
  const auto convert_narrow = [&](Type held, Rounding how) {
    const spec::F2fModifiers modifiers{
        native_float(to), native_float(held), how, integral.has_value(), ftz, sat};
    return emit.compute({Opcode::kF2f, modifiers}, {.b = value});
  };
  if (to == from && !integral && !ftz && !sat) return value;
  if (to != kF64 && from != kF64) return convert_narrow(from, rounding);
  if (to != kF64) {
    value = emit.compute({Opcode::kD2f, spec::D2fModifiers{native_float(to), rounding, ftz}},
                         {.b = value});
    return sat ? convert_narrow(to, Rounding::kRn) : value;
  }
  if (from == kF16) value = widen_half(emit, from, value);
  if (from != kF64) value = emit.compute({Opcode::kF2d, spec::F2dModifiers{ftz}}, {.b = value});
  if (integral) value = emit.compute({Opcode::kD2d, spec::D2dModifiers{rounding}}, {.b = value});
  return sat ? FloatEmitter(emit, kF64).saturate(value) : value;
}

void lower_convert(Lowering& in) {
  if (lower_packing(in)) return;
  const auto take_type = [&] {
    return in.peek_type().is_float() ? in.take_type() : in.take_integer_type(8);
  };
  const Type to = take_type(), from = take_type();
  in.allow_wide_registers();
  const auto convert = from.is_float() ? (to.is_float() ? float_to_float : float_to_integer)
                                       : (to.is_float() ? integer_to_float : integer_to_integer);
  in.write(to, convert(in, to, from, in.read(1, from)).resized(to.words()));
}

constexpr Rule kRules[] = {{"mov", lower_move}, {"cvt", lower_convert}};

}  // namespace

Rules conversion_rules() { return kRules; }

}  // namespace heddle::compiler::ptx
