// With linked_part.cu, for -rdc: both have a string, a static and a template of the same name.
#include <cstdio>

extern __device__ int counter;
extern __device__ int (*chosen)(int);
__device__ int twice(int x);
void run_part();

static __device__ int own = 1;
template <class T>
__noinline__ __device__ T square(T x) {
  return x * x;
}

static __global__ void show() {
  printf("main %d %d %d\n", own++, twice(square(counter)), chosen(4));
}

int main() {
  run_part();
  show<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
