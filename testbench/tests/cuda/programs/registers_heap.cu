// Registers a small piece of the heap, whose page also holds what is not the program's to read.
#include <cstdio>
#include <vector>

__global__ void doubles(int* value) { *value *= 2; }

int main() {
  std::vector<int> values(3, 21);
  int* mapped = nullptr;
  cudaHostRegister(values.data(), values.size() * sizeof(int), cudaHostRegisterMapped);
  cudaHostGetDevicePointer(&mapped, values.data(), 0);
  doubles<<<1, 1>>>(mapped);
  cudaDeviceSynchronize();
  cudaHostUnregister(values.data());
  std::printf("%d %d\n", values[0], values[1]);
  return cudaGetLastError();
}
