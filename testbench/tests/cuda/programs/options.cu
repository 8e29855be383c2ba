// Prints what the options for ptxas have made of a kernel that wants many registers.
#include <cstdio>

__global__ void reverse(volatile float* data) {
  float kept[40];
#pragma unroll
  for (int i = 0; i < 40; ++i) kept[i] = data[i];
#pragma unroll
  for (int i = 0; i < 40; ++i) data[i] = kept[39 - i];
}

int main() {
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, reverse);
  printf("%d %d\n", attributes.numRegs, attributes.cacheModeCA);
}
