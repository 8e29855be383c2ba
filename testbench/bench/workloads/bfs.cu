// bfs [N]: breadth-first search of a random directed graph of N nodes, one launch per level.
// Most nodes have 1 to 6 edges and one in sixteen has 16 to 47, so warps diverge.
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call) \
  if (cudaError_t e = (call)) return printf("FAIL %s: error %d\n", #call, (int)e), 1

const int BLOCK = 256, UNSEEN = -1;

// Threads that race for a node all store the same value, so the result is unique.
__global__ void expand(const int* first, const int* edges, int* depth, int* grew, int n,
                       int level) {
  int node = blockIdx.x * BLOCK + threadIdx.x;
  if (node >= n || depth[node] != level) return;
  for (int e = first[node], end = first[node + 1]; e < end; e++) {
    int to = edges[e];
    if (depth[to] == UNSEEN) {
      depth[to] = level + 1;
      *grew = 1;
    }
  }
}

static unsigned seed = 1;
static unsigned next() { return (seed = seed * 1664525u + 1013904223u) >> 8; }

int main(int argc, char** argv) {
  int n = argc > 1 ? atoi(argv[1]) : 16384;
  if (n < 1 || n > 65535 * BLOCK) return printf("FAIL N must be 1 to %d\n", 65535 * BLOCK), 2;

  std::vector<int> first(1, 0), edges, want(n, UNSEEN), got(n);
  for (int node = 0; node < n; node++) {
    int degree = next() % 16 ? 1 + next() % 6 : 16 + next() % 32;
    while (degree--) edges.push_back((unsigned long long)next() * n >> 24);
    first.push_back(edges.size());
  }
  want[0] = 0;

  int *dfirst, *dedges, *ddepth, *dgrew;
  CHECK(cudaMalloc(&dfirst, first.size() * sizeof(int)));
  CHECK(cudaMalloc(&dedges, edges.size() * sizeof(int)));
  CHECK(cudaMalloc(&ddepth, n * sizeof(int)));
  CHECK(cudaMalloc(&dgrew, sizeof(int)));
  CHECK(cudaMemcpy(dfirst, first.data(), first.size() * sizeof(int), cudaMemcpyHostToDevice));
  CHECK(cudaMemcpy(dedges, edges.data(), edges.size() * sizeof(int), cudaMemcpyHostToDevice));
  CHECK(cudaMemcpy(ddepth, want.data(), n * sizeof(int), cudaMemcpyHostToDevice));
  for (int level = 0, grew = 1; grew && level < n; level++) {
    grew = 0;
    CHECK(cudaMemcpy(dgrew, &grew, sizeof grew, cudaMemcpyHostToDevice));
    expand<<<(n + BLOCK - 1) / BLOCK, BLOCK>>>(dfirst, dedges, ddepth, dgrew, n, level);
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpy(&grew, dgrew, sizeof grew, cudaMemcpyDeviceToHost));
  }
  CHECK(cudaMemcpy(got.data(), ddepth, n * sizeof(int), cudaMemcpyDeviceToHost));

  std::vector<int> queue(1, 0);
  for (size_t head = 0; head < queue.size(); head++) {
    int node = queue[head];
    for (int e = first[node]; e < first[node + 1]; e++)
      if (want[edges[e]] == UNSEEN) want[edges[e]] = want[node] + 1, queue.push_back(edges[e]);
  }
  unsigned checksum = 0;
  for (int i = 0; i < n; i++) {
    if (got[i] != want[i])
      return printf("FAIL node %d: depth %d, expected %d\n", i, got[i], want[i]), 1;
    checksum = checksum * 31 + got[i];
  }
  printf("PASS %08x\n", checksum);
}
