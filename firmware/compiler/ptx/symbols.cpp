#include "firmware/compiler/ptx/symbols.h"

#include <fmt/core.h>

#include <algorithm>

#include "firmware/compiler/limits.h"
#include "rtl/spec/input_error.h"
#include "rtl/spec/launch.h"

namespace heddle::compiler::ptx {

bool can_be_parameter(const Variable& variable) {
  if (variable.space != Space::kReg) return true;
  const Type type = type_named(variable.type).value_or(kB64);
  return !type.is_predicate() && (type.bits >= 32 || variable.size_bytes == type.bytes());
}

Symbols::Symbols(const Module& module, const Function& function, const Body& body, Emitter& emit)
    : module_(module), function_(function), body_(body), emit_(emit) {
  for (const Statement& statement : body.statements) survey(statement);
  declare_parameters();
  const auto uses_stack = [](const Statement& statement) {
    return statement.opcode == "alloca" || statement.opcode.starts_with("stack");
  };
  if (std::ranges::any_of(body.statements, uses_stack)) emit.open_stack();
}

void Symbols::survey(const Statement& statement) {
  if (statement.operands.empty()) return;
  count_writes(statement.operands.front());
  if (statement.opcode == "mov" || statement.opcode == "cvta") {
    moved_names_.insert(statement.operands.back().name);
  }
}

void Symbols::count_writes(const Operand& operand) {
  if (operand.kind == Operand::kAddress) return;
  ++writes_[operand.name];
  for (const Operand& element : operand.elements) count_writes(element);
}

void Symbols::declare_parameters() {
  if (function_.is_kernel) {
    const auto offsets = packed_offsets(function_.parameters);
    for (std::size_t i = 0; const Variable& parameter : function_.parameters) {
      if (parameter.alignment > kMaxKernelParameterAlignment) {
        throw InputError(module_.file, parameter.line,
                         fmt::format("a kernel's parameter is aligned to at most {} bytes",
                                     kMaxKernelParameterAlignment));
      }
      outside_body_[parameter.name] = {.space = Space::kParam,
                                       .variable = &parameter,
                                       .address = HEDDLE_PARAMETERS_OFFSET + offsets[i++]};
    }
    return;
  }
  std::size_t count = 0;
  for (const Variable& parameter : function_.parameters) count += words_of(parameter);
  const ir::Words received = emit_.receive_parameters(count);
  const auto declare = [&](const Variable& parameter) -> Symbol& {
    const Type type = type_named(parameter.type).value_or(kB64);
    if (!can_be_parameter(parameter)) {
      throw InputError(module_.file, parameter.line, "this kind of register cannot be a parameter");
    }
    const bool is_register = parameter.space == Space::kReg;
    return outside_body_[parameter.name] =
               allocate(parameter, type, is_register ? parameter.size_bytes / type.bytes() : 1);
  };
  for (const Variable& result : function_.results) declare(result);
  for (auto next = received.begin(); const Variable& parameter : function_.parameters) {
    write_parameter(declare(parameter), {next, next + words_of(parameter)});
    next += words_of(parameter);
  }
}

Symbol Symbols::allocate(const Variable& variable, Type type, unsigned vector_size) {
  Symbol symbol{variable.space, &variable, type, vector_size};
  const auto refuse_above = [&](std::uint64_t bytes, std::uint64_t limit, const char* what) {
    if (bytes <= limit) return;
    throw InputError(
        module_.file, variable.line,
        fmt::format("'{}' takes {} past the limit of {} bytes", variable.name, what, limit));
  };
  if (variable.space == Space::kParam) {
    refuse_above(variable.size_bytes, kMaxParameterBytes, "a call's parameters");
    if (moved_names_.contains(variable.name)) symbol.space = Space::kLocal;
  }
  if (symbol.space == Space::kLocal) {
    const std::uint64_t size_bytes = round_up(variable.size_bytes, 4);
    frame_bytes_ = round_up(frame_bytes_, variable.alignment) + size_bytes;
    refuse_above(frame_bytes_, kMaxFrameBytes, "local memory");
    symbol.address = emit_.allocate_frame(size_bytes, std::max(variable.alignment, 4U));
  } else if (type.is_predicate()) {
    symbol.words = {emit_.new_predicate()};
    symbol.vector_size = 1;
  } else {
    symbol.words.resize(variable.space == Space::kReg ? vector_size * type.words()
                                                      : words_of(variable));
    for (ir::Operand& word : symbol.words) word = emit_.new_register();
  }
  return symbol;
}

Symbol Symbols::of_module(unsigned variable) const {
  Symbol symbol{module_.variables[variable].space, &module_.variables[variable]};
  symbol.address = ir::operand(ir::Kind::kVariable, variable);
  if (symbol.space == Space::kGlobal) {
    symbol.address.append(ir::operand(ir::Kind::kVariableHigh, variable));
  }
  return symbol;
}

Symbol* Symbols::find(std::string_view name, unsigned scope) {
  const auto declared = body_.find(name, scope);
  if (declared && declared->kind != Name::kVariable) return nullptr;
  if (declared) {
    const auto [entry, is_new] =
        in_body_.try_emplace(std::uint64_t{declared->index} << 32 | declared->in_range);
    if (!is_new) return &entry->second;
    const Declarator& declarator = body_.variables[declared->index];
    const auto hoisted =
        module_.variable_declared_at.find(declarator.name.data() - module_.text.data());
    if (hoisted != module_.variable_declared_at.end())
      return &(entry->second = of_module(hoisted->second));
    entry->second = allocate(declarator.variable, declarator.type, declarator.vector_size);
    entry->second.is_set_once = writes_[name] == 1;
    return &entry->second;
  }
  if (const auto found = outside_body_.find(name); found != outside_body_.end())
    return &found->second;
  const std::string key(name);
  if (const auto found = module_.variable_index.find(key); found != module_.variable_index.end()) {
    return &(outside_body_[name] = of_module(found->second));
  }
  if (const auto found = module_.function_index.find(key); found != module_.function_index.end()) {
    return &(outside_body_[name] = {.space = Space::kGeneric,
                                    .address = ir::operand(ir::Kind::kFunction, found->second)});
  }
  return nullptr;
}

ir::Words Symbols::read_parameter(const Symbol& parameter) {
  if (parameter.space == Space::kReg) return parameter.words;
  return read_parameter(parameter, 0, words_of(*parameter.variable));
}

ir::Words Symbols::read_parameter(const Symbol& parameter, unsigned first, unsigned count) {
  const Native load(Opcode::kLd, spec::LdModifiers{spec::Space::kLocal, spec::Size::kB32});
  ir::Words words;
  for (unsigned i = first; i < first + count; ++i) {
    words.push_back(parameter.space == Space::kLocal
                        ? emit_.compute(load, {parameter.address, 4 * i})[0]
                        : parameter.words[i]);
  }
  return words;
}

void Symbols::write_parameter(const Symbol& parameter, const ir::Words& words, unsigned first) {
  const Native store(Opcode::kSt, spec::StModifiers{spec::Space::kLocal, spec::Size::kB32});
  for (unsigned i = 0; i < words.size(); ++i) {
    if (parameter.space == Space::kLocal) {
      emit_.perform(store, {parameter.address, 4 * (first + i), words[i]});
    } else {
      emit_.assign(parameter.words.at(first + i), words[i]);
    }
  }
}

ir::Words Symbols::read_results() {
  ir::Words words;
  for (const Variable& result : function_.results) {
    const ir::Words more = read_parameter(outside_body_.at(result.name));
    words.insert(words.end(), more.begin(), more.end());
  }
  return words;
}

}  // namespace heddle::compiler::ptx
