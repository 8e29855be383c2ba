#include "firmware/cuda/program.h"

#include <elf.h>
#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "firmware/compiler/limits.h"
#include "firmware/cuda/contexts.h"
#include "firmware/cuda/cubin.h"
#include "firmware/cuda/fat_binary.h"
#include "firmware/cuda/ptx_link.h"
#include "firmware/cuda/ptx_options.h"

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
  Owned<Program> programs;
  std::unordered_map<const void*, Entry*> stubs;
  std::unordered_map<const void*, Variable> variables;
  std::vector<Program*> unregistered;
};

Registry& registry() {
  static auto& registry = *new Registry;  // Needed before and after main.
  return registry;
}

Image image_in(const std::string& name, std::string_view fat_binary) {
  const FatBinary binary(name, fat_binary);
  if (!binary.has_ptx()) {
    say_once(fmt::format("{} {}", name, kNoPtxAdvice));
    throw Error{cudaErrorNoKernelImageForDevice};
  }
  return {{name, binary.ptx()}, binary.ptx_options()};
}

Image read_wrapper(const FatBinaryWrapper& wrapper) {
  require(wrapper.magic == FatBinaryWrapper::kMagic, cudaErrorInvalidKernelImage);
  const std::string name = fmt::format("{}.ptx", program_invocation_short_name);
  if (wrapper.version != FatBinaryWrapper::kRelocatable) {
    Image image = image_in(program_invocation_short_name, image_at(wrapper.data));
    image.source.name = name;
    return image;
  }
  std::vector<std::string> units;
  std::string options;
  for (const char* const* unit = wrapper.units; *unit != nullptr; ++unit) {
    Image image = image_in(program_invocation_short_name, image_at(*unit));
    units.push_back(std::move(image.source.bytes));
    options += ' ' + image.options;
  }
  return {{name, link_ptx(name, units)}, options};
}

const driver::Module* any_module_of(const Program& program) {
  return program.modules.empty() ? nullptr : &program.modules.begin()->second->code;
}

/// Forgets what shared libraries registered before they were closed. Their kernels may still be
/// running, so one that is on the chip stays there until its context ends.
void forget_unregistered() {
  Registry& known = registry();
  for (Program* program : std::exchange(known.unregistered, {})) {
    std::erase_if(known.stubs, [&](const auto& stub) { return &stub.second->program == program; });
    std::erase_if(known.variables,
                  [&](const auto& each) { return each.second.program == program; });
    if (program->modules.empty()) known.programs.remove(program);
  }
}

Program& program_of(void** handle) { return Program::of(handle); }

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

Image unpack(compiler::Source source) {
  if (FatBinary::size_from_header(source.bytes)) return image_in(source.name, source.bytes);
  if (auto ptx = ptx_in_cubin(source.bytes)) source.bytes = std::move(*ptx);
  return {std::move(source)};
}

compiler::Source read_source(const char* path) {
  std::ifstream file(&at(path), std::ios::binary);
  require(file.is_open(), cudaErrorFileNotFound);
  std::string bytes;
  // Reading on past the limit would only delay the refusal.
  for (std::array<char, 1 << 16> piece; file && bytes.size() <= compiler::kMaxModuleBytes;)
    bytes.append(piece.data(), file.read(piece.data(), piece.size()).gcount());
  require(!file.bad(), cudaErrorFileNotFound);
  return {path, std::move(bytes)};
}

Program& load_program(Session& session, Image image) {
  auto program = std::make_unique<Program>();
  program->read_image = [image = std::move(image)] { return image; };
  program->module_in(session);
  return *registry().programs.adopt(std::move(program));
}

void unload_program(Process& process, Program& program) {
  if (program.owner != nullptr) {
    program.modules.at(program.owner)->session.wait_idle();
  } else {
    wait_for_all_sessions(process);
  }
  for (const auto& [key, module] : program.modules) {
    Session& session = module->session;
    std::erase_if(session.texture_references, [&, own = module.get()](const auto& entry) {
      if (entry.second.module == own) session.textures.erase(entry.second.object);
      return entry.second.module == own;
    });
  }
  registry().programs.remove(&program);
}

void unload_programs(const Session& session) {
  std::vector<const Program*> ended;
  for (const auto& [handle, program] : registry().programs) {
    program->modules.erase(&session);
    if (program->owner == &session) ended.push_back(handle);
  }
  for (const Program* program : ended) registry().programs.remove(program);
}

Entry& entry_of(const void* key) {
  require(key != nullptr, cudaErrorInvalidDeviceFunction);
  if (const auto stub = registry().stubs.find(key); stub != registry().stubs.end())
    return *stub->second;
  const Function* function = Function::find(key);
  return function != nullptr ? function->entry : Entry::of(key);
}

Function& function_of(Session& session, const void* key) {
  if (Function* function = Function::find(key)) return *function;
  const Entry& entry = entry_of(key);
  return entry.program.module_in(session).function(entry.name);
}

driver::Symbol symbol_of(Session& session, const void* key) {
  if (const auto found = registry().variables.find(key); found != registry().variables.end()) {
    return found->second.program->module_in(session).variable(found->second.name);
  }
  // A managed variable has no shadow: it is named by its own address.
  const std::optional<driver::Allocation> managed = session.device.find(address_of(key));
  require(managed && managed->use == driver::Use::kVariable && managed->host == key,
          cudaErrorInvalidSymbol);
  return {managed->address, managed->size_bytes};
}

}  // namespace heddle::cuda

using namespace heddle::cuda;

CUmod_st::CUmod_st(Program& program, Session& session, heddle::compiler::Source source,
                   const heddle::compiler::Options& options)
    : program(program),
      session(session),
      code(session.context, std::move(source), options, any_module_of(program)),
      caches_loads(options.default_load_cache == "ca") {}

Function& CUmod_st::function(const std::string& name) {
  if (const auto known = functions.find(name); known != functions.end()) return known->second;
  heddle::driver::Kernel& kernel = at(code.find_kernel(name), cudaErrorSymbolNotFound);
  return functions.try_emplace(name, program.entry(name), *this, kernel).first->second;
}

heddle::driver::Symbol CUmod_st::variable(std::string_view name) const {
  const auto symbol = code.find_variable(name);
  require(symbol.has_value(), cudaErrorSymbolNotFound);
  return *symbol;
}

CUmod_st& CUlib_st::module_in(Session& session) {
  if (const auto known = modules.find(&session); known != modules.end()) return *known->second;
  Image image = read_image();
  auto module = std::make_unique<CUmod_st>(*this, session, std::move(image.source),
                                           compiler_options(image.options));
  for (const auto& [name, pointer] : managed_pointers) {
    if (const auto symbol = module->code.find_variable(name))
      *pointer = pointer_to(symbol->address);
  }
  return *(modules[&session] = std::move(module));
}

Entry& CUlib_st::entry(const std::string& name) {
  return entries.try_emplace(name, *this, name).first->second;
}

// What nvcc's generated code calls, as crt/host_runtime.h declares it.
#pragma GCC visibility push(default)
extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  Program* program = nullptr;
  locked([&] {
    forget_unregistered();
    program = registry().programs.add();
    program->is_registered = true;
    program->read_image = [wrapper] {
      return read_wrapper(*static_cast<const FatBinaryWrapper*>(wrapper));
    };
  });
  return reinterpret_cast<void**>(program);
}

void __cudaRegisterFatBinaryEnd(void**) {}

// At exit this comes before some static destructors, which may still launch its kernels.
void __cudaUnregisterFatBinary(void** handle) {
  locked([&] { registry().unregistered.push_back(&program_of(handle)); });
}

void __cudaRegisterFunction(void** handle, const char* stub, char*, const char* name, int, uint3*,
                            uint3*, dim3*, dim3*, int*) {
  locked([&] { registry().stubs[stub] = &program_of(handle).entry(name); });
}

void __cudaRegisterVar(void** handle, char* shadow, char*, const char* name, int, size_t, int,
                       int) {
  locked([&] { registry().variables[shadow] = {&program_of(handle), name}; });
}

void __cudaRegisterManagedVar(void** handle, void** pointer, char*, const char* name, int, size_t,
                              int, int) {
  locked([&] {
    program_of(handle).managed_pointers[name] = pointer;
    registry().variables[pointer] = {&program_of(handle), name};
  });
}

char __cudaInitModule(void** handle) {
  return with_session([&](Session& s) { program_of(handle).module_in(s); }) == cudaSuccess ? 1 : 0;
}

// The stub serves as the handle, so that all that can fail is left to the launch.
cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  *kernel = static_cast<cudaKernel_t>(const_cast<void*>(stub));
  return cudaSuccess;
}

}  // extern "C"
#pragma GCC visibility pop
