// What only these chips, or only Heddle, would say. The tests know the answers.
#include <atomic>

#include "cases.cuh"

__global__ void take_lock(int* lock, int* count) {
  while (atomicCAS(lock, 0, 1) != 0) continue;  // The line that spins.
  ++*count;
  atomicExch(lock, 0);
}

CASE(lock) {
  take_lock<<<1, 32>>>(zeros<int>(1), zeros<int>(1));
  SHOW(cudaDeviceSynchronize());
}

__global__ void halve(double* value) { *value /= 2; }

CASE(doubles) {
  halve<<<1, 1>>>(zeros<double>(1));
  SHOW(cudaDeviceSynchronize());
}

__global__ void pass_time(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) continue;
}

static float milliseconds_of(bool copies, int kernels) {
  constexpr int kBytes = 1 << 18;
  static char *device = zeros<char>(kBytes), *host;
  static cudaStream_t streams[3];
  static cudaEvent_t start, stop;
  if (host == nullptr) {
    CHECK(cudaMallocHost(&host, kBytes));
    for (cudaStream_t& stream : streams) CHECK(cudaStreamCreate(&stream));
    for (cudaEvent_t* event : {&start, &stop}) CHECK(cudaEventCreate(event));
    pass_time<<<1, 1>>>(1);
  }
  CHECK(cudaEventRecord(start, cudaStreamLegacy));
  for (int i = 0; i < kernels; ++i) pass_time<<<1, 1, 0, streams[i]>>>(100000);
  if (copies) CHECK(cudaMemcpyAsync(device, host, kBytes, cudaMemcpyDefault, streams[2]));
  CHECK(cudaEventRecord(stop, cudaStreamLegacy));
  CHECK(cudaEventSynchronize(stop));
  float milliseconds;
  CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
  return milliseconds;
}

CASE(overlap) {
  printf("%f ", milliseconds_of(false, 1));
  printf("%f ", milliseconds_of(true, 0));
  printf("%f ", milliseconds_of(true, 1));
  printf("%f\n", milliseconds_of(false, 2));
}

// The callback holds its stream until the main thread has finished work in another.
CASE(waiting_callback) {
  static std::atomic<int> step;
  cudaStream_t held, other;
  for (cudaStream_t* stream : {&held, &other}) {
    CHECK(cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking));
  }
  const auto hold = [](void*) {
    for (step = 1; step != 2;) continue;
  };
  CHECK(cudaLaunchHostFunc(held, hold, nullptr));
  while (step != 1) cudaStreamQuery(held);
  pass_time<<<1, 1, 0, other>>>(100);
  SHOW(cudaStreamSynchronize(other));
  SHOW(cudaStreamQuery(held));
  step = 2;
  SHOW(cudaStreamSynchronize(held));
}

CASE(default_stream) {
  unsigned long long null_id, own_id;
  CHECK(cudaStreamGetId(nullptr, &null_id));
  CHECK(cudaStreamGetId(cudaStreamPerThread, &own_id));
  PRINT(null_id == own_id);
}

__global__ void chatter() { printf("thread %d has quite a lot to say\n", threadIdx.x); }

CASE(full_printf_buffer) {
  CHECK(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 256));
  chatter<<<1, 10>>>();
  CHECK(cudaDeviceSynchronize());
  chatter<<<1, 1>>>();
  CHECK(cudaDeviceSynchronize());
  chatter<<<1, 1>>>();  // Never waited for.
}
