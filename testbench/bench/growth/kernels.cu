// kernels FILE COUNT RUNS: loads a module and launches its kernels k0, k1 and so on, RUNS times.
#include <cuda.h>

#include <cstdlib>
#include <string>

int main(int /*count*/, char** words) {
  void* data = nullptr;
  if (cudaMalloc(&data, 8) != cudaSuccess) return 1;
  void* arguments[] = {&data};
  for (int run = 0; run < std::atoi(words[3]); ++run) {
    CUmodule module;
    if (cuModuleLoad(&module, words[1]) != CUDA_SUCCESS) return 1;
    for (int index = 0; index < std::atoi(words[2]); ++index) {
      CUfunction kernel;
      if (cuModuleGetFunction(&kernel, module, ("k" + std::to_string(index)).c_str()) ||
          cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr)) {
        return 1;
      }
    }
  }
  return cudaDeviceSynchronize();
}
