// Asynchronous copies, and the barriers in shared memory that wait for them. The thread that starts
// a copy makes it then and there, which is one of the schedules that PTX allows.
#include <algorithm>

#include "firmware/compiler/ptx/atomic.h"
#include "firmware/compiler/ptx/bit_fields.h"

namespace heddle::compiler::ptx {
namespace {

using spec::Cache;
using spec::IntCompare;
using spec::Size;

/// An mbarrier object. From bit 0 up: the parity of its phase, the arrivals still pending, those
/// expected in each phase, and the bytes still pending, which may be negative.
class Barrier {
 public:
  Barrier(Lowering& in, std::size_t operand, Space space)
      : emit_(in.emit), at_(read_location(in, operand, space)) {
    if (at_.space != Space::kShared && at_.space != Space::kGeneric)
      in.refuse("a barrier lies in shared memory");
  }

  void initialise(const Value& count) {
    const Value state = emit_.add(field(count, kPending), field(count, kExpected));
    store(emit_, at_, Size::kB64, state, Cache::kVolatile);
  }

  /// Returns the state before. Whoever ends a phase starts the next, which no other thread may
  /// touch until it has seen that.
  Value update(const Value& arrivals, const Value& dropped, const Value& bytes) {
    const Value fewer = emit_.add(field(arrivals, kPending), field(dropped, kExpected));
    const Value change = emit_.subtract(field(bytes, kBytes), fewer);
    const Value before = add(change), after = emit_.add(before, change);
    const Value awaited = emit_.bit_or(pending(emit_, after), count_at(after, kBytes));
    emit_.when(emit_.compare(awaited, IntCompare::kEq, 0), [&] {
      const Value flip = emit_.select(is_odd(after), Value::constant(-1, 2), 1);
      add(emit_.add(field(count_at(after, kExpected), kPending), flip));
    });
    return before;
  }

  /// Whether the phase whose parity is bit 0 of `phase` has ended.
  Predicate has_left(const Value& phase) {
    return is_odd(emit_.bit_xor(load(emit_, at_, Size::kB32, Cache::kVolatile), phase));
  }

  static Value pending(Emitter& emit, const Value& state) {
    return extract_field(emit, state[0], kPending, kCountBits, false);
  }

 private:
  static constexpr unsigned kCountBits = 21;
  static constexpr unsigned kPending = 1, kExpected = kPending + kCountBits,
                            kBytes = kExpected + kCountBits;

  Value field(const Value& count, unsigned position) {
    return emit_.shift_left(count.resized(2), position);
  }
  Value count_at(const Value& state, unsigned position) {
    return emit_.bit_and(emit_.shift_right(state, position)[0], (1U << kCountBits) - 1);
  }
  Predicate is_odd(const Value& a) {
    return emit_.compare(emit_.bit_and(a[0], 1), IntCompare::kNe, 0);
  }
  Value add(const Value& change) {
    return apply_atomic(emit_, {spec::AtomicOp::kAdd, kU64, at_, change});
  }

  Emitter& emit_;
  const Location at_;
};

void fence_block(Emitter& emit) {
  emit.perform({Opcode::kMembar, spec::MembarModifiers{spec::Scope::kCta}});
}

void lower_arrival(Lowering& in, Space space, bool drops, bool orders) {
  in.take("noComplete");
  const bool expects = in.take("expect_tx");
  const Value count = !expects && in.operand_count() > 2 ? in.read(2, kU32) : 1;
  Barrier barrier(in, 1, space);
  if (orders) fence_block(in.emit);
  in.write(kB64, barrier.update(count, drops ? count : 0, expects ? in.read(2, kU32) : 0));
}

void lower_wait(Lowering& in, Space space, bool orders) {
  const Value phase = in.read(2, in.take("parity") ? kU32 : kB64);
  if (in.operand_count() > 3) in.read(3, kU32);  // How long it may wait; it never does.
  in.write(kPred, Barrier(in, 1, space).has_left(phase));
  if (orders) fence_block(in.emit);
}

void lower_barrier(Lowering& in) {
  in.take_type({kB64});
  if (in.take("pending_count")) return in.write(kU32, Barrier::pending(in.emit, in.read(1, kB64)));
  const Space space = take_space(in);
  in.take_any({"cta", "cluster"});
  const bool orders = in.take_any({"acquire", "release"}) || !in.take("relaxed");
  if (const auto drops = in.take_any<bool>({"arrive", "arrive_drop"}))
    return lower_arrival(in, space, *drops, orders);
  if (in.take_any({"test_wait", "try_wait"})) return lower_wait(in, space, orders);

  enum Action : std::uint8_t { kInit, kExpect, kComplete, kInvalidate };
  const auto action = in.take_one<Action>({"init", "expect_tx", "complete_tx", "inval"});
  Barrier barrier(in, 0, space);
  if (action == kInvalidate) return;
  const Value count = in.read(1, kU32);
  if (action == kInit) return barrier.initialise(count);
  barrier.update(0, 0, action == kExpect ? count : in.emit.negate(count));
}

/// Calls `step` with the two places at each multiple of `stride` below `bytes`.
template <class Step>
void walk(Emitter& emit, const Location& to, const Location& from, const Value& bytes,
          unsigned stride, Step step) {
  const Value done = emit.copy(0);
  const auto onward = [&](const Location& at) {
    return Location{at.space, emit.add(at.base, done), at.offset};
  };
  emit.when(emit.compare(bytes, IntCompare::kNe, 0), [&] {
    emit.repeat_while([&] {
      const Location destination = onward(to);
      step(destination, onward(from));
      emit.assign(done, emit.add(done, stride));
      return emit.compare(done, IntCompare::kLt, bytes);
    });
  });
}

/// Reads operands 0 and 1. The destination's space is the first that is written.
std::pair<Location, Location> read_ends(Lowering& in) {
  const auto& written = in.statement().modifiers;
  const auto first = std::ranges::find_if(written, [](std::string_view name) {
    return name == "global" || name.starts_with("shared");
  });
  const bool stores = first != written.end() && *first == "global";
  const Space one = take_space(in), other = take_space(in);
  if (std::min(one, other) != Space::kGlobal || std::max(one, other) != Space::kShared)
    in.refuse("only copies between global memory and the block's shared memory are supported");
  const Location to = read_location(in, 0, stores ? Space::kGlobal : Space::kShared);
  return {to, read_location(in, 1, stores ? Space::kShared : Space::kGlobal)};
}

/// Up to 16 bytes, of which those past the source's size are zeros.
void lower_small_copy(Lowering& in) {
  Emitter& emit = in.emit;
  const auto cache = in.take_one<Cache>({"ca", "cg"});
  Location to, from;
  std::tie(to, from) = read_ends(in);
  const unsigned bytes = in.read(2, kU32).immediate().value_or(0);
  if (bytes != 4 && bytes != 8 && bytes != 16) in.refuse("it copies 4, 8 or 16 bytes");
  const bool has_source_size = in.operand_count() > (in.has("L2::cache_hint") ? 4 : 3);
  take_cache_hints(in, 3 + has_source_size);
  const Symbol* named = has_source_size ? in.find_symbol(in.operand(3)) : nullptr;
  const bool may_ignore_source = named != nullptr && named->type.is_predicate();
  const Value source_bytes = !has_source_size    ? bytes
                             : may_ignore_source ? emit.select(in.read_predicate(3), 0, bytes)
                                                 : in.read(3, kU32);

  const Size size = Shape{kB32, bytes / 4}.native_size();
  const Predicate is_whole = emit.compare(source_bytes, IntCompare::kGe, bytes);
  const Value value = emit.copy(Value::constant(0, bytes / 4));
  emit.when(is_whole, [&] { emit.assign(value, load(emit, from, size, cache)); });
  store(emit, to, size, value);
  if (may_ignore_source) return;
  walk(emit, to, from, emit.select(is_whole, 0, source_bytes), 1,
       [&](const Location& x, const Location& y) {
         store(emit, x, Size::kU8, load(emit, y, Size::kU8, cache));
       });
}

void lower_bulk_copy(Lowering& in) {
  Emitter& emit = in.emit;
  const auto [to, from] = read_ends(in);
  const Value bytes = in.read(2, kU32);
  const bool signals = to.space == Space::kShared;
  in.take_one({signals ? "mbarrier::complete_tx::bytes" : "bulk_group"});
  take_cache_hints(in, 3 + signals);
  if (in.take("reduce")) {
    Atomic atomic = take_atomic(in);
    walk(emit, to, from, bytes, atomic.type.bytes(), [&](const Location& x, const Location& y) {
      atomic.at = x;
      atomic.operand = load(emit, y, Shape{atomic.type}.native_size(), Cache::kCg);
      apply_atomic(emit, atomic);
    });
  } else {
    walk(emit, to, from, bytes, 16, [&](const Location& x, const Location& y) {
      store(emit, x, Size::kB128, load(emit, y, Size::kB128, Cache::kCg));
    });
  }
  if (!signals) return;
  fence_block(emit);
  Barrier(in, 3, Space::kShared).update(0, 0, emit.negate(bytes));
}

void lower_copy(Lowering& in) {
  in.take_one({"async"});
  const bool is_bulk = in.take("bulk");
  if (in.take_any({"commit_group", "wait_all"})) return;
  if (in.take("wait_group")) {
    in.take("read");
    in.read(0, kU32);
  } else if (in.take("mbarrier")) {
    in.take_one({"arrive"});
    in.take_type({kB64});
    Barrier barrier(in, 0, take_space(in));
    fence_block(in.emit);
    // Otherwise it adds an arrival to those pending, and makes that one.
    if (in.take("noinc")) barrier.update(1, 0, 0);
  } else if (in.take("prefetch")) {
    in.take_one({"L2"});
    read_location(in, 0);
    in.read(1, kU32);
    take_cache_hints(in, 2);
  } else if (is_bulk) {
    lower_bulk_copy(in);
  } else {
    lower_small_copy(in);
  }
}

constexpr Rule kRules[] = {{"cp", lower_copy}, {"mbarrier", lower_barrier}};

}  // namespace

Rules async_rules() { return kRules; }

}  // namespace heddle::compiler::ptx
