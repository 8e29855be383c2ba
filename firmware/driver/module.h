// Loads PTX, native assembly or a native binary onto a device, and launches its kernels:
//
//   Context context(device);
//   Module module(context, {"add.ptx", text});
//   module.find_kernel("add")->launch({.grid = {4, 1, 1}, .block = {128, 1, 1}}, parameters);
//   context.finish();  // Then see device.failure().
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "firmware/compiler/compiler.h"
#include "firmware/driver/context.h"
#include "firmware/driver/device.h"
#include "rtl/spec/input_error.h"

namespace heddle::driver {

class Module;

struct LaunchConfig {
  std::array<std::uint32_t, 3> grid{1, 1, 1};
  std::array<std::uint32_t, 3> block{1, 1, 1};
  std::uint32_t dynamic_shared_bytes = 0;
  std::uint32_t shared_carve_bytes = 0;  ///< The split with L1 that is preferred; 0: the default.
  std::uint32_t shared_bank_bytes = 4;
};

/// The chip cannot run this launch.
class LaunchError : public InputError {
 public:
  LaunchError(const std::string& cause, bool out_of_registers)
      : InputError(cause), out_of_registers(out_of_registers) {}
  bool out_of_registers;  ///< Nothing else is wrong with it.
};

class Kernel {
 public:
  Kernel(Module& module, std::size_t index) : module_(module), index_(index) {}

  Module& module() const { return module_; }
  const compiler::Signature& signature() const;
  /// Compiles the kernel at the first call.
  const compiler::Kernel& compiled();
  spec::BlockNeeds needs(std::uint32_t threads, std::uint32_t dynamic_shared_bytes);
  /// The largest block that can be launched.
  std::uint32_t max_threads();

  /// `parameters` are laid out as the signature says. Throws LaunchError or OutOfMemory.
  void launch(const LaunchConfig& config, std::span<const std::byte> parameters, Queue queue = {});

 private:
  heddle_launch describe(const LaunchConfig& config);
  void check(const heddle_launch& launch);
  void upload();

  Module& module_;
  std::size_t index_;
  std::optional<compiler::Kernel> compiled_;
  Buffer image_;  ///< Code, literals and debug record.
  Address literals_ = 0, debug_record_ = 0;
  bool prints_ = false;
};

struct Symbol {
  Address address = 0;
  std::uint64_t size_bytes = 0;
};

/// Its memory is freed with it, so wait for its kernels first.
class Module {
 public:
  /// Places and initialises the variables. The device library is added to `options`.
  /// Throws InputError.
  Module(Context& context, compiler::Source source, compiler::Options options = {});
  Module(const Module&) = delete;

  const compiler::Interface& interface() const { return source_->interface(); }
  /// Null if there is none of that name.
  Kernel* find_kernel(std::string_view name);
  std::optional<Symbol> find_variable(std::string_view name) const;
  std::uint32_t constant_bytes() const { return constants_.size_bytes(); }

 private:
  friend class Kernel;

  const spec::Limits& limits() const { return context_.device().properties().limits; }
  void place_variables();
  void initialise_variables();
  void relocate(std::span<std::uint8_t> bytes,
                std::span<const compiler::Relocation> relocations) const;
  /// Points a variable of the device library at its block.
  void connect(std::string_view variable, Address block);

  Context& context_;
  std::unique_ptr<compiler::Module> source_;
  std::deque<Kernel> kernels_;
  std::map<std::string, Symbol, std::less<>> symbols_;
  Buffer globals_, managed_, constants_;
};

}  // namespace heddle::driver
