#include "firmware/compiler/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "firmware/compiler/abi.h"
#include "firmware/compiler/ptx/lower.h"
#include "rtl/spec/input_error.h"

namespace heddle::compiler {
namespace {

std::string type_of(const ptx::Variable& parameter) {
  if (!parameter.is_array) return parameter.type;
  const unsigned element_bits = std::max(std::atoi(parameter.type.c_str() + 1), 8);
  return fmt::format("{}[{}]", parameter.type, parameter.size_bytes * 8 / element_bits);
}

}  // namespace

Program::Program(Source source, std::string_view library)
    : module_(ptx::parse_module(std::move(source.bytes), std::move(source.name))) {
  if (!library.empty() && !std::ranges::all_of(module_.functions, &ptx::Function::is_defined)) {
    library_ = ptx::parse_module(std::string(library), "the device library");
  }
  interface_.address_bits = module_.address_bits;
  interface_.ptx_target = module_.target;
  for (std::uint32_t number = 0; number < module_.functions.size(); ++number) {
    const ptx::Function& function = module_.functions[number];
    if (!function.is_kernel || !function.is_defined()) continue;
    kernel_numbers_.push_back(number);
    describe_kernel(function);
  }
  for (const ptx::Variable& variable : module_.variables) describe_variable(variable);
  for (const ptx::Variable& variable : library_.variables) describe_variable(variable);
}

const ptx::Variable& Program::variable(std::uint32_t number) const {
  const std::size_t own = module_.variables.size();
  return number < own ? module_.variables[number] : library_.variables[number - own];
}

const std::vector<unsigned>& Program::address_taken_functions() const {
  if (!address_taken_) address_taken_ = ptx::address_taken_functions(module_);
  return *address_taken_;
}

std::uint32_t Program::definition_of(std::uint32_t number) const {
  if (number >= module_.functions.size() || module_.functions[number].is_defined()) return number;
  const ptx::Function& declared = module_.functions[number];
  const auto found = library_.function_index.find(declared.name);
  if (found == library_.function_index.end()) {
    throw InputError(module_.file, declared.line,
                     fmt::format("function {} is called but not defined", declared.name));
  }
  if (module_.address_bits != library_.address_bits) {
    throw InputError(
        module_.file, declared.line,
        fmt::format("{} needs .address_size {}", declared.name, library_.address_bits));
  }
  return module_.functions.size() + found->second;
}

ir::Function Program::lower(std::uint32_t number, const Target& target, const Options& options,
                            ptx::Routines& routines) const {
  const std::size_t own = module_.functions.size();
  if (number < own)
    return ptx::lower(module_, module_.functions[number], target, options, routines);

  ir::Function function =
      ptx::lower(library_, library_.functions[number - own], target, {}, routines);
  for (ir::Block& block : function.blocks) {
    for (ir::Instruction& in : block.code) {
      in.place = {.opcode = in.place.opcode};
      if (in.opcode == ir::Opcode::kTrap && function.name == "__assertfail") {
        in.modifiers = spec::TrapModifiers{spec::Trap::kAssert}.pack();
      }
    }
  }
  for_each_source(function, [&](ir::Operand& word) {
    if (word.is(ir::Kind::kFunction) && !ptx::Routines::is_routine(word.value)) word.value += own;
    if (word.is(ir::Kind::kVariable) || word.is(ir::Kind::kVariableHigh))
      word.value += module_.variables.size();
  });
  return function;
}

void Program::describe_kernel(const ptx::Function& kernel) {
  Signature& signature = interface_.kernels.emplace_back();
  signature.name = kernel.name;
  const std::vector<std::uint32_t> offsets = ptx::packed_offsets(kernel.parameters);
  for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
    const ptx::Variable& parameter = kernel.parameters[i];
    signature.parameters.push_back({parameter.name, type_of(parameter), offsets[i],
                                    static_cast<std::uint32_t>(parameter.size_bytes)});
  }
  if (kernel.max_threads) signature.max_threads = ptx::volume(*kernel.max_threads);
  if (kernel.required_threads) signature.required_block = *kernel.required_threads;
}

void Program::describe_variable(const ptx::Variable& variable) {
  if (variable.space == ptx::Space::kShared || variable.is_extern) return;
  Variable& described = interface_.variables.emplace_back();
  described.name =
      variable.is_reference ? reference_variable(variable.name, variable.type) : variable.name;
  if (variable.is_managed) described.space = VariableSpace::kManaged;
  if (variable.space == ptx::Space::kConstant) {
    described.space = VariableSpace::kConstant;
    described.bank_offset = variable.bank_offset;
  }
  described.size_bytes = variable.size_bytes;
  described.alignment = variable.alignment;
  described.initial = variable.initial;
  for (const ptx::AddressInitialiser& address : variable.addresses)
    resolve(address, variable.line, described);
}

void Program::resolve(const ptx::AddressInitialiser& address, unsigned line,
                      Variable& holder) const {
  holder.initial.resize(
      std::max<std::size_t>(holder.initial.size(), address.offset + address.size_bytes));
  const auto store = [&](std::uint64_t base) {
    const std::uint64_t value = (base + address.addend) >> 8 * address.first_byte;
    std::memcpy(&holder.initial[address.offset], &value, address.size_bytes);
  };
  if (const auto function = module_.function_index.find(address.symbol);
      function != module_.function_index.end()) {
    return store(abi::function_pointer(function->second));
  }
  const auto found = module_.variable_index.find(address.symbol);
  const ptx::Variable* named =
      found == module_.variable_index.end() ? nullptr : &variable(found->second);
  if (named == nullptr || named->is_extern || named->is_reference ||
      named->space == ptx::Space::kShared) {
    throw InputError(
        module_.file, line,
        fmt::format("{} is no function, .global or .const variable that this module defines",
                    address.symbol));
  }
  if (named->space == ptx::Space::kConstant && !address.generic) return store(named->bank_offset);
  holder.relocations.push_back(
      {address.offset, address.size_bytes, 8 * address.first_byte, address.symbol, address.addend});
}

}  // namespace heddle::compiler
