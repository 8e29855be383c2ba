#pragma once

#include <optional>

#include "firmware/compiler/compiler.h"
#include "firmware/compiler/ir.h"
#include "firmware/compiler/ptx/module.h"
#include "firmware/compiler/ptx/routines.h"

namespace heddle::compiler {

/// A PTX module linked with the library. The library's functions and variables are numbered after
/// the module's own.
class Program {
 public:
  Program(Source source, std::string_view library);

  const ptx::Module& module() const { return module_; }
  const Interface& interface() const { return interface_; }
  /// The function that is `interface().kernels[index]`.
  std::uint32_t kernel_number(std::size_t index) const { return kernel_numbers_[index]; }
  const ptx::Variable& variable(std::uint32_t number) const;

  /// Found at the first call, as that reads every body.
  const std::vector<unsigned>& address_taken_functions() const;
  /// The function with the body that `number` declares. Throws InputError if there is none.
  std::uint32_t definition_of(std::uint32_t number) const;
  /// Library code has no places, as its lines would mean nothing to the user.
  ir::Function lower(std::uint32_t number, const Target& target, const Options& options,
                     ptx::Routines& routines) const;

 private:
  void describe_kernel(const ptx::Function& kernel);
  void describe_variable(const ptx::Variable& variable);
  void resolve(const ptx::AddressInitialiser& address, unsigned line, Variable& holder) const;

  ptx::Module module_;
  ptx::Module library_;  // Empty unless the module needs it.
  Interface interface_;
  std::vector<std::uint32_t> kernel_numbers_;
  mutable std::optional<std::vector<unsigned>> address_taken_;
};

}  // namespace heddle::compiler
