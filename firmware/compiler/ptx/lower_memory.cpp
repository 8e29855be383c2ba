// Loads, stores, fences and generic addresses.
#include <fmt/core.h>

#include "firmware/compiler/limits.h"
#include "firmware/compiler/ptx/access.h"
#include "firmware/compiler/ptx/bit_fields.h"
#include "firmware/compiler/ptx/special_registers.h"
#include "rtl/spec/launch.h"

namespace heddle::compiler::ptx {
namespace {

using spec::Cache;

/// Takes the cache operator, which the options may supply or override.
Cache take_cache_policy(Lowering& in, const Ordering& ordering, Space space) {
  std::string_view chosen;
  for (const std::string_view name : {"ca", "cg", "cs", "lu", "cv", "wb", "wt"}) {
    if (chosen.empty() && in.take(name)) chosen = name;
  }
  if (space == Space::kGlobal || space == Space::kGeneric) {
    const Options& options = in.context.options;
    const bool stores = in.opcode() == "st";
    const std::string& forced = stores ? options.forced_store_cache : options.forced_load_cache;
    if (chosen.empty()) chosen = stores ? options.default_store_cache : options.default_load_cache;
    if (!forced.empty()) chosen = forced;
  }
  if (ordering.is_strong() || chosen == "cv" || chosen == "wt") return Cache::kVolatile;
  return chosen == "cg" ? Cache::kCg : Cache::kCa;
}

/// The words that an access touches. A packed structure's members may lie at any byte.
struct Cover {
  Cover(std::uint32_t offset, Shape shape)
      : first(offset / 4),
        skipped_bits(offset % 4 * 8),
        count((offset % 4 + shape.bytes() + 3) / 4) {}

  unsigned first, skipped_bits, count;
};

Cover cover_in_parameter(const Lowering& in, const Location& at, Shape shape) {
  const Variable& parameter = *at.parameter->variable;
  if (at.offset < 0 || at.offset + shape.bytes() > 4 * words_of(parameter))
    in.refuse(fmt::format("offset {} is outside '{}'", at.offset, parameter.name));
  return {static_cast<std::uint32_t>(at.offset), shape};
}

/// What a native load would make of the bytes that start `skipped_bits` into `words`.
Value pick_bytes(Emitter& emit, const ir::Words& words, unsigned skipped_bits, Shape shape) {
  const unsigned bits = 8 * shape.bytes();
  const bool is_signed = shape.type.is_signed();
  if (bits < 32 && words.size() == 1)
    return extract_field(emit, words[0], skipped_bits, bits, is_signed);
  Value picked;
  for (unsigned i = 0; 32 * i < bits; ++i) {
    const Value pair(words[i], i + 1 < words.size() ? words[i + 1] : ir::kZero);
    picked.append(emit.shift_right(pair, skipped_bits)[0]);
  }
  return bits < 32 ? extract_field(emit, picked, 0, bits, is_signed) : picked;
}

Value load_parameter(Lowering& in, const Location& at, Shape shape) {
  const Cover cover = cover_in_parameter(in, at, shape);
  const ir::Words words =
      in.context.symbols.read_parameter(*at.parameter, cover.first, cover.count);
  return pick_bytes(in.emit, words, cover.skipped_bits, shape);
}

void store_parameter(Lowering& in, const Location& at, Shape shape, const Value& value) {
  Emitter& emit = in.emit;
  const Cover cover = cover_in_parameter(in, at, shape);
  ir::Words words = in.context.symbols.read_parameter(*at.parameter, cover.first, cover.count);
  for (unsigned i = 0, done = 0; i < words.size(); ++i) {
    const unsigned position = i == 0 ? cover.skipped_bits : 0;
    const unsigned bits = std::min(32 - position, 8 * shape.bytes() - done);
    const Value part =
        emit.shift_right(Value(value[done / 32], value[done / 32 + 1]), done % 32)[0];
    words[i] = (bits == 32 ? part : insert_field(emit, part, words[i], position, bits))[0];
    done += bits;
  }
  in.context.symbols.write_parameter(*at.parameter, words, cover.first);
}

Value load_constant(Emitter& emit, const Location& at, Shape shape) {
  const bool is_parameter = at.space == Space::kParam;
  const std::uint32_t address = at.base.immediate().value_or(~0U) + at.offset;
  if (is_parameter && at.base.immediate() && address < HEDDLE_CONSTANT_BANK_BYTES - shape.bytes()) {
    const Cover cover(address, shape);
    ir::Words words;
    for (unsigned i = 0; i < cover.count; ++i)
      words.push_back(launch_constant(4 * (cover.first + i))[0]);
    return pick_bytes(emit, words, cover.skipped_bits, shape);
  }
  const ir::Operand bank = ir::constant(is_parameter ? HEDDLE_BANK_LAUNCH : HEDDLE_BANK_USER, 0);
  return emit.compute({Opcode::kLdc, spec::LdcModifiers{shape.native_size()}},
                      {emit.add(at.base, at.offset), bank});
}

void lower_load(Lowering& in) {
  Emitter& emit = in.emit;
  const Shape shape = take_shape(in);
  const Ordering ordering(in);
  const auto licence = in.take("nc") ? ir::Licence::kReadOnly : ir::Licence::kNone;
  const Location at = read_location(in, 1);
  const Cache cache = take_cache_policy(in, ordering, at.space);
  take_cache_hints(in, 2);
  Value loaded;
  if (at.parameter != nullptr) {
    loaded = load_parameter(in, at, shape);
  } else if (at.space == Space::kConstant || at.space == Space::kParam) {
    loaded = load_constant(emit, at, shape);
  } else {
    loaded = load(emit, at, shape.native_size(), cache, licence);
  }
  write_unpacked(in, shape, loaded);
  ordering.fence_after();
}

void lower_store(Lowering& in) {
  const Shape shape = take_shape(in);
  const Ordering ordering(in);
  const Location at = read_location(in, 0);
  const Cache cache = take_cache_policy(in, ordering, at.space);
  take_cache_hints(in, 2);
  const Value value = read_packed(in, 1, shape);
  if (at.parameter != nullptr) return store_parameter(in, at, shape, value);
  if (at.space == Space::kConstant || at.space == Space::kParam) {
    in.refuse("constants and a kernel's parameters cannot be written");
  }
  ordering.fence_before();
  store(in.emit, at, shape.native_size(), value, cache);
}

void lower_prefetch(Lowering& in) {
  in.take_one({"L1", "L2", "L2::evict_last", "L2::evict_normal"});
  read_location(in, 0);
}

void lower_cache_advice(Lowering& in) {
  in.take_one({"L2", "L2::evict_normal"});
  read_location(in, 0);
  in.read(1, kU32);
}

/// No access heeds a policy, so all are the same.
void lower_create_policy(Lowering& in) {
  in.take_one({"fractional", "range", "cvt"});
  take_space(in);
  while (in.take_any(
      {"L2", "L2::evict_last", "L2::evict_normal", "L2::evict_first", "L2::evict_unchanged"}))
    continue;
  for (std::size_t i = 1; i < in.operand_count(); ++i) in.operand(i);
  in.write(in.take_type({kB64}), Value::constant(0, 2));
}

void lower_fence(Lowering& in) {
  std::optional<spec::Scope> scope;
  if (in.take("proxy")) {
    // Nothing here has two virtual addresses, and asynchronous copies are ordinary accesses.
    if (in.take_one({"alias", "async"}) == 0) scope = spec::Scope::kSys;
    take_space(in);
  } else {
    in.take("mbarrier_init");
    in.take_any({"sc", "acq_rel", "acquire", "release"});
    scope = in.take("gl") ? spec::Scope::kGl : take_scope(in);
    if (!scope) in.refuse("needs a scope");
  }
  if (scope) in.emit.perform({Opcode::kMembar, spec::MembarModifiers{*scope}});
}

/// The generic address of a space's first byte.
Value window_of(Space space, unsigned words) {
  using Launch = heddle_launch_constants;
  return launch_constant(space == Space::kShared     ? offsetof(Launch, shared_window)
                         : space == Space::kLocal    ? offsetof(Launch, local_window)
                         : space == Space::kConstant ? offsetof(Launch, user_bank_address)
                                                     : offsetof(Launch, launch_bank_address),
                         words);
}

Space take_windowed_space(Lowering& in) {
  const Space space = take_space(in);
  if (space == Space::kGeneric) in.refuse("needs a state space");
  return space == Space::kParam && !in.context.function.is_kernel ? Space::kLocal : space;
}

void lower_convert_address(Lowering& in) {
  const bool to_space = in.take("to");
  const Space space = take_windowed_space(in);
  const Type type = in.take_type({kU32, kU64});
  const Value address = in.read(1, type), window = window_of(space, type.words());
  if (space == Space::kGlobal) return in.write(type, address);
  if (to_space) return in.write(type, in.emit.subtract(address[0], window));
  if (space == Space::kConstant || space == Space::kParam)
    return in.write(type, in.emit.add(window, address));
  // These windows are aligned to their size, so nothing carries.
  in.write(type, Value(in.emit.add(address[0], window), window[1]));
}

/// Ordinary memory may follow what is used of a constant bank.
std::uint32_t used_bank_bytes(const FunctionContext& context, Space space) {
  if (space == Space::kParam) {
    return HEDDLE_PARAMETERS_OFFSET + packed_offsets(context.function.parameters).back();
  }
  return context.module.constant_bytes;
}

void lower_is_in_space(Lowering& in) {
  Emitter& emit = in.emit;
  const Space space = take_windowed_space(in);
  const Value address = in.read(1, {Type::kUnsigned, in.context.module.address_bits});
  const auto is_in = [&](Space window, std::uint32_t size_bytes = HEDDLE_WINDOW_BYTES) {
    return emit.compare(emit.subtract(address, window_of(window, address.size())),
                        spec::IntCompare::kLt, size_bytes);
  };
  if (space == Space::kShared || space == Space::kLocal) return in.write(kPred, is_in(space));
  if (space == Space::kGlobal) {
    const Predicate is_shared = is_in(Space::kShared);
    return in.write(kPred, !emit.combine(spec::Logic::kOr, is_shared, is_in(Space::kLocal)));
  }
  in.write(kPred, is_in(space, used_bank_bytes(in.context, space)));
}

void lower_allocate(Lowering& in) {
  Emitter& emit = in.emit;
  const Type type = in.take_type({kU32, kU64});
  const auto alignment = in.operand_count() > 2 ? in.read(2, kU32).immediate() : 8;
  if (!alignment || !std::has_single_bit(*alignment) || *alignment > kMaxAlignment) {
    in.refuse(fmt::format("the alignment must be a power of two up to {}", kMaxAlignment));
  }
  const Value size = in.read(1, type), start = emit.align(emit.stack_top(), *alignment);
  const Value limit = launch_constant(offsetof(heddle_launch_constants, local_bytes));
  const Value room = emit.subtract(limit, emit.add(start, ir::kLinkBytes));
  const Predicate is_too_large = emit.compare(size, spec::IntCompare::kGt, room);
  emit.when(emit.combine(spec::Logic::kOr, is_too_large, emit.is_negative(room)), [&] {
    emit.perform({Opcode::kTrap, spec::TrapModifiers{spec::Trap::kStackOverflow}});
  });
  emit.assign(emit.stack_top(), emit.add(start, size));
  in.write(type, start);
}

void lower_stack_pointer(Lowering& in) {
  const Type type = in.take_type({kU32, kU64});
  const Value& top = in.emit.stack_top();
  if (in.opcode() == "stacksave") return in.write(type, top);
  in.emit.assign(top, in.read(0, type));
}

constexpr Rule kRules[] = {
    {"alloca", lower_allocate},
    {"stacksave", lower_stack_pointer},
    {"stackrestore", lower_stack_pointer},
    {"ld", lower_load},
    {"ldu", lower_load},
    {"st", lower_store},
    {"prefetch", lower_prefetch},
    {"prefetchu", lower_prefetch},
    {"applypriority", lower_cache_advice},
    {"discard", lower_cache_advice},
    {"createpolicy", lower_create_policy},
    {"membar", lower_fence},
    {"fence", lower_fence},
    {"cvta", lower_convert_address},
    {"isspacep", lower_is_in_space},
};

}  // namespace

Rules memory_rules() { return kRules; }

}  // namespace heddle::compiler::ptx
