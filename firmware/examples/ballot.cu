// Each half of a warp votes by itself, and all say yes. So each thread should write its half's
// mask.

extern "C" __global__ void ballot(unsigned* out) {
  out[threadIdx.x] = __ballot_sync(threadIdx.x < 16 ? 0xffff : 0xffff0000, true);
}
