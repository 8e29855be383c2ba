// A divergent branch and a bank conflict, small enough to follow in a waveform:
//
//   heddle run odd_even.cu --grid 1 --block 64 --arg 'out:out.npy:f32[64]' --wave run.fst

extern "C" __global__ void odd_even(float* out) {
  __shared__ float table[64 * 8];
  const unsigned thread = threadIdx.x;
  float value = thread;
  if (thread % 2 == 0) {
#pragma unroll 1
    for (unsigned i = 0; i < blockDim.x / 32; ++i) value = value * 0.5f;
  } else {
#pragma unroll 1
    for (unsigned i = 32; i < blockDim.x; i += 16) value = value * value;
  }
  table[thread * 8] = value;  // Lanes 8 words apart meet in the same banks.
  __syncthreads();
  out[blockIdx.x * blockDim.x + thread] = table[(thread ^ 1) * 8];
}
