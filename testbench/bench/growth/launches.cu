// Usage: launches COUNT BLOCKS
#include <cstdlib>

__global__ void count(unsigned* counts) { ++counts[blockIdx.x * blockDim.x + threadIdx.x]; }

int main(int, char* argv[]) {
  const int launches = std::atoi(argv[1]), blocks = std::atoi(argv[2]);
  unsigned* counts = nullptr;
  cudaMalloc(&counts, blocks * 64 * sizeof *counts);
  for (int i = 0; i < launches; ++i) count<<<blocks, 64>>>(counts);
  return cudaDeviceSynchronize();
}
