#include "firmware/driver/module.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "firmware/compiler/library/device_library.h"
#include "firmware/compiler/placement/placement.h"
#include "rtl/spec/isa.h"
#include "rtl/spec/readable_name.h"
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

/// In the fullest SM, if the launch has the chip to itself.
std::uint32_t warps_per_scheduler(const Properties& chip, const heddle_launch& launch) {
  const spec::Limits& limits = chip.limits;
  const spec::BlockNeeds needs = spec::needs_of(limits, launch);
  const std::uint64_t blocks = std::uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2];
  const std::uint32_t resident = std::min<std::uint64_t>(
      (blocks + limits.sms - 1) / limits.sms,
      spec::occupancy_of(limits, needs, launch.shared_carve_bytes).blocks_per_sm);
  const std::uint32_t warps = resident * spec::footprint_of(limits, needs).warps;
  return (warps + chip.schedulers - 1) / chip.schedulers;
}

}  // namespace

Module::Module(Context& context, compiler::Source source, compiler::Options options,
               const Module* sibling)
    : context_(context),
      managed_(sibling != nullptr ? sibling->managed_
                                  : std::make_shared<std::map<std::string, Buffer>>()) {
  const std::string name = source.name;
  options.library = compiler::device_library_ptx();
  source_ = compiler::open_module(std::move(source), limits(), options);
  for (std::size_t i = 0; i < interface().kernels.size(); ++i) {
    kernels_.try_emplace(interface().kernels[i].name, *this, i);
  }
  if (interface().address_bits == 32) {
    if (context.device().has_buffers_above_4_gb()) {
      throw InputError(name + " has 32-bit pointers, which cannot reach the memory that is " +
                       "allocated already; load it before allocating");
    }
    context.device().use_32_bit_addresses();
  }
  place_variables();
  initialise_variables(sibling == nullptr);
}

Kernel* Module::find_kernel(std::string_view name) {
  const auto found = kernels_.find(name);
  return found == kernels_.end() ? nullptr : &found->second;
}

std::optional<Symbol> Module::find_variable(std::string_view name) const {
  const auto found = symbols_.find(name);
  return found == symbols_.end() ? std::nullopt : std::optional(found->second);
}

void Module::place_variables() {
  Device& device = context_.device();
  std::uint64_t bank_bytes = 0, bank_alignment = 0;
  for (const compiler::Variable& variable : interface().variables) {
    if (variable.space != VariableSpace::kConstant) continue;
    bank_bytes = std::max(bank_bytes, variable.bank_offset + variable.size_bytes);
    bank_alignment = std::max<std::uint64_t>(bank_alignment, variable.alignment);
  }
  if (bank_bytes != 0) {
    constants_ = Buffer(device, Memory::kVideo, bank_bytes, bank_alignment, Use::kVariable);
    context_.clear(constants_.address(), bank_bytes);
  }
  for (const compiler::Variable& variable : interface().variables) {
    const bool is_ours =
        variable.name == compiler::kOutputVariable || variable.name == compiler::kHeapVariable;
    const auto allocate = [&](Memory memory) {
      return Buffer(device, memory, variable.size_bytes, variable.alignment,
                    is_ours ? Use::kDriver : Use::kVariable);
    };
    Address address = constants_.address() + variable.bank_offset;
    if (variable.space == VariableSpace::kManaged) {
      Buffer& shared = (*managed_)[variable.name];
      if (!shared) shared = allocate(Memory::kPinned);
      address = shared.address();
    } else if (variable.space == VariableSpace::kGlobal) {
      address = globals_.emplace_back(allocate(Memory::kVideo)).address();
      const std::uint64_t given = variable.initial.size();
      if (given < variable.size_bytes) context_.clear(address + given, variable.size_bytes - given);
    }
    symbols_[variable.name] = {address, variable.size_bytes};
    if (is_ours) continue;
    device.note_given(address, variable.size_bytes, spec::Origin::kVariable, {}, variable.name);
  }
}

void Module::initialise_variables(bool managed_too) {
  if (symbols_.empty()) return;
  for (const compiler::Variable& variable : interface().variables) {
    if (variable.space == VariableSpace::kManaged && !managed_too) continue;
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

void Kernel::check(const LaunchConfig& config) {
  using Reason = LaunchError::Reason;
  const auto refuse = [&](const std::string& cause, Reason reason = Reason::kInvalid) {
    throw LaunchError(
        fmt::format("cannot launch {}: {}", spec::readable_name(signature().name), cause), reason);
  };
  const heddle_launch launch = describe(config);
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
    refuse(*problem + "; --max-registers can make it fit", Reason::kOutOfRegisters);
  }
  if (!config.cooperative) return;
  const spec::Limits& limits = module_.limits();
  const std::uint64_t blocks = std::uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2];
  const std::uint32_t resident =
      limits.sms *
      spec::occupancy_of(limits, spec::needs_of(limits, launch), config.shared_carve_bytes)
          .blocks_per_sm;
  if (blocks > resident) {
    refuse(fmt::format("it is cooperative, and the chip holds only {} of its {} blocks at once",
                       resident, blocks),
           Reason::kNotResident);
  }
}

void Kernel::upload() {
  Context& context = module_.context_;
  const compiler::Kernel& code = compiled();
  std::vector<std::uint8_t> literals = code.constants;
  module_.relocate(literals, code.relocations);
  const std::vector<std::uint8_t> debug = code.debug.serialize();
  prints_ = refers_to(code, compiler::kOutputVariable);
  if (prints_) module_.connect(compiler::kOutputVariable, context.output().address());
  if (refers_to(code, compiler::kHeapVariable)) {
    module_.connect(compiler::kHeapVariable, context.heap());
  }

  std::vector<std::byte> image;
  append(image, std::as_bytes(std::span(code.code)));
  const std::size_t literals_start = append(image, std::as_bytes(std::span(literals)));
  const std::size_t debug_start = append(image, std::as_bytes(std::span(debug)));
  image_ = Buffer(context.device(), Memory::kVideo, image.size(), kSectionAlignment, Use::kDriver);
  literals_ = image_.address() + literals_start;
  debug_record_ = image_.address() + debug_start;
  context.write(image_.address(), image);
  context.settle();
}

Address Kernel::placed_code(const heddle_launch& launch) {
  Context& context = module_.context_;
  const Properties& chip = context.device().properties();
  const std::uint32_t warps = warps_per_scheduler(chip, launch);
  Buffer& buffer = placed_code_[warps];
  if (buffer) return buffer.address();
  const std::span<const std::uint64_t> code = compiled().code;
  const std::vector<spec::Placement> placements = compiler::place_registers(
      code, {chip.active_warps, chip.operand_entries, chip.last_result_entries}, warps);
  const std::span<const std::byte> bytes = std::as_bytes(std::span(placements));
  buffer = Buffer(context.device(), Memory::kVideo, code.size_bytes() + bytes.size(),
                  kSectionAlignment, Use::kDriver);
  context.write(buffer.address(), std::as_bytes(code));
  context.write(buffer.address() + code.size_bytes(), bytes);
  context.settle();
  return buffer.address();
}

void Kernel::launch(const LaunchConfig& config, std::span<const std::byte> parameters,
                    Queue queue) {
  if (parameters.size() != signature().parameter_bytes()) {
    throw InputError(fmt::format("{} takes {} bytes of parameters, not {}",
                                 spec::readable_name(signature().name),
                                 signature().parameter_bytes(), parameters.size()));
  }
  check(config);
  heddle_launch launch = describe(config);
  if (!image_) upload();
  Context& context = module_.context_;
  context.provide(queue, launch);
  launch.code_address = image_.address();
  if (context.device().properties().active_warps != 0) {
    launch.version = spec::kPlacedLaunchVersion;
    launch.code_address = placed_code(launch);
  }
  launch.banks[HEDDLE_BANK_LITERALS].address = literals_;
  launch.debug_record = debug_record_;
  context.device().launch(queue, launch, config.dynamic_shared_bytes, parameters,
                          config.cooperative);
  if (prints_) context.output().expect(queue);
}

}  // namespace heddle::driver
