// nbody [N]: all-pairs gravity on N bodies, tiled through shared memory, one rsqrtf per pair.
// rsqrtf is approximate: results are checked to a tolerance and the checksum has three digits.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call) \
  if (cudaError_t e = (call)) return printf("FAIL %s: error %d\n", #call, (int)e), 1

const int BLOCK = 64;
#define SOFTENING 0.01f

__global__ void gravity(const float4* bodies, float4* pulls, int n) {
  __shared__ float4 tile[BLOCK];
  int i = blockIdx.x * BLOCK + threadIdx.x;
  float4 self = bodies[i], pull = make_float4(0, 0, 0, 0);
  for (int base = 0; base < n; base += BLOCK) {
    tile[threadIdx.x] = bodies[base + threadIdx.x];
    __syncthreads();
#pragma unroll 4
    for (int k = 0; k < BLOCK; k++) {
      float4 other = tile[k];
      float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
      float inverse = rsqrtf(SOFTENING + dx * dx + dy * dy + dz * dz);
      float scale = other.w * inverse * inverse * inverse;
      pull.x += dx * scale, pull.y += dy * scale, pull.z += dz * scale;
    }
    __syncthreads();
  }
  pulls[i] = pull;
}

static unsigned seed = 1;
static float next() { return ((seed = seed * 1664525u + 1013904223u) >> 8) / 16777216.0f; }

int main(int argc, char** argv) {
  int n = argc > 1 ? atoi(argv[1]) : 1280;
  if (n < BLOCK || n > 65536 || n % BLOCK)
    return puts("FAIL N must be a multiple of 64 up to 65536"), 2;

  std::vector<float4> bodies(n), pulls(n);
  for (float4& b : bodies) b.x = next(), b.y = next(), b.z = next(), b.w = (next() + 0.5f) / n;

  float4 *dbodies, *dpulls;
  size_t bytes = n * sizeof(float4);
  CHECK(cudaMalloc(&dbodies, bytes));
  CHECK(cudaMalloc(&dpulls, bytes));
  CHECK(cudaMemcpy(dbodies, bodies.data(), bytes, cudaMemcpyHostToDevice));
  gravity<<<n / BLOCK, BLOCK>>>(dbodies, dpulls, n);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(pulls.data(), dpulls, bytes, cudaMemcpyDeviceToHost));

  // Every 61st body is recomputed in doubles.
  for (int i = 0; i < n; i += 61) {
    double x = -pulls[i].x, y = -pulls[i].y, z = -pulls[i].z;
    for (const float4& b : bodies) {
      double dx = b.x - bodies[i].x, dy = b.y - bodies[i].y, dz = b.z - bodies[i].z;
      double square = SOFTENING + dx * dx + dy * dy + dz * dz,
             scale = b.w / (square * sqrt(square));
      x += dx * scale, y += dy * scale, z += dz * scale;
    }
    double error = sqrt(x * x + y * y + z * z);
    if (!(error < 1e-3)) return printf("FAIL body %d: off by %g\n", i, error), 1;
  }
  // All bodies together: the forces must cancel.
  double x = 0, y = 0, z = 0, checksum = 0;
  for (int i = 0; i < n; i++) {
    float4 p = pulls[i];
    x += bodies[i].w * p.x, y += bodies[i].w * p.y, z += bodies[i].w * p.z;
    checksum += sqrt(p.x * p.x + p.y * p.y + p.z * p.z) / n;
  }
  double net = sqrt(x * x + y * y + z * z);
  if (!(net < 1e-4)) return printf("FAIL net force %g\n", net), 1;
  printf("PASS %.2f\n", checksum);
}
