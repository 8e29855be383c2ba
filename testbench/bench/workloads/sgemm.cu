// sgemm [N]: C = A * B for N x N matrices, tiled through shared memory.
// Entries are small integers, so every product and sum is exact in a float.
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call) \
  if (cudaError_t e = (call)) return printf("FAIL %s: error %d\n", #call, (int)e), 1

const int TILE = 16;

__global__ void sgemm(const float* a, const float* b, float* c, int n) {
  __shared__ float as[TILE][TILE], bs[TILE][TILE];
  int tx = threadIdx.x, ty = threadIdx.y;
  int row = blockIdx.y * TILE + ty, col = blockIdx.x * TILE + tx;
  float sum = 0;
  for (int t = 0; t < n; t += TILE) {
    as[ty][tx] = a[row * n + t + tx];
    bs[ty][tx] = b[(t + ty) * n + col];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < TILE; k++) sum += as[ty][k] * bs[k][tx];
    __syncthreads();
  }
  c[row * n + col] = sum;
}

static unsigned seed = 1;
static unsigned next() { return (seed = seed * 1664525u + 1013904223u) >> 8; }

int main(int argc, char** argv) {
  int n = argc > 1 ? atoi(argv[1]) : 192;
  if (n < TILE || n > 4096 || n % TILE)
    return puts("FAIL N must be a multiple of 16 up to 4096"), 2;

  std::vector<float> a(n * n), b(n * n), c(n * n);
  for (float& v : a) v = (int)(next() % 17) - 8;
  for (float& v : b) v = (int)(next() % 17) - 8;

  float *da, *db, *dc;
  size_t bytes = a.size() * sizeof(float);
  CHECK(cudaMalloc(&da, bytes));
  CHECK(cudaMalloc(&db, bytes));
  CHECK(cudaMalloc(&dc, bytes));
  CHECK(cudaMemcpy(da, a.data(), bytes, cudaMemcpyHostToDevice));
  CHECK(cudaMemcpy(db, b.data(), bytes, cudaMemcpyHostToDevice));
  sgemm<<<dim3(n / TILE, n / TILE), dim3(TILE, TILE)>>>(da, db, dc, n);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(c.data(), dc, bytes, cudaMemcpyDeviceToHost));

  // Freivalds' test, O(N^2) and exact in doubles: C x must equal A (B x).
  std::vector<double> x(n), bx(n);
  for (double& v : x) v = next() % 1024 + 1;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) bx[i] += b[i * n + j] * x[j];
  unsigned checksum = 0;
  for (int i = 0; i < n; i++) {
    double got = 0, want = 0;
    for (int j = 0; j < n; j++) got += c[i * n + j] * x[j], want += a[i * n + j] * bx[j];
    if (got != want) return printf("FAIL row %d: %.0f, expected %.0f\n", i, got, want), 1;
    checksum = checksum * 31 + (unsigned)(long long)got;
  }
  printf("PASS %08x\n", checksum);
}
