// The conversions that feed machine learning: to pairs, TF32 and FP8, and with clamps.
#include <algorithm>

#include "firmware/compiler/ptx/half.h"
#include "firmware/compiler/ptx/lowering.h"

namespace heddle::compiler::ptx {
namespace {

using spec::IntCompare;
using spec::Rounding;

constexpr unsigned kSingleFractionBits = 23, kSingleBias = 127;

/// Clamps two integers and packs them, the second lowest, under what is left of operand 3.
void lower_convert_and_pack(Lowering& in) {
  in.take_one({"sat"});
  const unsigned choice = in.take_one({"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"});
  const Type to{choice % 2 == 0 ? Type::kUnsigned : Type::kSigned, 2U << choice / 2};
  in.take_type({kS32});
  Value result =
      to.bits == 16 ? 0 : in.emit.shift_left(in.read(3, in.take_type({kB32})), 2 * to.bits);
  for (unsigned i = 0; i < 2; ++i) {
    result = insert_field(in.emit, clamp(in.emit, in.read(2 - i, kS32), kS32, to), result,
                          i * to.bits, to.bits);
  }
  in.write(kB32, result);
}

/// `.relu` and `.satfinite`, which apply to the FP32 before it is rounded.
struct Clamps {
  explicit Clamps(Lowering& in) : rectifies(in.take("relu")), is_finite(in.take("satfinite")) {}

  Value apply(Emitter& emit, Value single, double most) const {
    FloatEmitter math(emit, kF32);
    if (rectifies) single = math.rectify(single);
    return is_finite ? math.limit(single, most) : single;
  }

  bool rectifies, is_finite;
};

/// The first source becomes the upper half.
void lower_to_halves(Lowering& in) {
  const Type to = in.take_type({kF16, kF16x2, kBf16, kBf16x2});
  in.take_type({kF32});
  const Clamps clamps(in);
  const double most = to.element() == kF16 ? 0x1.ffcp15 : 0x1.fep127;
  in.allow_wide_registers();
  in.write(to, for_each_half(in.emit, to, {in.take_one<Rounding>({"rn", "rz"})}, [&](unsigned i) {
             return clamps.apply(in.emit, in.read(to.bits / 16 - i, kF32), most);
           }));
}

void lower_to_tf32(Lowering& in) {
  constexpr unsigned kDroppedBits = 13;
  constexpr std::uint32_t kUnit = 1U << kDroppedBits;
  Emitter& emit = in.emit;
  FloatEmitter math(emit, kF32);
  const Value source = in.read(1, in.take_type({kF32}));
  if (!in.take("rna")) {
    const Value single = Clamps(in).apply(emit, source, 0x1.ffcp127);
    const Value rounded =
        round_off_bits(emit, single, kDroppedBits, in.take_one<Rounding>({"rn", "rz"}));
    return in.write(kB32, emit.select(math.is_nan(single), FloatEmitter::kNan & -kUnit, rounded));
  }
  // Ties go away from zero. As on NVIDIA's chips, a NaN is only cut short and stepped back.
  const auto is_finite = [&](const Value& a) {
    return math.compare(math.absolute(a), spec::FloatCompare::kLt, math.infinity());
  };
  const Value rounded =
      emit.bit_and(emit.add(source, emit.select(is_finite(source), kUnit / 2, 0)), -kUnit);
  in.write(kB32, in.take("satfinite")
                     ? emit.subtract(rounded, emit.select(is_finite(rounded), 0, kUnit))
                     : rounded);
}

struct Fp8 {
  std::string_view pair_name;
  unsigned fraction_bits, bias;
  double most;
  bool has_infinity;
};
constexpr Fp8 kFp8Formats[] = {{"e4m3x2", 3, 7, 448, false}, {"e5m2x2", 2, 15, 57344, true}};
constexpr std::uint32_t kFp8Nan = 0x7f, kFp8Sign = 0x80;

/// `single` is NaN, or within the format's range.
Value narrow_to_fp8(Emitter& emit, const Fp8& format, const Value& single) {
  FloatEmitter math(emit, kF32);
  const unsigned dropped_bits = kSingleFractionBits - format.fraction_bits;
  const Value magnitude = math.absolute(single);
  const Value rounded = round_off_bits(emit, magnitude, dropped_bits, Rounding::kRn);
  const Value normal = emit.subtract(emit.shift_right(rounded, dropped_bits),
                                     (kSingleBias - format.bias) << format.fraction_bits);
  const Value steps =
      math.multiply(magnitude, math.power_of_two(format.bias - 1 + format.fraction_bits));
  const Value denormal =
      emit.compute({Opcode::kF2i, spec::F2iModifiers{spec::IntType::kU32}}, {.b = steps});
  const Predicate is_denormal =
      math.compare(magnitude, spec::FloatCompare::kLt, math.power_of_two(1 - format.bias));
  const Value sign = emit.bit_and(emit.shift_right(single, 24), kFp8Sign);
  const Value number = emit.bit_or(emit.select(is_denormal, denormal, normal), sign);
  return emit.select(math.is_nan(single), kFp8Nan, number);
}

/// Reads it as an FP16 with the same fraction, and then corrects the bias.
Value widen_fp8(Emitter& emit, const Fp8& format, const Value& byte) {
  constexpr unsigned kHalfFractionBits = 10, kHalfBias = 15;
  FloatEmitter math(emit, kF32);
  const Value magnitude = emit.bit_and(byte, kFp8Sign - 1);
  const Value half = emit.shift_left(magnitude, kHalfFractionBits - format.fraction_bits);
  const Value scaled =
      math.multiply(widen_half(emit, kF16, half), math.power_of_two(kHalfBias - format.bias));
  const Value number = math.copy_sign(scaled, emit.shift_left(byte, 24));
  if (format.has_infinity) return number;
  return emit.select(emit.compare(magnitude, IntCompare::kEq, kFp8Nan), FloatEmitter::kNan, number);
}

void lower_fp8(Lowering& in, const Fp8& format) {
  Emitter& emit = in.emit;
  const auto& written = in.statement().modifiers;
  const bool widens =
      std::ranges::find(written, "f16x2") < std::ranges::find(written, format.pair_name);
  const Type other = in.take_type({kF16x2, kF32});
  in.take_one({"rn"});
  in.allow_wide_registers();
  const Clamps clamps(in);
  if (clamps.is_finite == widens) in.refuse("a conversion to FP8, and no other, needs .satfinite");
  if (widens) {
    const Value bytes = in.read(1, kB16);
    return in.write(other, for_each_half(emit, other, {}, [&](unsigned i) {
                      return clamps.apply(emit, widen_fp8(emit, format, unpack(emit, bytes, i, 8)),
                                          format.most);
                    }));
  }
  std::vector<Value> bytes;
  for (unsigned i = 0; i < 2; ++i) {
    const Value single =
        other == kF32 ? in.read(2 - i, kF32) : widen_half(emit, other, in.read(1, other), i);
    bytes.push_back(narrow_to_fp8(emit, format, clamps.apply(emit, single, format.most)));
  }
  in.write(kB16, pack(emit, bytes, 8));
}

}  // namespace

bool lower_packing(Lowering& statement) {
  const auto* format = std::ranges::find_if(
      kFp8Formats, [&](const Fp8& each) { return statement.take(each.pair_name); });
  if (format != std::end(kFp8Formats)) {
    lower_fp8(statement, *format);
  } else if (statement.take("pack")) {
    lower_convert_and_pack(statement);
  } else if (statement.take("tf32")) {
    lower_to_tf32(statement);
  } else if (statement.peek_type().is_pair() || statement.has("relu") ||
             statement.has("satfinite")) {
    lower_to_halves(statement);
  } else {
    return false;
  }
  return true;
}

}  // namespace heddle::compiler::ptx
