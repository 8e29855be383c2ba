#include <cstdio>

__global__ void greet(int number) { printf("hello from %d\n", number); }

int main() {
  greet<<<1, 1>>>(7);
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
