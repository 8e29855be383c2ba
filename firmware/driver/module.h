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
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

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
  bool cooperative = false;  ///< All its blocks are resident at once, and may wait for each other.
};

/// The chip cannot run this launch.
class LaunchError : public InputError {
 public:
  enum class Reason {
    kInvalid,
    kOutOfRegisters,  ///< Nothing else is wrong with it.
    kNotResident,     ///< It is cooperative, and has more blocks than the chip holds.
  };

  LaunchError(const std::string& cause, Reason reason) : InputError(cause), reason(reason) {}
  Reason reason;
};

class Kernel {
 public:
  Kernel(Module& module, std::size_t index) : module_(module), index_(index) {}

  Module& module() const { return module_; }
  const compiler::Signature& signature() const;
  /// Compiles the kernel at the first call.
  const compiler::Kernel& compiled();
  bool is_compiled() const { return compiled_.has_value(); }
  spec::BlockNeeds needs(std::uint32_t threads, std::uint32_t dynamic_shared_bytes);
  /// The largest block that can be launched.
  std::uint32_t max_threads();

  /// Whether it may call printf or assert. Known after its first launch.
  bool prints() const { return prints_; }

  /// Throws LaunchError if the chip cannot run this.
  void check(const LaunchConfig& config);
  /// `parameters` are laid out as the signature says. Throws LaunchError or OutOfMemory.
  void launch(const LaunchConfig& config, std::span<const std::byte> parameters, Queue queue = {});

 private:
  heddle_launch describe(const LaunchConfig& config);
  void upload();
  /// A copy of the code, followed by the placements that suit this launch.
  Address placed_code(const heddle_launch& launch);

  Module& module_;
  std::size_t index_;
  std::optional<compiler::Kernel> compiled_;
  Buffer image_;                                 ///< Code, literals and debug record.
  std::map<std::uint32_t, Buffer> placed_code_;  ///< By the warps that a scheduler has.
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
  /// A `sibling` is the same module in another context, whose managed variables this one shares.
  /// Throws InputError.
  Module(Context& context, compiler::Source source, compiler::Options options = {},
         const Module* sibling = nullptr);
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
  void initialise_variables(bool managed_too);
  void relocate(std::span<std::uint8_t> bytes,
                std::span<const compiler::Relocation> relocations) const;
  /// Points a variable of the device library at its block.
  void connect(std::string_view variable, Address block);

  Context& context_;
  std::unique_ptr<compiler::Module> source_;
  std::unordered_map<std::string_view, Kernel> kernels_;
  std::map<std::string, Symbol, std::less<>> symbols_;
  std::vector<Buffer> globals_;
  std::shared_ptr<std::map<std::string, Buffer>> managed_;
  Buffer constants_;
};

}  // namespace heddle::driver
