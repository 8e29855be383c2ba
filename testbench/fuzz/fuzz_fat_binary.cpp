#include "firmware/cuda/fat_binary.h"
#include "rtl/spec/input_error.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    const heddle::cuda::FatBinary binary("input", {data, size});
    if (binary.has_ptx()) binary.ptx();
  } catch (const heddle::InputError&) {
    // Refusal is an answer. Any other exception is a finding.
  }
  return 0;
}
