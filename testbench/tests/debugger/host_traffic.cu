// Uses host memory in each way that a recording must follow. Usage: host_traffic [LAUNCHES]
#include <cstdio>
#include <cstdlib>

constexpr int kCount = 256;

__global__ void scale(float* values, float factor) {
  values[blockIdx.x * blockDim.x + threadIdx.x] *= factor;
}
__global__ void greet() {
  printf("block %d has %s\n", blockIdx.x, blockIdx.x % 2 ? "this" : "another");
}
__global__ void answer(volatile int* words) {
  words[0] = 1;
  while (words[1] == 0) continue;
  words[2] = words[1] + 1;
}
void CUDART_CB add_one(void* values) {
  for (int i = 0; i < kCount; ++i) ++static_cast<float*>(values)[i];
}

int main(int argc, char* argv[]) {
  float pageable[kCount], *pinned, *device;
  cudaMallocHost(&pinned, sizeof pageable);
  cudaMalloc(&device, 2 * sizeof pageable);
  cudaStream_t streams[2];
  cudaEvent_t event;
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  cudaEventCreate(&event);

  float sum = 0;
  for (int round = 0; round < 3; ++round) {
    for (int i = 0; i < kCount; ++i) pinned[i] = pageable[i] = round + i;
    cudaMemcpyAsync(device, pinned, sizeof pageable, cudaMemcpyDefault, streams[0]);
    scale<<<4, kCount / 4, 0, streams[0]>>>(device, 3);
    cudaEventRecord(event, streams[0]);
    cudaMemcpyAsync(device + kCount, pageable, sizeof pageable, cudaMemcpyDefault, streams[1]);
    cudaStreamWaitEvent(streams[1], event);
    cudaMemcpyAsync(pinned, device, sizeof pageable, cudaMemcpyDefault, streams[1]);
    cudaLaunchHostFunc(streams[1], add_one, pinned);
    for (int i = 0; i < 3; ++i) scale<<<4, kCount / 4, 0, streams[1]>>>(pinned, 2);
    cudaMemcpy(pageable, device + kCount, sizeof pageable, cudaMemcpyDefault);
    sum += pinned[1] + pageable[1];
  }

  volatile int* words;
  cudaMallocHost((void**)&words, 3 * sizeof(int));
  words[0] = words[1] = 0;
  answer<<<1, 1>>>(words);
  while (words[0] == 0) cudaStreamQuery(0);
  words[1] = 41;
  greet<<<4, 1>>>();
  cudaDeviceSynchronize();

  for (int i = 0; i < (argc > 1 ? std::atoi(argv[1]) : 0); ++i)
    scale<<<4, kCount / 4>>>(device, -1);
  cudaMemcpy(pageable, device, sizeof pageable, cudaMemcpyDefault);
  printf("%g %d %g\n", sum, words[2], pageable[1]);
}
