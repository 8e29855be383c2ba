// atom and red: one native atomic where there is one, otherwise a loop of compare-and-swaps.
#include "firmware/compiler/ptx/access.h"
#include "firmware/compiler/ptx/bit_fields.h"
#include "firmware/compiler/ptx/half.h"

namespace heddle::compiler::ptx {
namespace {

using spec::AtomicOp;
using spec::AtomicType;

struct Atomic {
  std::optional<AtomicOp> op;  // None for a compare-and-swap.
  Type type;
  Location at;
  Value operand, replacement;
};

bool is_native(const Atomic& atomic) {
  if (atomic.type.bits == 16 || atomic.type == kF16x2 || atomic.type == kF64) return false;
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

Value whole_address(Emitter& emit, const Location& at) {
  return emit.add(at.base, Value::constant(static_cast<std::int64_t>(at.offset), at.base.size()));
}

Value apply_natively(Emitter& emit, const Atomic& atomic) {
  const auto& [op, type, at, operand, replacement] = atomic;
  if (!op) return compare_and_swap(emit, at, whole_address(emit, at), operand, replacement);
  const AtomicType native_type = type.bits == 64                        ? AtomicType::kU64
                                 : type == kF32 && op == AtomicOp::kAdd ? AtomicType::kF32
                                 : type == kS32                         ? AtomicType::kS32
                                                                        : AtomicType::kU32;
  const spec::AtomModifiers how{at.native_space(), *op, native_type, at.native_width()};
  return emit.compute({Opcode::kAtom, how}, {at.base, at.offset, operand});
}

Value add_halves(Emitter& emit, const Value& a, const Value& b, unsigned count) {
  std::vector<Value> sums;
  for (unsigned half = 0; half < count; ++half) {
    const Value x = widen_half(emit, unpack(emit, a, half, 16)),
                y = widen_half(emit, unpack(emit, b, half, 16));
    sums.push_back(narrow_to_half(emit, FloatEmitter(emit, kF32).add(x, y)));
  }
  return pack(emit, sums, 16);
}

Value updated(Emitter& emit, const Atomic& atomic, const Value& old) {
  const auto& [op, type, at, operand, replacement] = atomic;
  if (!op) {
    const Value difference = emit.extend(emit.bit_xor(old, operand), type);
    return emit.select(emit.compare(difference, spec::IntCompare::kEq, 0), replacement, old);
  }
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
      return type == kF64 ? FloatEmitter(emit, type).add(old, operand)
                          : add_halves(emit, old, operand, type.bits / 16);
  }
}

Value apply_by_swapping(Emitter& emit, const Atomic& atomic) {
  const Location& at = atomic.at;
  const bool is_half_word = atomic.type.bits == 16;
  Value address = whole_address(emit, at), position = 0;
  if (is_half_word) {  // An odd address stays odd, and faults.
    position = emit.shift_left(emit.bit_and(address[0], 2), 3);
    address = emit.bit_and(address, Value::constant(~std::uint64_t{2}, 2));
  }
  const spec::LdModifiers load{at.native_space(),
                               atomic.type.bits == 64 ? spec::Size::kB64 : spec::Size::kB32,
                               at.native_width(), spec::Cache::kVolatile};
  const Value expected = emit.compute({Opcode::kLd, load}, {address, 0});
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
  if (!op) return in.take_integer_type();
  if (op == AtomicOp::kInc || op == AtomicOp::kDec) return in.take_type({kU32});
  if (op != AtomicOp::kAdd || in.peek_type().is_integer()) return in.take_integer_type(32);
  if (in.peek_type() == kF16 || in.peek_type() == kF16x2) in.take_one({"noftz"});
  return in.take_type({kF16, kF16x2, kF32, kF64});
}

void lower_atomic(Lowering& in) {
  const bool returns = in.opcode() == "atom";
  Atomic atomic;
  if (!returns || !in.take("cas")) {
    atomic.op =
        in.take_one<AtomicOp>({"add", "min", "max", "inc", "dec", "and", "or", "xor", "exch"});
  }
  atomic.type = take_atomic_type(in, atomic.op);
  atomic.at = read_location(in, returns);
  if (atomic.at.space != Space::kGlobal && atomic.at.space != Space::kShared &&
      atomic.at.space != Space::kGeneric) {
    in.refuse("atomics work on global and shared memory only");
  }
  atomic.operand = in.read(returns + 1, atomic.type);
  if (!atomic.op) atomic.replacement = in.read(3, atomic.type);
  const Ordering ordering(in);
  ordering.fence_before();
  const Value old =
      is_native(atomic) ? apply_natively(in.emit, atomic) : apply_by_swapping(in.emit, atomic);
  if (returns) in.write(atomic.type, old);
  ordering.fence_after();
}

constexpr Rule kRules[] = {{"atom", lower_atomic}, {"red", lower_atomic}};

}  // namespace

Rules atomic_rules() { return kRules; }

}  // namespace heddle::compiler::ptx
