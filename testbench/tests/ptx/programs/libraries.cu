// What the toolkit's headers make of ordinary code for sm_80 and sm_90. Each kernel runs in one
// block of 128.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cuda/annotated_ptr>
#include <cuda/barrier>
#include <cuda/pipeline>

#define KERNEL(name) extern "C" __global__ void name(int* out)

namespace cg = cooperative_groups;

__device__ cg::thread_block number(int* out) {
  const cg::thread_block block = cg::this_thread_block();
  out[threadIdx.x] = threadIdx.x * threadIdx.x;
  __threadfence();
  block.sync();
  return block;
}

template <class Pair>
__device__ int bits_of(Pair pair) {
  return *reinterpret_cast<int*>(&pair);
}

KERNEL(narrow_floats) {
  const float x = threadIdx.x * 0.37F - 20;
  const __half2 h = __floats2half2_rn(x, x / 7);
  const __nv_bfloat162 b = __floats2bfloat162_rn(x, x / 7);
  const __half2 narrowed{__nv_fp8x2_e4m3(make_float2(x * 30, x / 900))};
  out[threadIdx.x] = bits_of(__hfma2_relu(h, h, __hmin2_nan(h, narrowed))) +
                     bits_of(__hmax2(b * b + b, __habs2(b))) + __hgt2_mask(b, b * b) +
                     bits_of(h * h - narrowed) + __bfloat162int_rn(b.x) + __nv_fp8_e5m2(x).__x;
}

KERNEL(paired_integers) {
  const unsigned x = threadIdx.x * 0x9e3779b9;
  out[threadIdx.x] = __vimax3_s16x2_relu(x, ~x * 3, x >> 3) + __viaddmin_u16x2(x, x >> 1, x * 5) +
                     __vimin_s32_relu(x, x * 7) + __vadd2(x, x * 9);
}

KERNEL(reductions_over_tiles) {
  const cg::thread_block block = cg::this_thread_block();
  const int t = threadIdx.x;
  int sum = cg::reduce(cg::tiled_partition<8>(block), t * t, cg::plus<int>());
  sum += cg::reduce(cg::tiled_partition<64>(block), t, cg::greater<int>());
  if (t % 3 == 0) sum += __reduce_xor_sync(__activemask(), t * 5);
  out[t] = sum;
}

KERNEL(copy_with_a_barrier) {
  __shared__ alignas(16) int tile[128];
  __shared__ cuda::barrier<cuda::thread_scope_block> gate;
  if (threadIdx.x == 0) init(&gate, 128);
  cuda::memcpy_async(number(out), tile, out, cuda::aligned_size_t<16>(sizeof tile), gate);
  gate.arrive_and_wait();
  const int mirrored = tile[127 - threadIdx.x];
  gate.arrive_and_wait();
  out[threadIdx.x] = mirrored;
}

KERNEL(copy_with_a_pipeline) {
  __shared__ int tiles[2][32];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const cg::thread_block block = number(out);
  auto pipeline = cuda::make_pipeline(block, &state);
  int sum = 0;
  for (int stage = 0, fetched = 0; stage < 4; ++stage) {
    for (; fetched < 4 && fetched < stage + 2; ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, tiles[fetched % 2], out + 32 * fetched, 128, pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    sum = sum * 3 + tiles[stage % 2][threadIdx.x / 4];
    pipeline.consumer_release();
  }
  block.sync();
  out[threadIdx.x] = sum;
}

KERNEL(copy_with_a_group) {
  __shared__ int tile[128];
  const cg::thread_block block = number(out);
  cg::memcpy_async(block, tile, out, sizeof tile);
  cg::wait(block);
  const cuda::annotated_ptr<int, cuda::access_property::streaming> hinted(out);
  hinted[threadIdx.x] = tile[threadIdx.x ^ 5];
}
