#include "firmware/driver/module.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "firmware/compiler/library/device_library.h"
#include "rtl/spec/isa.h"
#include "rtl/spec/round_up.h"

namespace heddle::driver {
namespace {

using compiler::VariableSpace;

constexpr std::uint64_t kSectionAlignment = 256;
/// Deeper than the nested branches, loops and calls of any kernel that does not recurse.
constexpr std::uint32_t kFlowStackEntries = 256;

/// Returns where the section starts.
std::size_t append(std::vector<std::byte>& image, std::span<const std::byte> section) {
  const std::size_t start = round_up(image.size(), kSectionAlignment);
  image.resize(start);
  image.insert(image.end(), section.begin(), section.end());
  return start;
}

bool refers_to(const compiler::Kernel& kernel, std::string_view variable) {
  return std::any_of(kernel.relocations.begin(), kernel.relocations.end(),
                     [&](const auto& relocation) { return relocation.variable == variable; });
}

}  // namespace

Module::Module(Context& context, compiler::Source source, compiler::Options options)
    : context_(context) {
  options.library = compiler::device_library_ptx();
  source_ = compiler::open_module(std::move(source), context.device().properties().limits, options);
  for (std::size_t i = 0; i < interface().kernels.size(); ++i) kernels_.emplace_back(*this, i);
  if (interface().address_bits == 32) context.device().use_32_bit_addresses();
  place_variables();
  initialise_variables();
}

Kernel* Module::find_kernel(std::string_view name) {
  const auto found = std::find_if(kernels_.begin(), kernels_.end(), [&](const Kernel& kernel) {
    return kernel.signature().name == name;
  });
  return found == kernels_.end() ? nullptr : &*found;
}

std::optional<Symbol> Module::find_variable(std::string_view name) const {
  const auto found = symbols_.find(name);
  return found == symbols_.end() ? std::nullopt : std::optional(found->second);
}

void Module::place_variables() {
  const auto place = [&](VariableSpace space, Memory memory) {
    std::uint64_t size = 0, alignment = kSectionAlignment;
    std::vector<Symbol*> placed;
    for (const compiler::Variable& variable : interface().variables) {
      if (variable.space != space) continue;
      const std::uint64_t offset = space == VariableSpace::kConstant
                                       ? variable.bank_offset
                                       : round_up(size, std::max(variable.alignment, 16U));
      placed.push_back(&(symbols_[variable.name] = {offset, variable.size_bytes}));
      size = std::max(size, offset + variable.size_bytes);
      alignment = std::max<std::uint64_t>(alignment, variable.alignment);
    }
    if (size == 0) return Buffer();
    Buffer buffer(context_.device(), memory, size, alignment);
    for (Symbol* symbol : placed) symbol->address += buffer.address();
    if (memory == Memory::kVideo) context_.clear(buffer.address(), size);
    return buffer;
  };
  globals_ = place(VariableSpace::kGlobal, Memory::kVideo);
  managed_ = place(VariableSpace::kManaged, Memory::kPinned);
  constants_ = place(VariableSpace::kConstant, Memory::kVideo);
}

void Module::initialise_variables() {
  if (symbols_.empty()) return;
  for (const compiler::Variable& variable : interface().variables) {
    std::vector<std::uint8_t> bytes = variable.initial;
    relocate(bytes, variable.relocations);
    context_.write(symbols_[variable.name].address, std::as_bytes(std::span(bytes)));
  }
  context_.settle();
}

void Module::relocate(std::span<std::uint8_t> bytes,
                      std::span<const compiler::Relocation> relocations) const {
  for (const compiler::Relocation& relocation : relocations) {
    const std::optional<Symbol> symbol = find_variable(relocation.variable);
    if (!symbol) throw InputError(fmt::format("variable {} is not defined", relocation.variable));
    const std::uint64_t value = (symbol->address + relocation.addend) >> relocation.shift;
    std::memcpy(&bytes[relocation.offset], &value, relocation.size_bytes);
  }
}

void Module::connect(std::string_view variable, Address block) {
  context_.write(find_variable(variable)->address, std::as_bytes(std::span(&block, 1)));
}

const compiler::Signature& Kernel::signature() const { return module_.interface().kernels[index_]; }

const compiler::Kernel& Kernel::compiled() {
  if (!compiled_) {
    compiled_ = module_.source_->compile(index_);
    for (const std::string& warning : compiled_->warnings) {
      fmt::print(stderr, "heddle: warning: {}\n", warning);
    }
  }
  return *compiled_;
}

spec::BlockNeeds Kernel::needs(std::uint32_t threads, std::uint32_t dynamic_shared_bytes) {
  return spec::needs_of(module_.limits(), describe({.block = {threads, 1, 1},
                                                    .dynamic_shared_bytes = dynamic_shared_bytes}));
}

std::uint32_t Kernel::max_threads() {
  const spec::Limits& limits = module_.limits();
  std::uint32_t threads = limits.threads_per_block;
  while (threads >= spec::kWarpLanes &&
         spec::occupancy_of(limits, {threads, compiled().registers, 0}).blocks_per_sm == 0) {
    threads -= spec::kWarpLanes;
  }
  return signature().max_threads != 0 ? std::min(threads, signature().max_threads) : threads;
}

heddle_launch Kernel::describe(const LaunchConfig& config) {
  const compiler::Kernel& code = compiled();
  heddle_launch launch{};
  launch.version = HEDDLE_LAUNCH_VERSION;
  std::copy(config.grid.begin(), config.grid.end(), launch.grid);
  std::copy(config.block.begin(), config.block.end(), launch.block);
  launch.registers = code.registers;
  launch.shared_bytes =
      std::min<std::uint64_t>(std::uint64_t{code.shared_bytes} + config.dynamic_shared_bytes, ~0U);
  launch.shared_carve_bytes = config.shared_carve_bytes;
  launch.shared_bank_bytes = config.shared_bank_bytes;
  launch.local_bytes = round_up(code.local_bytes, 16);
  launch.flow_stack_entries = kFlowStackEntries;
  if (code.recursive) {
    const std::uint32_t stack_bytes = round_up(module_.context_.stack_bytes, 16);
    const std::uint32_t most =
        std::max(module_.limits().local_bytes_per_thread, launch.local_bytes);
    launch.local_bytes = std::min(launch.local_bytes + stack_bytes, most);
    // A call of the smallest frame, 8 bytes, may leave a return and a split branch or two.
    launch.flow_stack_entries += stack_bytes / 2;
  }
  launch.code_words = code.code.size();
  launch.banks[HEDDLE_BANK_LAUNCH].size_bytes =
      HEDDLE_PARAMETERS_OFFSET + signature().parameter_bytes();
  launch.banks[HEDDLE_BANK_LITERALS].size_bytes = code.constants.size();
  launch.banks[HEDDLE_BANK_USER] = {
      module_.constants_.address(),
      static_cast<std::uint32_t>(round_up(module_.constant_bytes(), 16)), 0};
  return launch;
}

void Kernel::check(const heddle_launch& launch) {
  const auto refuse = [&](const std::string& cause, bool out_of_registers = false) {
    throw LaunchError(fmt::format("cannot launch {}: {}", signature().name, cause),
                      out_of_registers);
  };
  heddle_launch without_registers = launch;
  without_registers.registers = 0;
  if (const auto problem = spec::launch_problem(module_.limits(), without_registers)) {
    refuse(*problem);
  }
  const std::uint32_t threads = launch.block[0] * launch.block[1] * launch.block[2];
  if (const std::uint32_t most = signature().max_threads; most != 0 && threads > most) {
    refuse(fmt::format("{} threads in a block are more than its .maxntid of {}", threads, most));
  }
  const auto& required = signature().required_block;
  if (required[0] != 0 && !std::equal(required.begin(), required.end(), launch.block)) {
    refuse(fmt::format("its .reqntid asks for blocks of {},{},{}", required[0], required[1],
                       required[2]));
  }
  if (const auto problem = spec::launch_problem(module_.limits(), launch)) {
    refuse(*problem + "; --max-registers can make it fit", true);
  }
}

void Kernel::upload() {
  Context& context = module_.context_;
  const compiler::Kernel& code = compiled();
  std::vector<std::uint8_t> literals = code.constants;
  module_.relocate(literals, code.relocations);
  const std::vector<std::uint8_t> debug = code.debug.serialize();
  prints_ = refers_to(code, compiler::kOutputVariable);
  if (prints_) module_.connect(compiler::kOutputVariable, context.output());
  if (refers_to(code, compiler::kHeapVariable)) {
    module_.connect(compiler::kHeapVariable, context.heap());
  }

  std::vector<std::byte> image;
  append(image, std::as_bytes(std::span(code.code)));
  const std::size_t literals_start = append(image, std::as_bytes(std::span(literals)));
  const std::size_t debug_start = append(image, std::as_bytes(std::span(debug)));
  image_ = Buffer(context.device(), Memory::kVideo, image.size());
  literals_ = image_.address() + literals_start;
  debug_record_ = image_.address() + debug_start;
  context.write(image_.address(), image);
  context.settle();
}

void Kernel::launch(const LaunchConfig& config, std::span<const std::byte> parameters,
                    Queue queue) {
  if (parameters.size() != signature().parameter_bytes()) {
    throw InputError(fmt::format("{} takes {} bytes of parameters, not {}", signature().name,
                                 signature().parameter_bytes(), parameters.size()));
  }
  heddle_launch launch = describe(config);
  check(launch);
  if (!image_) upload();
  Context& context = module_.context_;
  context.provide(queue, launch);
  launch.code_address = image_.address();
  launch.banks[HEDDLE_BANK_LITERALS].address = literals_;
  launch.debug_record = debug_record_;
  context.device().launch(queue, launch, config.dynamic_shared_bytes, parameters);
  if (prints_) context.expect_output(queue);
}

}  // namespace heddle::driver
