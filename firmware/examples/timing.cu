// Small kernels, each of which shows one thing about time on these chips: see docs/timing.md.
#define KERNEL extern "C" __global__ void

namespace {

__device__ unsigned thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

/// `kCount` multiply-adds, each on the result of the last.
template <int kCount, class Real>
__device__ Real chain(Real x, Real y) {
#pragma unroll
  for (int i = 0; i < kCount; ++i) x = x * y + y;
  return x;
}

/// Each step is a load, the add that gives the next address, and so many more instructions.
/// One lane of each warp runs, so that bandwidth plays no part.
template <int kMore>
__device__ void chase(const char* zeros, float* out, int rounds) {
  if (threadIdx.x % 32 != 0) return;
  const char* at = zeros + thread_number() * 8 + 4;
  float x = rounds;
  int jump = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int step = 0; step < 32; ++step) {
      const int last = jump;
      jump = *reinterpret_cast<const volatile int*>(at);
      x = chain<kMore>(x, __int_as_float(last));
      at += jump;
    }
  }
  out[thread_number()] = x;
}

template <int kFloats, int kDoubles>
__device__ void mix(double* out, int rounds) {
  float f = threadIdx.x;
  double d = threadIdx.x;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      f = chain<kFloats>(f, f);
      d = chain<kDoubles>(d, d);
    }
  }
  out[thread_number()] = f + d;
}

/// Runs the side of a chain of branches that `side` names. Each side is a kilobyte of code.
template <int kSides>
__device__ float take_side(unsigned side, float x) {
  if (side == kSides - 1) return chain<128>(x, x + kSides);
  return take_side<kSides - 1>(side, x);
}
template <>
__device__ float take_side<0>(unsigned, float x) {
  return x;
}

}  // namespace

/// A round is 256 instructions.
KERNEL scalar(float* out, int rounds) {
  float x = threadIdx.x;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) x = chain<256>(x, x);
  out[thread_number()] = x;
}

/// A round is 64 operations on four components.
KERNEL vector4(float* out, int rounds) {
  float x = threadIdx.x, y = x + 1, z = x + 2, w = x + 3;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < 64; ++i) x = x * x + x, y = y * y + y, z = z * z + z, w = w * w + w;
  }
  out[thread_number()] = x + y + z + w;
}

KERNEL load_in_2(const char* zeros, float* out, int rounds) { chase<0>(zeros, out, rounds); }
KERNEL load_in_4(const char* zeros, float* out, int rounds) { chase<2>(zeros, out, rounds); }
KERNEL load_in_8(const char* zeros, float* out, int rounds) { chase<6>(zeros, out, rounds); }

KERNEL diverge(float* out, unsigned sides) {
  float x = threadIdx.x;
#pragma unroll 1
  for (int round = 0; round < 16; ++round) x = take_side<8>(threadIdx.x & (sides - 1), x);
  out[thread_number()] = x;
}

KERNEL shifted_copy(const float* in, float* out, unsigned shift) {
  out[thread_number() + shift] = in[thread_number() + shift];
}

/// Each warp reads the start of one row.
KERNEL row_starts(const float* in, float* out, unsigned pitch_floats) {
  const float x = in[thread_number() / 32 * pitch_floats + threadIdx.x % 32];
  if (x != 0) *out = x;
}

KERNEL floats(double* out, int rounds) { mix<6, 0>(out, rounds); }
KERNEL doubles(double* out, int rounds) { mix<0, 1>(out, rounds); }
KERNEL floats_and_doubles(double* out, int rounds) { mix<6, 1>(out, rounds); }

KERNEL shuffle_scan(int* out, int rounds) {
  int sum = 1;
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (unsigned distance = 1; distance < 32; distance *= 2) {
      const int below = __shfl_up_sync(~0u, sum, distance);
      if (threadIdx.x % 32 >= distance) sum += below;
    }
  }
  out[thread_number()] = sum;
}

KERNEL shared_scan(int* out, int rounds) {
  volatile __shared__ int sums[1024];
  int sum = 1;
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (unsigned distance = 1; distance < 32; distance *= 2) {
      sums[threadIdx.x] = sum;
      if (threadIdx.x % 32 >= distance) sum += sums[threadIdx.x - distance];
    }
  }
  out[thread_number()] = sum;
}
