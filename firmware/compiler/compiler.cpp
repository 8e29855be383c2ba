#include "firmware/compiler/compiler.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "compiler_digest.h"
#include "firmware/compiler/abi.h"
#include "firmware/compiler/code_cache.h"
#include "firmware/compiler/hasm.h"
#include "firmware/compiler/pipeline.h"
#include "rtl/spec/input_error.h"
#include "rtl/spec/variable_use.h"

namespace heddle::compiler {
namespace {

class NativeModule : public Module {
 public:
  explicit NativeModule(Binary binary) : binary_(std::move(binary)) {}

  const Interface& interface() const override { return binary_.interface; }
  Kernel compile(std::size_t index) override { return binary_.kernels.at(index); }

 private:
  Binary binary_;
};

class PtxModule : public Module {
 public:
  PtxModule(Source source, const Target& target, const Options& options)
      : program_(std::move(source), options.library),
        target_(target),
        options_(options),
        cache_(options.cache_folder) {}

  const Interface& interface() const override { return program_.interface(); }

  Kernel compile(std::size_t index) override {
    std::vector<std::string> warnings;
    const unsigned registers =
        register_cap(program_.module().functions[program_.kernel_number(index)], warnings);
    Kernel kernel = find_or_compile(index, registers);
    kernel.warnings = std::move(warnings);
    return kernel;
  }

 private:
  Kernel find_or_compile(std::size_t index, unsigned registers) {
    if (options_.cache_folder.empty() || options_.print_pass)
      return compile_kernel(program_, index, target_, options_, registers);
    const std::uint64_t key = key_of(index, registers);
    if (std::optional<Kernel> found = cache_.find(key)) return std::move(*found);
    Kernel kernel = compile_kernel(program_, index, target_, options_, registers);
    cache_.store(key, kernel);
    return kernel;
  }

  std::uint64_t key_of(std::size_t index, unsigned registers) {
    static_assert(std::has_unique_object_representations_v<Target>);
    const std::hash<std::string_view> hash;
    if (module_key_.empty()) {
      const ptx::Module& module = program_.module();
      module_key_ = fmt::format(
          "{} {} {} {} {} {} {} {},{},{},{}", hash(compiler_digest()[0].contents),
          hash(module.text), hash(module.file), hash(options_.library),
          hash({reinterpret_cast<const char*>(&target_), sizeof target_}), options_.tesla_float,
          options_.fuse_multiply_add, options_.default_load_cache, options_.default_store_cache,
          options_.forced_load_cache, options_.forced_store_cache);
    }
    return hash(fmt::format("{} {} {}", module_key_, index, registers));
  }

  unsigned register_cap(const ptx::Function& kernel, std::vector<std::string>& warnings) const {
    const unsigned most = std::min<unsigned>(target_.registers_per_thread, spec::kZeroRegister);
    const unsigned asked =
        kernel.max_registers != 0 ? kernel.max_registers : options_.max_registers;
    unsigned cap = asked != 0 ? std::clamp(asked, abi::kMinRegisters, most) : most;
    if (asked != 0 && cap != asked) {
      warnings.push_back(
          fmt::format("{}: {} {} is {} of {} registers, which is used instead", kernel.name,
                      kernel.max_registers != 0 ? ".maxnreg" : "--max-registers", asked,
                      asked > cap ? "above the chip's cap" : "below the compiler's minimum", cap));
    }

    const auto shape = kernel.required_threads ? kernel.required_threads : kernel.max_threads;
    const std::uint32_t threads =
        std::min(shape ? ptx::volume(*shape) : options_.max_threads, target_.threads_per_block);
    if (threads == 0) return cap;
    const auto blocks_with = [&](unsigned registers) {
      return spec::occupancy_of(target_, {threads, registers, 0}).blocks_per_sm;
    };
    unsigned blocks = kernel.min_blocks_per_sm != 0 ? kernel.min_blocks_per_sm
                                                    : std::max(options_.min_blocks_per_sm, 1U);
    if (blocks > 1 && blocks > blocks_with(abi::kMinRegisters)) {
      warnings.push_back(fmt::format(
          "{}: .minnctapersm {} is ignored, as an SM cannot hold so many blocks of {} threads",
          kernel.name, blocks, threads));
      blocks = 1;
    }
    while (cap > abi::kMinRegisters && blocks_with(cap) < blocks) --cap;
    return cap;
  }

  const Program program_;
  const Target target_;
  const Options options_;
  CodeCache cache_;
  std::string module_key_;
};

/// Nothing for PTX.
std::optional<Binary> read_native(const Source& source) {
  if (source.bytes.size() > kMaxModuleBytes) {
    throw InputError(fmt::format("{} is over the limit of {} bytes", source.name, kMaxModuleBytes));
  }
  if (source.bytes.starts_with("\177ELF")) return read_hbin(source);
  if (is_hasm(source.bytes)) return read_hasm(source);
  return std::nullopt;
}

}  // namespace

std::unique_ptr<Module> open_module(Source source, const Target& target, const Options& options) {
  std::optional<Binary> binary = read_native(source);
  if (!binary) return std::make_unique<PtxModule>(std::move(source), target, options);
  if (binary->chip_address_bits < target.address_bits) {
    throw InputError(
        fmt::format("{}: this code is for a chip with {}-bit addresses, and this chip's have {}; "
                    "assemble it again with --chip",
                    source.name, binary->chip_address_bits, target.address_bits));
  }
  return std::make_unique<NativeModule>(std::move(*binary));
}

Binary assemble(Source source, const Target& target, const Options& options) {
  if (std::optional<Binary> binary = read_native(source)) return std::move(*binary);
  PtxModule module(std::move(source), target, options);
  Binary binary{target.address_bits, module.interface(), {}};
  for (std::size_t i = 0; i < binary.interface.kernels.size(); ++i) {
    // Native files know nothing of PTX's variables. These strings come last.
    std::erase_if(
        binary.kernels.emplace_back(module.compile(i)).debug.strings,
        [](const std::string& text) { return text.starts_with(spec::VariableUse::kMark); });
  }
  return binary;
}

}  // namespace heddle::compiler
