#include "firmware/compiler/ptx/lowering.h"

#include <fmt/core.h>

#include <algorithm>

#include "firmware/compiler/ptx/special_registers.h"
#include "rtl/spec/input_error.h"

namespace heddle::compiler::ptx {
namespace {

/// The element that `.x` or `.r` picks from a vector; 4 or more if the selector is neither.
std::size_t element_named(std::string_view selector) {
  if (selector.size() != 1) return std::string_view::npos;
  return std::min(std::string_view("xyzw").find(selector), std::string_view("rgba").find(selector));
}

Operand with_element(Operand vector, std::size_t index) {
  vector.selector = std::string_view("xyzw").substr(index, 1);
  return vector;
}

}  // namespace

Lowering::Lowering(FunctionContext& function_context, const Statement& statement)
    : context(function_context),
      emit(context.emit),
      statement_(statement),
      modifiers_(statement.modifiers),
      allows_wide_registers_(context.module.doubles_are_floats) {}

std::string_view Lowering::full_name() const {
  const auto last = statement_.modifiers.empty() ? opcode() : statement_.modifiers.back();
  return {opcode().data(), last.data() + last.size()};
}

void Lowering::refuse(const std::string& cause) const {
  throw InputError(context.module.file, statement_.line, fmt::format("{}: {}", full_name(), cause));
}

void Lowering::finish() const {
  if (!modifiers_.empty()) refuse(fmt::format("'.{}' is not supported here", modifiers_.front()));
  if (operands_used_ < operand_count()) {
    refuse(fmt::format("expected {} operands, found {}", operands_used_, operand_count()));
  }
}

bool Lowering::has(std::string_view modifier) const {
  return std::find(modifiers_.begin(), modifiers_.end(), modifier) != modifiers_.end();
}

bool Lowering::take(std::string_view modifier) {
  const auto found = std::find(modifiers_.begin(), modifiers_.end(), modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

std::optional<unsigned> Lowering::take_index(Names names) {
  for (unsigned index = 0; const std::string_view name : names) {
    if (take(name)) return index;
    ++index;
  }
  return std::nullopt;
}

void Lowering::refuse_missing(Names names) const {
  std::string list;
  for (const std::string_view name : names) {
    if (!name.empty()) list += fmt::format(" .{}", name);
  }
  refuse(fmt::format("needs {}{}", names.size() > 1 ? "one of" : "the modifier", list));
}

Type Lowering::peek_type() const {
  for (const std::string_view modifier : modifiers_) {
    if (const auto type = type_named(modifier)) {
      return *type == kF64 && context.module.doubles_are_floats ? kF32 : *type;
    }
  }
  refuse("its type is missing or not supported");
}

Type Lowering::take_type() {
  const Type type = peek_type();
  modifiers_.erase(std::find_if(modifiers_.begin(), modifiers_.end(), type_named));
  return type;
}

Type Lowering::take_type(std::initializer_list<Type> allowed) {
  const Type type = take_type();
  if (std::find(allowed.begin(), allowed.end(), type) == allowed.end()) {
    refuse("this type is not supported");
  }
  return type;
}

Type Lowering::take_integer_type(unsigned narrowest, unsigned widest) {
  const Type type = take_type();
  if (!type.is_integer() || type.bits < narrowest || type.bits > widest) {
    refuse("this type is not supported");
  }
  return type;
}

const Operand& Lowering::operand(std::size_t index) {
  if (index >= operand_count()) refuse(fmt::format("needs more than {} operands", operand_count()));
  operands_used_ = std::max(operands_used_, index + 1);
  return statement_.operands[index];
}

Symbol* Lowering::find_symbol(const Operand& name) const {
  if (name.kind != Operand::kName && name.kind != Operand::kElement) return nullptr;
  return context.symbols.find(name.name, statement_.scope);
}

const Symbol& Lowering::symbol(const Operand& name) const {
  if (const Symbol* found = find_symbol(name)) return *found;
  if (name.name.empty()) refuse("expected a register or a variable");
  if (name.name.starts_with('%') && name.name.find("cluster") != std::string_view::npos)
    refuse(fmt::format("'{}': {}", name.name, kNoClusters));
  refuse(fmt::format("'{}' is not declared, or not supported", name.name));
}

unsigned Lowering::find_declared(std::string_view name, Name::Kind kind,
                                 std::string_view what) const {
  const auto found = context.body.find(name, statement_.scope);
  if (!found || found->kind != kind) refuse(fmt::format("'{}' is not {}", name, what));
  return found->index;
}

Value Lowering::register_words(const Symbol& symbol, const Operand& name, Type type) const {
  if (symbol.space != Space::kReg || name.kind != Operand::kName) {
    refuse(fmt::format("'{}' is not a register", name.name));
  }
  const bool fits =
      symbol.type.bits == type.bits ||
      (allows_wide_registers_ && symbol.type.bits > type.bits && !type.is_predicate());
  if (!fits) {
    refuse(fmt::format(
        "'{}' is a .{} register, where {} is needed", name.name, symbol.variable->type,
        type.is_predicate() ? "a predicate" : fmt::format("one of {} bits", type.bits)));
  }
  const bool is_vector = symbol.vector_size > 1;
  const std::size_t element =
      is_vector || !name.selector.empty() ? element_named(name.selector) : 0;
  if (element >= symbol.vector_size) {
    refuse(fmt::format("'{}' has no element '.{}'", name.name, name.selector));
  }
  return Value(std::span(symbol.words).subspan(element * symbol.type.words(), symbol.type.words()));
}

Value Lowering::read(const Operand& source, Type type) {
  if (source.kind == Operand::kConstant) {
    const auto bits = source.constant.as(type);
    if (!bits) refuse("a constant does not suit this type");
    return Value::constant(*bits, type.words());
  }
  if (source.is_negated || (source.is_inverted && !type.is_predicate())) {
    refuse(fmt::format("'{}' cannot be negated here", source.name));
  }
  const Value value = read_name(source, type).resized(type.words());
  if (source.is_inverted) return !value[0];
  if (source.addend == 0) return value;
  if (!type.is_integer() || type.bits > 64) refuse("only an integer can have an offset");
  return emit.add(value, Value::constant(source.addend, value.size()));
}

Value Lowering::read_name(const Operand& source, Type type) {
  if (find_symbol(source) == nullptr && type.is_integer()) {
    if (const auto special = read_special_register(emit, source.name, source.selector))
      return *special;
  }
  const Symbol& named = symbol(source);
  if (named.space == Space::kReg || !type.is_integer()) return register_words(named, source, type);
  if (named.address.size() == 0 || !source.selector.empty()) {
    refuse(fmt::format("the address of '{}' cannot be taken here", source.name));
  }
  if (named.variable != nullptr && named.variable->is_reference) {
    return emit.compute({Opcode::kLdc, spec::LdcModifiers{spec::Size::kB32}},
                        {named.address, ir::constant(HEDDLE_BANK_USER, 0)});
  }
  if (named.variable != nullptr && named.variable->type.ends_with("ref"))
    refuse("of references, only .global textures and surfaces are supported");
  if (source.kind == Operand::kName) return named.address;
  if (named.variable == nullptr || source.elements.size() != 1) refuse("expected one array index");
  const Value index = read(source.elements[0], kS32);
  const unsigned stride = type_named(named.variable->type)->bytes();
  return emit.add(named.address, emit.multiply_wide(index, stride, true));
}

std::vector<Value> Lowering::read_vector(const Operand& source, Type type, unsigned count) {
  if (source.kind == Operand::kVector ? source.elements.size() != count : count > 4) {
    refuse(fmt::format("expected a vector of {}", count));
  }
  std::vector<Value> values;
  for (unsigned i = 0; i < count; ++i) {
    if (source.kind == Operand::kVector) {
      values.push_back(read(source.elements[i], type));
    } else {
      values.push_back(read(count == 1 ? source : with_element(source, i), type));
    }
  }
  return values;
}

void Lowering::write(const Operand& destination, Type type, const Value& value, bool is_extended) {
  if (destination.is_sink()) return;
  if (destination.is_inverted || destination.is_negated || destination.addend != 0) {
    refuse("a result needs a plain register");
  }
  const Symbol& named = symbol(destination);
  const Value words = register_words(named, destination, type);
  const Type held = is_extended && type.bits < 32 ? Type{type.kind, 32} : type;
  const Value result = named.type.bits > type.bits ? emit.extend(value, held, words.size()) : value;
  // Compilers put masks, counts and selectors in registers, and sequences are shorter for knowing.
  if (named.is_set_once && named.words.size() == 1 && result.immediate() && words[0].is_value() &&
      !type.is_predicate()) {
    find_symbol(destination)->words[0] = result[0];
  }
  emit.assign(words, result);
}

void Lowering::write_vector(const Operand& destination, Type type, std::span<const Value> values,
                            bool is_extended) {
  const bool is_listed = destination.kind == Operand::kVector;
  if (is_listed ? destination.elements.size() != values.size() : values.size() > 4) {
    refuse(fmt::format("expected a vector of {}", values.size()));
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    write(is_listed            ? destination.elements[i]
          : values.size() == 1 ? destination
                               : with_element(destination, i),
          type, values[i], is_extended);
  }
}

const Operand& Lowering::write_paired_predicate(Predicate value) {
  const Operand& results = operand(0);
  if (results.kind != Operand::kPair) return results;
  write(results.elements[1], kPred, value);
  return results.elements[0];
}

}  // namespace heddle::compiler::ptx
