// Every unit is at work in the first launch. In the second, only one thread of the last SM does
// anything. The argument "fault" makes that thread fault, and "crash" the program itself.
#include <cstdio>

__global__ void tour(cudaTextureObject_t texture, float* data) {
  __shared__ float table[64 * 32];
  const unsigned thread = threadIdx.x;
  float value = data[thread] + tex1Dfetch<float>(texture, thread + 512) + thread;
  if (thread % 2 == 0) {
#pragma unroll 1
    for (unsigned i = 0; i < blockDim.x / 32; ++i) value = __sinf(value) * 0.1;
  } else {
    value = value + data[blockDim.x];
  }
  table[thread * 32] = value;
  __syncthreads();
  for (unsigned i = thread; i < 1024; i += blockDim.x) data[i] += table[(thread ^ 1) * 32];
}

__global__ void last_sm(unsigned* out, bool faults) {
  unsigned sm, sms;
  asm("mov.u32 %0, %%smid; mov.u32 %1, %%nsmid;" : "=r"(sm), "=r"(sms));
  if (sm + 1 == sms && threadIdx.x == 37) out[faults ? 1 << 28 : 0] = __brev(sm);
}

int main(int argc, char* argv[]) {
  const char ending = argc > 1 ? argv[1][0] : 0;
  float* data;
  cudaMalloc(&data, 1 << 16);
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {data, cudaCreateChannelDesc<float>(), 4096};
  const cudaTextureDesc sampling{};
  cudaTextureObject_t texture;
  cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  tour<<<1, 64>>>(texture, data);
  last_sm<<<64, 64>>>(reinterpret_cast<unsigned*>(data), ending == 'f');
  cudaDeviceSynchronize();
  printf("%p\n", data);
  if (ending == 'c') __builtin_trap();
}
