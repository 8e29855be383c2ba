// Comparison and selection.
#include "firmware/compiler/ptx/bit_fields.h"
#include "firmware/compiler/ptx/half.h"
#include "firmware/compiler/ptx/lowering.h"

namespace heddle::compiler::ptx {
namespace {

using spec::FloatCompare;
using spec::IntCompare;

Type take_number_type(Lowering& in) {
  const Type type = in.take_type();
  if (type.bits < 16 || type.bits > 64) in.refuse("this type is not supported");
  return type;
}

/// Compares operands 1 and 2: one result, or one for each half of a pair.
std::vector<Predicate> compare(Lowering& in, Type type) {
  Emitter& emit = in.emit;
  if (type.is_integer()) {
    const auto unsigned_relation = in.take_any<IntCompare>({"", "lo", "", "ls", "hi", "", "hs"});
    const auto relation = unsigned_relation ? *unsigned_relation : take_integer_relation(in);
    const Value a = in.read_extended(1, type), b = in.read_extended(2, type);
    return {emit.compare(a, relation, b, type.is_signed() && !unsigned_relation)};
  }
  const auto relation =
      in.take_one<FloatCompare>({"", "lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ",
                                 "leu", "gtu", "neu", "geu"});
  const Value a = in.read(1, type), b = in.read(2, type);
  if (type == kF32 || type == kF64) {
    return {FloatEmitter(emit, type).compare(a, relation, b, type == kF32 && in.take_ftz())};
  }
  const bool ftz = type.element() == kF16 && in.take("ftz");
  std::vector<Predicate> results;
  for (unsigned half = 0; half < type.bits / 16; ++half) {
    const Value x = widen_half(emit, type, a, half, ftz);
    const Value y = widen_half(emit, type, b, half, ftz);
    results.push_back(FloatEmitter(emit, kF32).compare(x, relation, y));
  }
  return results;
}

void combine_with_last_operand(Lowering& in, std::vector<Predicate>& results) {
  const auto logic = in.take_any<spec::Logic>({"and", "or", "xor"});
  if (!logic) return;
  const Predicate other = in.read_predicate(3);
  for (Predicate& result : results) result = in.emit.combine(*logic, result, other);
}

void lower_set_predicate(Lowering& in) {
  std::vector<Predicate> results = compare(in, take_number_type(in));
  if (results.size() == 1) results.push_back(!results[0]);
  combine_with_last_operand(in, results);
  in.write(in.write_paired_predicate(results[1]), kPred, results[0]);
}

void lower_set(Lowering& in) {
  const Type type = take_number_type(in);
  std::vector<Predicate> results = compare(in, take_number_type(in));
  if (type.bits == 64 || (results.size() == 2 ? type.bits != 32 || type == kF32 : type.is_pair())) {
    in.refuse("this type is not supported");
  }
  combine_with_last_operand(in, results);
  const std::uint32_t truth = type.is_integer()        ? ~0U
                              : type == kF32           ? 0x3f800000
                              : type.element() == kF16 ? 0x3c00
                                                       : 0x3f80;
  std::vector<Value> parts;
  for (const Predicate result : results) parts.push_back(in.emit.select(result, truth, 0));
  in.write(type, pack(in.emit, parts, type.bits / parts.size()));
}

void lower_select(Lowering& in) {
  const Type type = take_number_type(in);
  const Value a = in.read(1, type), b = in.read(2, type);
  Predicate condition;
  if (in.opcode() == "selp") {
    condition = in.read_predicate(3);
  } else if (in.take_type({kS32, kF32}) == kS32) {
    condition = !in.emit.is_negative(in.read(3, kS32));
  } else {
    condition =
        FloatEmitter(in.emit, kF32).compare(in.read(3, kF32), FloatCompare::kGe, 0, in.take_ftz());
  }
  in.write(type, in.emit.select(condition, a, b));
}

void lower_classify(Lowering& in) {
  enum Class : std::uint8_t { kFinite, kInfinite, kNumber, kNotANumber, kNormal, kSubnormal };
  const auto wanted =
      in.take_one<Class>({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  const Type type = in.take_type({kF32, kF64});
  FloatEmitter math(in.emit, type);
  const Value magnitude = math.absolute(in.read(1, type));
  const auto is = [&](FloatCompare relation, const Value& limit, Predicate also = ir::kTrue) {
    return math.compare(magnitude, relation, limit, false, also);
  };
  if (wanted < kNormal) {
    static constexpr FloatCompare kToInfinity[] = {FloatCompare::kLt, FloatCompare::kEq,
                                                   FloatCompare::kNum, FloatCompare::kNan};
    return in.write(kPred, is(kToInfinity[wanted], math.infinity()));
  }
  const Predicate is_subnormal = is(FloatCompare::kLt, math.power_of_two(math.min_exponent()),
                                    is(FloatCompare::kGt, math.constant(0)));
  // PTX counts zero as normal.
  in.write(kPred, wanted == kSubnormal ? is_subnormal
                                       : is(FloatCompare::kLt, math.infinity(), !is_subnormal));
}

constexpr Rule kRules[] = {
    {"setp", lower_set_predicate}, {"set", lower_set},        {"selp", lower_select},
    {"slct", lower_select},        {"testp", lower_classify},
};

}  // namespace

IntCompare take_integer_relation(Lowering& statement) {
  return statement.take_one<IntCompare>({"", "lt", "eq", "le", "gt", "ne", "ge"});
}

Rules comparison_rules() { return kRules; }

}  // namespace heddle::compiler::ptx
