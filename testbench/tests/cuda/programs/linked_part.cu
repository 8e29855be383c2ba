#include <cstdio>

__device__ int twice(int x) { return 2 * x; }
__device__ int counter = 2;
__device__ int (*chosen)(int) = twice;

static __device__ int own = 5;
template <class T>
__noinline__ __device__ T square(T x) {
  return x * x;
}

static __global__ void show() { printf("part %d %d\n", square(own++), counter++); }

void run_part() { show<<<1, 1>>>(); }
