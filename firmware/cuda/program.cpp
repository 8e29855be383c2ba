#include "firmware/cuda/program.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <list>

#include "firmware/cuda/fat_binary.h"
#include "firmware/cuda/ptx_link.h"
#include "firmware/cuda/session.h"

namespace heddle::cuda {
namespace {

/// What nvcc's generated code registers.
struct FatBinaryWrapper {
  static constexpr std::uint32_t kMagic = 0x466243b1;
  static constexpr std::uint32_t kRelocatable = 2;
  std::uint32_t magic, version;
  const char* data;
  const char* const* units;  ///< If relocatable; ends with a null.
};

struct Variable {
  Program* program;
  std::string name;
};

struct Registry {
  std::list<Program> programs;
  std::map<const void*, Function*> functions;
  std::map<const void*, Variable> variables;
  std::vector<std::unique_ptr<driver::Module>> orphans;  ///< Of libraries that were unloaded.
};

Registry& registry() {
  static auto& registry = *new Registry;  // Needed before and after main.
  return registry;
}

compiler::Options compiler_options() {
  compiler::Options options;
  if (const char* most = std::getenv("HEDDLE_MAX_REGISTERS")) {
    options.max_registers = std::strtoul(most, nullptr, 10);
  }
  const char* arithmetic = std::getenv("HEDDLE_FLOAT");
  options.tesla_float = arithmetic != nullptr && arithmetic == std::string_view("tesla");
  options.cache_folder = compiler::default_cache_folder();
  return options;
}

std::string ptx_in(const std::string& name, std::string_view bytes) {
  const FatBinary binary(name, bytes);
  if (!binary.has_ptx()) {
    say_once(fmt::format("{} {}", name, kNoPtxAdvice));
    throw Error{cudaErrorNoKernelImageForDevice};
  }
  return binary.ptx();
}

compiler::Source read_wrapper(const FatBinaryWrapper& wrapper) {
  require(wrapper.magic == FatBinaryWrapper::kMagic, cudaErrorInvalidKernelImage);
  const std::string name = fmt::format("{}.ptx", program_invocation_short_name);
  if (wrapper.version != FatBinaryWrapper::kRelocatable)
    return {name, ptx_in(program_invocation_short_name, image_at(wrapper.data))};
  std::vector<std::string> units;
  for (const char* const* unit = wrapper.units; *unit != nullptr; ++unit) {
    units.push_back(ptx_in(program_invocation_short_name, image_at(*unit)));
  }
  return {name, link_ptx(name, units)};
}

driver::Module& loaded(Session& session, Program* program) {
  const auto& programs = registry().programs;
  require(std::any_of(programs.begin(), programs.end(), [&](auto& p) { return &p == program; }),
          cudaErrorInvalidResourceHandle);
  if (!program->module) {
    program->module = std::make_unique<driver::Module>(session.context, program->read_source(),
                                                       compiler_options());
    for (const auto& [name, pointer] : program->managed_pointers) {
      if (const auto symbol = program->module->find_variable(name))
        *pointer = pointer_to(symbol->address);
    }
  }
  return *program->module;
}

Function& add_function(Program& program, std::string_view name) {
  Function& function = program.functions[std::string(name)];
  function.program = &program;
  function.name = name;
  registry().functions[&function] = &function;
  return function;
}

Program& program_of(void** handle) { return *reinterpret_cast<Program*>(handle); }

}  // namespace

std::string_view image_at(const void* image) {
  const char* bytes = static_cast<const char*>(image);
  // No magic holds a zero, so short text is never read past its end.
  if (strnlen(bytes, 4) < 4) return bytes;
  if (std::memcmp(bytes, &FatBinaryWrapper::kMagic, 4) == 0) {
    return image_at(static_cast<const FatBinaryWrapper*>(image)->data);
  }
  if (const auto size = FatBinary::size_from_header({bytes, FatBinary::kHeaderBytes})) {
    return {bytes, *size};
  }
  if (std::memcmp(bytes, ELFMAG, SELFMAG) != 0) return bytes;
  Elf64_Ehdr header;
  std::memcpy(&header, bytes, sizeof header);
  return {bytes, header.e_shoff + std::size_t{header.e_shnum} * header.e_shentsize};
}

Program& load_program(Session& session, compiler::Source source) {
  if (FatBinary::size_from_header(source.bytes)) source.bytes = ptx_in(source.name, source.bytes);
  Program& program = registry().programs.emplace_back();
  program.read_source = [source = std::move(source)] { return source; };
  try {
    loaded(session, &program);
    return program;
  } catch (...) {
    remove_program(&program);
    throw;
  }
}

void remove_program(Program* program) {
  Registry& known = registry();
  std::erase_if(known.functions,
                [&](const auto& entry) { return entry.second->program == program; });
  std::erase_if(known.variables,
                [&](const auto& entry) { return entry.second.program == program; });
  require(known.programs.remove_if([&](const Program& each) { return &each == program; }) != 0,
          cudaErrorInvalidResourceHandle);
}

Function& find_function(Session& session, Program* program, std::string_view name) {
  driver::Kernel* kernel = loaded(session, program).find_kernel(name);
  require(kernel != nullptr, cudaErrorSymbolNotFound);
  Function& function = add_function(*program, name);
  function.kernel = kernel;
  return function;
}

driver::Symbol find_variable(Session& session, Program* program, std::string_view name) {
  const auto symbol = loaded(session, program).find_variable(name);
  require(symbol.has_value(), cudaErrorSymbolNotFound);
  return *symbol;
}

Function& function_of(Session& session, const void* key) {
  require(key != nullptr, cudaErrorInvalidDeviceFunction);
  const auto found = registry().functions.find(key);
  require(found != registry().functions.end(), cudaErrorInvalidResourceHandle);
  Function& function = *found->second;
  if (function.kernel != nullptr) return function;
  return find_function(session, function.program, std::string(function.name));
}

driver::Symbol symbol_of(Session& session, const void* key) {
  if (const auto found = registry().variables.find(key); found != registry().variables.end()) {
    return find_variable(session, found->second.program, found->second.name);
  }
  // A managed variable has no shadow: it is named by its own address.
  for (Program& program : registry().programs) {
    for (const auto& [name, pointer] : program.managed_pointers) {
      if (key == *pointer || key == pointer) return find_variable(session, &program, name);
    }
  }
  throw Error{cudaErrorInvalidSymbol};
}

void unload_programs() {
  registry().orphans.clear();
  for (Program& program : registry().programs) {
    for (auto& entry : program.functions) entry.second.kernel = nullptr;
    program.module.reset();
  }
}

}  // namespace heddle::cuda

using namespace heddle::cuda;

// What nvcc's generated code calls, as crt/host_runtime.h declares it.
#pragma GCC visibility push(default)
extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  Program* program = nullptr;
  locked([&] {
    program = &registry().programs.emplace_back();
    program->read_source = [wrapper] {
      return read_wrapper(*static_cast<const FatBinaryWrapper*>(wrapper));
    };
  });
  return reinterpret_cast<void**>(program);
}

void __cudaRegisterFatBinaryEnd(void**) {}

void __cudaUnregisterFatBinary(void** handle) {
  locked([&] {
    Program& program = program_of(handle);
    // Its kernels may still be running, so its memory stays on the chip.
    registry().orphans.push_back(std::move(program.module));
    remove_program(&program);
  });
}

void __cudaRegisterFunction(void** handle, const char* stub, char*, const char* name, int, uint3*,
                            uint3*, dim3*, dim3*, int*) {
  locked([&] { registry().functions[stub] = &add_function(program_of(handle), name); });
}

void __cudaRegisterVar(void** handle, char* shadow, char*, const char* name, int, size_t, int,
                       int) {
  locked([&] { registry().variables[shadow] = {&program_of(handle), name}; });
}

void __cudaRegisterManagedVar(void** handle, void** pointer, char*, const char* name, int, size_t,
                              int, int) {
  locked([&] { program_of(handle).managed_pointers[name] = pointer; });
}

char __cudaInitModule(void** handle) {
  return with_session([&](Session& s) { loaded(s, &program_of(handle)); }) == cudaSuccess ? 1 : 0;
}

// The stub serves as the handle, so that all that can fail is left to the launch.
cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  *kernel = static_cast<cudaKernel_t>(const_cast<void*>(stub));
  return cudaSuccess;
}

}  // extern "C"
#pragma GCC visibility pop
