// Device printf, assert and malloc, and kernels that other simulators got wrong.
#include <cooperative_groups.h>

#include <cassert>

#include "cases.cuh"

__noinline__ __device__ void report(int i, float f, long long wide, double d, char c) {
  printf("%d %f %lld %c %e %u %.2f\n", i, f, wide, c, d, i * 3u, f * 2);
}
__global__ void interleave(int i) { report(i, i / 4.0f, -(1ll << 40) * i, 1e-3 * i, 'a' + i); }

CASE(printf_interleaves_floats_and_integers_from_a_called_function) {
  for (int i = 1; i < 4; ++i) interleave<<<1, 1>>>(i);
  CHECK(cudaDeviceSynchronize());
}

__global__ void formats(const char* nothing, int* returned) {
  returned[0] = printf("plain\n");
  returned[1] = printf("[%*d] [%-8s] [%.3s] [%5c] 100%%\n", 6, 42, "left", "truncated", 'x');
  returned[2] = printf(nothing);
  printf("%p %s %lu %llx %o %hu %a %G\n", reinterpret_cast<void*>(0x1234), nothing, 1ul << 35,
         ~0ull, 8, 65537, 0.75, 1e-10);
}

CASE(printf_takes_every_conversion) {
  int* returned = zeros<int>(3);
  formats<<<1, 1>>>(nullptr, returned);
  for (int value : download(returned, 3)) PRINT(value);
}

__global__ void count_lanes() { printf("block %d lane %d\n", blockIdx.x, threadIdx.x); }

CASE(printf_keeps_the_lanes_of_a_warp_in_order) {
  count_lanes<<<1, 5>>>();
  CHECK(cudaDeviceSynchronize());
}

__global__ void say_then_assert(int limit) {
  if (threadIdx.x == 0) printf("before\n");
  __syncthreads();
  assert(threadIdx.x < limit);
}

CASE(a_failed_assertion_keeps_earlier_output) {
  say_then_assert<<<1, 4>>>(2);
  SHOW(cudaDeviceSynchronize());
}

__global__ void churn(int rounds, int* wrong) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  for (int round = 0; round < rounds; ++round) {
    const int words = 1 + (id * 7 + round * 13) % 90;
    int* block = static_cast<int*>(malloc(words * 4));
    if (block == nullptr || reinterpret_cast<size_t>(block) % 16 != 0) {
      atomicAdd(wrong, 1);
      return;
    }
    for (int i = 0; i < words; ++i) block[i] = id;
    __syncthreads();
    for (int i = 0; i < words; ++i) atomicAdd(wrong, block[i] != id);
    free(block);
  }
}

CASE(threads_get_blocks_of_their_own_from_malloc) {
  int* wrong = zeros<int>(1);
  churn<<<3, 70>>>(3, wrong);
  PRINT(download(wrong, 1)[0]);
}

__global__ void exhaust(int* got) {
  got[0] = malloc(64 << 20) != nullptr;
  for (int round = 0; round < 8; ++round) {
    void* small[4];
    for (void*& block : small) block = malloc(1 << 20);
    for (void* block : small) free(block);
    void* large = malloc(5 << 20);
    got[1] += large != nullptr;
    free(large);
  }
  free(nullptr);
}

CASE(freed_heap_is_joined_and_used_again) {
  int* got = zeros<int>(2);
  exhaust<<<1, 1>>>(got);
  for (int value : download(got, 2)) PRINT(value);
  SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
}

__global__ void scattered(int* out) {
  if ((0x8421a053u >> threadIdx.x % 32 & 1) == 0) return;
  const auto group = cooperative_groups::coalesced_threads();
  out[threadIdx.x] = group.thread_rank() + 100 * group.size() + 10000 * group.shfl(threadIdx.x, 3) +
                     1000000 * group.shfl_down(threadIdx.x, 2) + group.ballot(threadIdx.x & 1);
}

CASE(coalesced_threads_gathers_scattered_lanes) {
  int* out = zeros<int>(50);
  scattered<<<1, 50>>>(out);
  PRINT(checksum(download(out, 50)));
}

__global__ void reverse(int* out) {
  extern __shared__ int tile[];
  tile[threadIdx.x] = blockIdx.x * 1000 + threadIdx.x;
  __syncthreads();
  out[blockIdx.x * blockDim.x + threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}

CASE(blocks_need_not_fill_their_warps) {
  for (int threads : {1, 31, 33, 63, 65, 511}) {
    int* out = zeros<int>(3 * threads + 32);
    reverse<<<3, threads, threads * 4>>>(out);
    printf("%d threads: %08x\n", threads, checksum(download(out, 3 * threads + 32)));
  }
}

__noinline__ __device__ int depth_of(int n, volatile int* sink) {
  volatile int frame[8];
  frame[n & 7] = n;
  if (n > 0) *sink = depth_of(n - 1, sink);
  return frame[n & 7] + *sink;
}
__global__ void recurse(int n, int* out) { out[1] = depth_of(n, out); }

CASE(the_stack_limit_bounds_recursion) {
  int* out = zeros<int>(2);
  CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 12000));
  recurse<<<1, 1>>>(100, out);
  PRINT(download(out, 2)[1]);
  recurse<<<1, 1>>>(100000, out);
  SHOW(cudaDeviceSynchronize());
}

__global__ void speak() { printf("device\n"); }

CASE(output_appears_at_each_kind_of_wait) {
  int *data = zeros<int>(1), *spare = zeros<int>(1), value;
  cudaEvent_t event;
  CHECK(cudaEventCreate(&event));
  const auto after = [](cudaError_t error, const char* what) {
    printf("%s %d\n", what, error);
    CHECK(cudaDeviceSynchronize());
  };
  speak<<<1, 1>>>(), after(cudaGetLastError(), "nothing");
  speak<<<1, 1>>>(), after(cudaStreamSynchronize(nullptr), "stream");
  speak<<<1, 1>>>(), cudaEventRecord(event), after(cudaEventSynchronize(event), "event");
  speak<<<1, 1>>>(), after(cudaMemcpy(&value, data, 4, cudaMemcpyDeviceToHost), "download");
  speak<<<1, 1>>>(), after(cudaMemcpy(data, &value, 4, cudaMemcpyHostToDevice), "upload");
  speak<<<1, 1>>>(), after(cudaMemcpy(data, spare, 4, cudaMemcpyDeviceToDevice), "move");
  speak<<<1, 1>>>(), after(cudaMemset(data, 0, 4), "fill");
  speak<<<1, 1>>>(), after(cudaFree(spare), "free");
  speak<<<1, 1>>>(), after(cudaDeviceReset(), "reset");
  speak<<<1, 1>>>();
}

__constant__ char constant_text[] = "constant";
__global__ void more_formats(int n) {
  printf("%s|%lf|%5.1f|%-+6d|%#o|%llu|%hd|%lx|%08.3f|%i\n", constant_text, 1.5, -0.04f, n, n,
         1ull << 63, 70000, -1l, 3.14159, -n);
  printf("%f %f %e %g\n", 1.0f / (n - n), sqrtf(-n), 1e-310, 1e100);
  printf("no newline, ");
  printf("%c%c\n", 'o', 256 + 'k');
}

CASE(printf_takes_flags_and_odd_numbers) {
  more_formats<<<1, 1>>>(9);
  CHECK(cudaDeviceSynchronize());
}
