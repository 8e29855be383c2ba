// 8,192 threads add to one word of shared memory each turn, far faster than it can take them.
#include <cstdlib>

__global__ void count(int turns, int* total) {
  __shared__ int counter;
  if (threadIdx.x == 0) counter = 0;
  __syncthreads();
  for (int turn = 0; turn < turns; ++turn) atomicAdd(&counter, threadIdx.x & 3);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(total, counter);
}

int main(int, char** words) {
  int* total = nullptr;
  cudaMalloc(&total, sizeof(int));
  cudaMemset(total, 0, sizeof(int));
  count<<<32, 256>>>(std::atoi(words[1]), total);
  return cudaDeviceSynchronize() != cudaSuccess;
}
