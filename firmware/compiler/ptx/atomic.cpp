#include "firmware/compiler/ptx/atomic.h"

#include "firmware/compiler/ptx/half.h"

namespace heddle::compiler::ptx {
namespace {

using spec::AtomicOp;
using spec::AtomicType;

bool is_native(const Atomic& atomic) {
  if (atomic.type.bits == 16 || atomic.type.is_pair() || atomic.type == kF64) return false;
  return atomic.type.bits == 32 || !atomic.op || atomic.op == AtomicOp::kAdd ||
         atomic.op == AtomicOp::kExch;
}

Value compare_and_swap(Emitter& emit, const Location& at, const Value& address,
                       const Value& expected, const Value& replacement) {
  const spec::CasModifiers how{at.native_space(),
                               expected.size() == 2 ? AtomicType::kU64 : AtomicType::kU32,
                               at.native_width()};
  return emit.compute({Opcode::kCas, how}, {address, expected, replacement});
}

Value apply_natively(Emitter& emit, const Atomic& atomic) {
  const auto& [op, type, at, operand, replacement] = atomic;
  if (!op) return compare_and_swap(emit, at, at.address(emit), operand, replacement);
  const AtomicType native_type = type.bits == 64                        ? AtomicType::kU64
                                 : type == kF32 && op == AtomicOp::kAdd ? AtomicType::kF32
                                 : type == kS32                         ? AtomicType::kS32
                                                                        : AtomicType::kU32;
  const spec::AtomModifiers how{at.native_space(), *op, native_type, at.native_width()};
  return emit.compute({Opcode::kAtom, how}, {at.base, at.offset, operand});
}

Value updated_halves(Emitter& emit, const Atomic& atomic, const Value& old) {
  FloatEmitter math(emit, kF32);
  return for_each_half(emit, atomic.type, {}, [&](unsigned i) {
    const Value a = widen_half(emit, atomic.type, old, i),
                b = widen_half(emit, atomic.type, atomic.operand, i);
    return atomic.op == AtomicOp::kAdd ? math.add(a, b)
                                       : math.extremum(a, b, {atomic.op == AtomicOp::kMax});
  });
}

Value updated(Emitter& emit, const Atomic& atomic, const Value& old) {
  const auto& [op, type, at, operand, replacement] = atomic;
  if (!op) {
    const Value difference = emit.extend(emit.bit_xor(old, operand), type);
    return emit.select(emit.compare(difference, spec::IntCompare::kEq, 0), replacement, old);
  }
  if (type.is_half()) return updated_halves(emit, atomic, old);
  switch (*op) {
    case AtomicOp::kMin:
      return emit.minimum(old, operand, type.is_signed());
    case AtomicOp::kMax:
      return emit.maximum(old, operand, type.is_signed());
    case AtomicOp::kAnd:
      return emit.bit_and(old, operand);
    case AtomicOp::kOr:
      return emit.bit_or(old, operand);
    case AtomicOp::kXor:
      return emit.bit_xor(old, operand);
    default:
      return FloatEmitter(emit, type).add(old, operand);
  }
}

Value apply_by_swapping(Emitter& emit, const Atomic& atomic) {
  const Location& at = atomic.at;
  const bool is_half_word = atomic.type.bits == 16;
  Value address = at.address(emit), position = 0;
  if (is_half_word) {  // An odd address stays odd, and faults.
    position = emit.shift_left(emit.bit_and(address[0], 2), 3);
    address = emit.bit_and(address, Value::constant(~std::uint64_t{2}, 2));
  }
  const spec::Size size = atomic.type.bits == 64 ? spec::Size::kB64 : spec::Size::kB32;
  const Value expected = load(emit, {at.space, address}, size, spec::Cache::kVolatile);
  emit.repeat_while([&] {
    Value wanted = updated(emit, atomic, emit.shift_right(expected, position));
    if (is_half_word) wanted = insert_field(emit, wanted, expected, position, 16);
    const Value found = compare_and_swap(emit, at, address, expected, wanted);
    const Predicate was_beaten = emit.compare(found, spec::IntCompare::kNe, expected);
    emit.assign(expected, found);
    return was_beaten;
  });
  return emit.shift_right(expected, position);
}

Type take_atomic_type(Lowering& in, std::optional<AtomicOp> op) {
  if (in.has("b128")) in.refuse("these chips have no atomics of 128 bits");
  if (!op) return in.take_integer_type();
  if (op == AtomicOp::kInc || op == AtomicOp::kDec) return in.take_type({kU32});
  if (op <= AtomicOp::kMax && in.peek_type().is_half()) {
    in.take("noftz");
    return in.take_type();
  }
  if (op != AtomicOp::kAdd || in.peek_type().is_integer()) return in.take_integer_type(32);
  return in.take_type({kF32, kF64});
}

}  // namespace

Atomic take_atomic(Lowering& in) {
  std::optional<AtomicOp> op;
  if (in.opcode() != "atom" || !in.take("cas"))
    op = in.take_one<AtomicOp>({"add", "min", "max", "inc", "dec", "and", "or", "xor", "exch"});
  return {op, take_atomic_type(in, op)};
}

Value apply_atomic(Emitter& emit, const Atomic& atomic) {
  return is_native(atomic) ? apply_natively(emit, atomic) : apply_by_swapping(emit, atomic);
}

}  // namespace heddle::compiler::ptx
