// Compiles for the device that it finds, and asks for machine code in each of three ways.
#include <cuda.h>
#include <nvJitLink.h>
#include <nvrtc.h>

#include <cstdio>
#include <string>
#include <vector>

namespace {

const std::string kKernel =
    "__device__ int answer(); extern \"C\" __global__ void ask(int* out) { *out = answer(); }";

std::string answer(int value) {
  return "__device__ int answer() { return " + std::to_string(value) + "; }";
}

template <class Handle, class Result, class Byte>
std::string fetch(Handle handle, Result (*size_of)(Handle, size_t*), Result (*get)(Handle, Byte*)) {
  size_t size = 0;
  size_of(handle, &size);
  std::string bytes(size, 0);
  get(handle, bytes.data());
  return bytes;
}

nvrtcProgram compile(const std::string& source, std::vector<const char*> options) {
  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, source.c_str(), "source.cu", 0, nullptr, nullptr);
  nvrtcCompileProgram(program, options.size(), options.data());
  return program;
}

std::string cubin_of(nvrtcProgram program) {
  return fetch(program, nvrtcGetCUBINSize, nvrtcGetCUBIN);
}

std::string link(std::vector<const char*> options, nvJitLinkInputType type,
                 const std::vector<std::string>& inputs) {
  nvJitLinkHandle linker = nullptr;
  nvJitLinkCreate(&linker, options.size(), options.data());
  for (const std::string& input : inputs)
    nvJitLinkAddData(linker, type, input.data(), input.size(), "input");
  nvJitLinkComplete(linker);
  std::string cubin = fetch(linker, nvJitLinkGetLinkedCubinSize, nvJitLinkGetLinkedCubin);
  nvJitLinkDestroy(&linker);
  return cubin;
}

void run(const char* way, const std::string& cubin) {
  CUmodule module = nullptr;
  CUfunction ask = nullptr;
  CUdeviceptr out = 0;
  void* arguments[] = {&out};
  int value = 0;
  cuModuleLoadData(&module, cubin.data());
  cuModuleGetFunction(&ask, module, "ask");
  cuMemAlloc(&out, sizeof value);
  cuLaunchKernel(ask, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
  cuMemcpyDtoH(&value, out, sizeof value);
  std::printf("%s %d\n", way, value);
}

}  // namespace

int main() {
  int major = 0, minor = 0;
  CUcontext context = nullptr;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
  cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0);
  const std::string device = "sm_" + std::to_string(10 * major + minor), option = "-arch=" + device;
  const char* arch = option.c_str();
  std::puts(device.c_str());

  run("whole", cubin_of(compile(answer(42) + kKernel, {arch})));
  const auto unit = [&](const std::string& source) {
    return cubin_of(compile(source, {arch, "-rdc=true"}));
  };
  run("linked", link({arch}, NVJITLINK_INPUT_CUBIN, {unit(kKernel), unit(answer(43))}));
  const auto part = [&](const std::string& source) {
    return fetch(compile(source, {arch, "-dlto", "-rdc=true"}), nvrtcGetLTOIRSize, nvrtcGetLTOIR);
  };
  run("optimised", link({arch, "-lto"}, NVJITLINK_INPUT_LTOIR, {part(kKernel), part(answer(44))}));
}
