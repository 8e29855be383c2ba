// Loads, stores, fences and generic addresses.
#include <fmt/core.h>

#include "firmware/compiler/ptx/access.h"
#include "firmware/compiler/ptx/bit_fields.h"
#include "firmware/compiler/ptx/special_registers.h"
#include "rtl/spec/launch.h"

namespace heddle::compiler::ptx {
namespace {

using spec::Cache;

Cache take_cache_policy(Lowering& in, const Ordering& ordering) {
  in.take_any({"L1::evict_normal", "L1::evict_unchanged", "L1::evict_first", "L1::evict_last",
               "L1::no_allocate"});
  in.take_any({"L2::64B", "L2::128B", "L2::256B"});
  if (in.take_any({"cv", "wt"}) || ordering.is_strong()) return Cache::kVolatile;
  if (in.take("cg")) return Cache::kCg;
  in.take_any({"ca", "cs", "lu", "wb"});
  return Cache::kCa;
}

unsigned words_in(Shape shape) { return (shape.bytes() + 3) / 4; }

/// The registers that hold the accessed part of a parameter.
Value parameter_words(const Lowering& in, const Location& at, Shape shape) {
  const Variable& parameter = *at.parameter->variable;
  if (at.offset < 0 ||
      at.offset + std::uint64_t{shape.bytes()} > 4 * std::uint64_t{words_of(parameter)} ||
      at.offset % std::min(shape.bytes(), 4U) != 0) {
    in.refuse(fmt::format("offset {} is misaligned or outside '{}'", at.offset, parameter.name));
  }
  return Value(std::span(at.parameter->words).subspan(at.offset / 4, words_in(shape)));
}

/// What a native load would make of the words that hold the bytes at `offset`.
Value pick_bytes(Emitter& emit, const Value& words, unsigned offset, Shape shape) {
  if (shape.bytes() >= 4) return words;
  return extract_field(emit, words, offset % 4 * 8, shape.bytes() * 8, shape.type.is_signed());
}

Value load_constant(Emitter& emit, const Location& at, Shape shape) {
  const bool is_parameter = at.space == Space::kParam;
  const std::uint32_t address = at.base.immediate().value_or(~0U) + at.offset;
  if (is_parameter && at.base.immediate() && address < HEDDLE_CONSTANT_BANK_BYTES - shape.bytes() &&
      address % std::min(shape.bytes(), 4U) == 0) {
    return pick_bytes(emit, launch_constant(address & ~3U, words_in(shape)), address, shape);
  }
  const ir::Operand bank = ir::constant(is_parameter ? HEDDLE_BANK_LAUNCH : HEDDLE_BANK_USER, 0);
  return emit.compute({Opcode::kLdc, spec::LdcModifiers{shape.native_size()}},
                      {emit.add(at.base, at.offset), bank});
}

void lower_load(Lowering& in) {
  Emitter& emit = in.emit;
  const Shape shape = take_shape(in);
  const Ordering ordering(in);
  const Cache cache = take_cache_policy(in, ordering);
  const auto licence = in.take("nc") ? ir::Licence::kReadOnly : ir::Licence::kNone;
  const Location at = read_location(in, 1);
  Value loaded;
  if (at.parameter != nullptr) {
    loaded = pick_bytes(emit, parameter_words(in, at, shape), at.offset, shape);
  } else if (at.space == Space::kConstant || at.space == Space::kParam) {
    loaded = load_constant(emit, at, shape);
  } else {
    const spec::LdModifiers how{at.native_space(), shape.native_size(), at.native_width(), cache};
    loaded = emit.compute(Native(Opcode::kLd, how).with(licence), {at.base, at.offset});
  }
  write_unpacked(in, shape, loaded);
  ordering.fence_after();
}

void lower_store(Lowering& in) {
  Emitter& emit = in.emit;
  const Shape shape = take_shape(in);
  const Ordering ordering(in);
  const Cache cache = take_cache_policy(in, ordering);
  const Location at = read_location(in, 0);
  const Value value = read_packed(in, 1, shape);
  if (at.parameter != nullptr) {
    const Value words = parameter_words(in, at, shape);
    return emit.assign(
        words, shape.bytes() >= 4
                   ? value
                   : insert_field(emit, value, words, at.offset % 4 * 8, shape.bytes() * 8));
  }
  if (at.space == Space::kConstant || at.space == Space::kParam) {
    in.refuse("constants and a kernel's parameters cannot be written");
  }
  ordering.fence_before();
  const spec::StModifiers how{at.native_space(), shape.native_size(), at.native_width(), cache};
  emit.perform({Opcode::kSt, how}, {at.base, at.offset, value});
}

void lower_prefetch(Lowering& in) {
  in.take_one({"L1", "L2", "L2::evict_last", "L2::evict_normal"});
  read_location(in, 0);
}

void lower_fence(Lowering& in) {
  if (in.take("proxy")) {
    // Nothing here has two virtual addresses, so this orders more than it must.
    in.take_one({"alias"});
    return in.emit.perform({Opcode::kMembar, spec::MembarModifiers{spec::Scope::kSys}});
  }
  const bool is_membar = in.opcode() == "membar";
  if (!is_membar) in.take_any({"sc", "acq_rel", "acquire", "release"});
  const auto scope = in.take_one<spec::Scope>({"cta", is_membar ? "gl" : "gpu", "sys"});
  in.emit.perform({Opcode::kMembar, spec::MembarModifiers{scope}});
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
  std::uint32_t end = 0;
  for (const Variable& variable : context.module.variables) {
    if (variable.space == Space::kConstant) end = start_after(end, variable) + variable.size_bytes;
  }
  return end;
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
  const auto& [top, floor] = in.context.symbols.stack();
  const auto alignment = in.operand_count() > 2 ? in.read(2, kU32).immediate() : 8;
  if (!alignment || !std::has_single_bit(*alignment) || *alignment > ir::kFrameAlignment) {
    in.refuse(fmt::format("the alignment must be a power of two up to {}", ir::kFrameAlignment));
  }
  const Value size = in.read(1, type);
  emit.when(emit.compare(size, spec::IntCompare::kGt, emit.subtract(top, floor)), [&] {
    emit.perform({Opcode::kTrap, spec::TrapModifiers{spec::Trap::kStackOverflow}});
  });
  emit.assign(top, emit.bit_and(emit.subtract(top, size), -*alignment));
  in.write(type, top);
}

void lower_stack_pointer(Lowering& in) {
  const Type type = in.take_type({kU32, kU64});
  const Value& top = in.context.symbols.stack().top;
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
    {"membar", lower_fence},
    {"fence", lower_fence},
    {"cvta", lower_convert_address},
    {"isspacep", lower_is_in_space},
};

}  // namespace

Rules memory_rules() { return kRules; }

}  // namespace heddle::compiler::ptx
