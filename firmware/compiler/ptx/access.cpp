#include "firmware/compiler/ptx/access.h"

#include <fmt/core.h>

#include <utility>

#include "firmware/compiler/ptx/bit_fields.h"

namespace heddle::compiler::ptx {

spec::Space Location::native_space() const {
  if (space == Space::kGlobal) return spec::Space::kGlobal;
  if (space == Space::kShared) return spec::Space::kShared;
  return space == Space::kLocal ? spec::Space::kLocal : spec::Space::kGeneric;
}

Value Location::address(Emitter& emit) const {
  return emit.add(base, Value::constant(static_cast<std::int64_t>(offset), base.size()));
}

Value load(Emitter& emit, const Location& at, spec::Size size, spec::Cache cache,
           ir::Licence licence) {
  const spec::LdModifiers how{at.native_space(), size, at.native_width(), cache};
  return emit.compute(Native(Opcode::kLd, how).with(licence), {at.base, at.offset});
}

void store(Emitter& emit, const Location& at, spec::Size size, const Value& value,
           spec::Cache cache) {
  const spec::StModifiers how{at.native_space(), size, at.native_width(), cache};
  emit.perform({Opcode::kSt, how}, {at.base, at.offset, value});
}

Space take_space(Lowering& in) {
  // A block that is launched alone is a cluster of one.
  if (in.take_any({"shared::cta", "shared::cluster"})) return Space::kShared;
  if (in.take_any({"param::entry", "param::func"})) return Space::kParam;
  return in.take_any<Space>({"", "global", "const", "shared", "local", "param"})
      .value_or(Space::kGeneric);
}

Location read_location(Lowering& in, std::size_t index, Space space) {
  Location location{space, {}};
  const Operand& operand = in.operand(index);
  if (operand.kind != Operand::kElement &&
      (operand.kind != Operand::kAddress || operand.elements.size() != 1)) {
    in.refuse("expected an address in brackets");
  }
  Operand base = operand.kind == Operand::kElement ? operand : operand.elements[0];
  if (base.addend == static_cast<std::int32_t>(base.addend))
    location.offset = std::exchange(base.addend, 0);

  const Symbol* symbol = base.kind == Operand::kConstant ? nullptr : &in.symbol(base);
  if (symbol != nullptr && symbol->space != Space::kReg) {
    if (symbol->variable == nullptr ||
        (location.space != Space::kGeneric && location.space != symbol->variable->space)) {
      in.refuse(fmt::format("'{}' is not in this state space", base.name));
    }
    location.space = symbol->space;
    const bool is_in_registers = symbol->address.size() == 0;
    const bool is_in_frame =
        symbol->space == Space::kLocal && symbol->variable->space == Space::kParam;
    if ((is_in_registers || is_in_frame) && base.kind == Operand::kName && base.addend == 0) {
      location.parameter = symbol;
      return location;
    }
    if (is_in_registers) in.refuse("a parameter takes a constant offset");
  } else if (location.space == Space::kParam && !in.context.function.is_kernel) {
    location.space = Space::kLocal;  // Where a function's parameter goes when its address is taken.
  }
  const bool is_wide = in.context.module.address_bits == 64 &&
                       (location.space == Space::kGlobal || location.space == Space::kGeneric);
  const bool is_register = symbol != nullptr && symbol->space == Space::kReg;
  const Type held = is_register && symbol->type.bits <= 32 ? kU32 : kU64;
  location.base = in.read(base, held).resized(is_wide ? 2 : 1);
  return location;
}

void take_cache_hints(Lowering& in, std::size_t policy_index) {
  in.take_any({"L1::evict_normal", "L1::evict_unchanged", "L1::evict_first", "L1::evict_last",
               "L1::no_allocate"});
  in.take_any({"L2::evict_normal", "L2::evict_first", "L2::evict_last"});
  in.take_any({"L2::64B", "L2::128B", "L2::256B"});
  if (in.take("L2::cache_hint")) in.read(policy_index, kB64);
}

spec::Size Shape::native_size() const {
  if (bytes() >= 4)
    return bytes() == 4 ? spec::Size::kB32 : bytes() == 8 ? spec::Size::kB64 : spec::Size::kB128;
  return native_integer<spec::Size>(count == 1 ? type : kB16);
}

Shape take_shape(Lowering& in) {
  const Shape shape{in.take_type(), 1U << in.take_any({"v1", "v2", "v4"}).value_or(0)};
  if (shape.type.is_predicate()) in.refuse("this type is not supported");
  if (shape.bytes() > 4 * Value::kMaxWords) in.refuse("at most 16 bytes move at once");
  in.allow_wide_registers();
  return shape;
}

Value read_packed(Lowering& in, std::size_t index, Shape shape) {
  return pack(in.emit, in.read_vector(in.operand(index), shape.type, shape.count), shape.type.bits);
}

void write_unpacked(Lowering& in, Shape shape, const Value& loaded) {
  std::vector<Value> elements;
  for (unsigned i = 0; i < shape.count; ++i)
    elements.push_back(unpack(in.emit, loaded, i, shape.type.bits));
  in.write_vector(in.operand(0), shape.type, elements, shape.count == 1);
}

std::optional<spec::Scope> take_scope(Lowering& in) {
  return in.take("cluster") ? spec::Scope::kCta : in.take_any<spec::Scope>({"cta", "gpu", "sys"});
}

Ordering::Ordering(Lowering& in)
    : emit_(in.emit), scope_(take_scope(in).value_or(spec::Scope::kGl)) {
  const bool does_both = in.take("acq_rel");
  acquires_ = does_both || in.take("acquire");
  releases_ = does_both || in.take("release");
  is_strong_ = acquires_ || releases_ || in.take_any({"relaxed", "volatile"});
  in.take(is_strong_ ? "mmio" : "weak");
}

void Ordering::fence_before() const {
  if (releases_) emit_.perform({Opcode::kMembar, spec::MembarModifiers{scope_}});
}

void Ordering::fence_after() const {
  if (acquires_) emit_.perform({Opcode::kMembar, spec::MembarModifiers{scope_}});
}

}  // namespace heddle::compiler::ptx
