// Alignment in every space, packed structures, and alloca. Each kernel runs in one block of 128.
#include <alloca.h>

#include <cstdint>

#define KERNEL(name) extern "C" __global__ void name(int* out)

template <int kAlignment>
struct alignas(kAlignment) Aligned {
  int first, second;
};

// The compiler would take an address's low bits for granted.
__device__ int misalignment(const void* pointer, unsigned alignment) {
  std::uintptr_t address;
  asm volatile("mov.u64 %0, %1;" : "=l"(address) : "l"(pointer) : "memory");
  return address % alignment;
}

template <class T>
__device__ int check(const T& value) {
  return misalignment(&value, alignof(T)) * 1000 + value.second;
}

template <int kAlignment>
__device__ __noinline__ int descend(int depth) {
  const Aligned<4> small{0, depth};
  const Aligned<kAlignment> large{0, 1};
  const int below = depth == 0 ? 0 : descend<kAlignment>(depth - 1);
  return check(small) + check(large) + 2 * below;
}

KERNEL(locals_in_a_recursion) {
  const Aligned<4> own{0, 7};
  out[threadIdx.x] = check(own) + descend<32>(threadIdx.x % 4) + descend<64>(threadIdx.x % 3);
}

KERNEL(locals_of_an_inlined_function) {
  const Aligned<4> own{0, 7};
  const auto inner = [](int value) __noinline__ { return check(Aligned<256>{0, value}); };
  out[threadIdx.x] = check(own) + inner(threadIdx.x);
}

__device__ __noinline__ Aligned<64> by_value(char tag, Aligned<64> value, int depth) {
  const int sum = tag + check(value);
  return depth == 0 ? Aligned<64>{0, sum} : by_value(tag + 1, {0, sum}, depth - 1);
}

KERNEL(arguments_and_results) {
  out[threadIdx.x] = check(by_value(1, {0, static_cast<int>(threadIdx.x)}, threadIdx.x % 3));
}

__device__ char global_byte = 1;
__device__ Aligned<4096> global_page{0, 2};
__constant__ char constant_byte = 3;
__constant__ Aligned<1024> constant_page{0, 4};

KERNEL(variables) {
  __shared__ char byte;
  __shared__ Aligned<512> fixed;
  extern __shared__ Aligned<1024> dynamic[];
  byte = 5;
  fixed.second = 6;
  __syncthreads();
  out[threadIdx.x] = global_byte + constant_byte + misalignment(&byte, 1) + check(global_page) +
                     check(constant_page) + check(fixed) + misalignment(dynamic, 1024);
}

#pragma pack(1)
struct Packed {
  char tag;
  long long wide;
  short count;
  float share;
  double sum;
  int last;
};
#pragma pack()

__device__ __noinline__ Packed advance(Packed p, int turns) {
  p = {static_cast<char>(p.tag + 1),
       p.wide * 257,
       static_cast<short>(p.count - 3),
       p.share * 2,
       p.sum + 1,
       p.last ^ p.count};
  return turns == 0 ? p : advance(advance(p, 0), turns - 1);
}

__device__ __noinline__ Packed pick_byte(Packed p, int index) {
  p.last += reinterpret_cast<const char*>(&p)[index];
  return p;
}

KERNEL(packed_structures) {
  const int t = threadIdx.x;
  const Packed p = pick_byte(advance({1, 0x0102030405LL + t, -2, 1.5F, 2.0 * t, t}, t % 3), t % 27);
  out[t] = p.tag + (p.wide >> 20) + p.wide + p.count + int(p.share) + int(p.sum) + p.last;
}

__device__ __noinline__ int stack_up(int words, int depth) {
  volatile int* room = static_cast<int*>(alloca(4 * words));
  for (int i = 0; i < words; ++i) room[i] = depth + i;
  int sum = depth == 0 ? descend<32>(1) : stack_up(words + 1, depth - 1);
  for (int i = 0; i < words; ++i) sum = sum * 3 + room[i];
  return sum;
}

KERNEL(alloca_in_a_recursion) {
  volatile int* room = static_cast<int*>(alloca(4 + threadIdx.x % 16 * 4));
  *room = 9;
  const int sum = stack_up(1 + threadIdx.x % 5, threadIdx.x % 3);
  out[threadIdx.x] = sum + *room;
}
