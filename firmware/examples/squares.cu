// A small kernel with a variable of each kind, for trying `heddle as` and `heddle dis`.
__device__ unsigned offset = 1000;
__constant__ unsigned weights[2] = {1, 0};

extern "C" __global__ void squares(unsigned* out) {
  const unsigned i = threadIdx.x;
  out[i] = i * i + offset * weights[i % 2];
}
