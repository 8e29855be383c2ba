#include "firmware/cuda/jit.h"

#include <fmt/core.h>

#include <cstring>

#include "firmware/cuda/session.h"
#include "firmware/cuda/tables.h"

namespace heddle::cuda {

Jit::Jit(unsigned count, const CUjit_option* options, void** values) {
  require(count == 0 || (options != nullptr && values != nullptr));
  for (unsigned i = 0; i < count; ++i) take(options[i], values[i]);
  info_.append({});
  errors_.append({});
}

void Jit::take(CUjit_option option, void*& value) {
  const auto number = static_cast<unsigned>(address_of(value));
  const auto add = [&](std::string_view name) {
    ptxas_options_ += fmt::format(" -{}={}", name, number);
  };
  switch (option) {
    case CU_JIT_MAX_REGISTERS:
      return add("maxrregcount");
    case CU_JIT_THREADS_PER_BLOCK:
    case CU_JIT_MAX_THREADS_PER_BLOCK:
      return add("maxntid");
    case CU_JIT_MIN_CTA_PER_SM:
      return add("minnctapersm");
    case CU_JIT_OPTIMIZATION_LEVEL:
      return add("O");
    case CU_JIT_GENERATE_DEBUG_INFO:
      if (number != 0) ptxas_options_ += " -g";
      return;
    case CU_JIT_CACHE_MODE:
      require(number <= CU_JIT_CACHE_OPTION_CA);
      if (number != 0)
        ptxas_options_ += number == CU_JIT_CACHE_OPTION_CG ? " -dlcm=cg" : " -dlcm=ca";
      return;
    case CU_JIT_INFO_LOG_BUFFER:
    case CU_JIT_ERROR_LOG_BUFFER:
      (option == CU_JIT_INFO_LOG_BUFFER ? info_ : errors_).text = static_cast<char*>(value);
      return;
    case CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES:
    case CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES: {
      Log& log = option == CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES ? info_ : errors_;
      log.size = &value;
      log.room_bytes = number;
      return;
    }
    case CU_JIT_LOG_VERBOSE:
      is_verbose_ = number != 0;
      return;
    case CU_JIT_WALL_TIME:
      wall_time_ = &value;
      return;
    // The target is the chip, lines are always kept, and the rest concern NVIDIA's compiler alone.
    case CU_JIT_TARGET_FROM_CUCONTEXT:
    case CU_JIT_TARGET:
    case CU_JIT_FALLBACK_STRATEGY:
    case CU_JIT_GENERATE_LINE_INFO:
    case CU_JIT_NEW_SM3X_OPT:
    case CU_JIT_FAST_COMPILE:
    case CU_JIT_POSITION_INDEPENDENT_CODE:
    case CU_JIT_SPLIT_COMPILE:
      return;
    default:
      require(option < CU_JIT_NUM_OPTIONS);
      if (number != 0) refuse(name_in(kJitOptions, option));
  }
}

void Jit::Log::append(std::string_view message) {
  if (text == nullptr || room_bytes == 0) return;
  filled_bytes += message.copy(text + filled_bytes, room_bytes - 1 - filled_bytes);
  text[filled_bytes] = '\0';
  *size = pointer_to(filled_bytes);
}

void Jit::run(Body<> work) {
  const auto start = std::chrono::steady_clock::now();
  try {
    work();
  } catch (const InputError& error) {
    errors_.append(error.what());
    throw;
  }
  spent_ += std::chrono::steady_clock::now() - start;
  if (wall_time_ != nullptr) *wall_time_ = pointer_to(std::bit_cast<std::uint32_t>(spent_.count()));
}

void Jit::describe(const compiler::Signature& signature, const compiler::Kernel& kernel) {
  for (const std::string& warning : kernel.warnings)
    info_.append(fmt::format("warning: {}\n", warning));
  if (!is_verbose_) return;
  info_.append(fmt::format("{}: {} registers, {} bytes of shared and {} of local memory\n",
                           signature.name, kernel.registers, kernel.shared_bytes,
                           kernel.local_bytes));
}

Program& load_program(Session& session, compiler::Source source, Jit jit) {
  Program* program = nullptr;
  try {
    jit.run([&] {
      Image image = unpack(std::move(source));
      image.options += jit.ptxas_options();
      program = &load_program(session, std::move(image));
      if (!jit.has_log()) return;
      driver::Module& code = program->module_in(session).code;
      for (const compiler::Signature& signature : code.interface().kernels) {
        jit.describe(signature, code.find_kernel(signature.name)->compiled());
      }
    });
  } catch (const InputError&) {
    if (program != nullptr) unload_program(session.process, *program);
    throw;
  }
  return *program;
}

}  // namespace heddle::cuda
