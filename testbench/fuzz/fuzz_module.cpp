// Reads and compiles PTX, .hasm or .hbin: the seeds decide which.
#include "firmware/compiler/compiler.h"
#include "rtl/spec/input_error.h"
#include "tlm/chips/chip.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace heddle;
  static const compiler::Target kTargets[] = {model::load_chip("gk104").limits,
                                              model::load_chip("gt200").limits};
  try {
    const auto module = compiler::open_module({"input", {data, size}}, kTargets[size % 2], {});
    for (std::size_t i = 0; i < module->interface().kernels.size(); ++i) module->compile(i);
  } catch (const InputError&) {
    // Refusal is an answer. Any other exception is a finding.
  }
  return 0;
}
