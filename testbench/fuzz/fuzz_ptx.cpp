// Parses and lowers PTX, and stops before the passes: many more inputs a second than fuzz_module.
#include "firmware/compiler/ptx/lower.h"
#include "rtl/spec/input_error.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace heddle::compiler;
  try {
    const ptx::Module module = ptx::parse_module({data, size}, "input");
    ptx::address_taken_functions(module);
    for (const ptx::Function& function : module.functions) {
      if (function.is_defined())
        ptx::lower(module, function, {.capability = size % 2 ? 13U : 30U}, false);
    }
  } catch (const heddle::InputError&) {
    // Refusal is an answer. Any other exception is a finding.
  }
  return 0;
}
