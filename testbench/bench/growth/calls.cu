// calls KIND COUNT: makes so many objects of one kind, and then destroys them all.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

static void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorName(error));
  exit(1);
}

static void buffers(const std::string& kind, size_t count) {
  std::vector<void*> all(count);
  for (void*& each : all) {
    check(kind == "device"    ? cudaMalloc(&each, 256)
          : kind == "managed" ? cudaMallocManaged(&each, 256)
          : kind == "pinned"  ? cudaMallocHost(&each, 256)
                              : cudaMallocAsync(&each, 256, nullptr));
  }
  for (void* each : all) {
    check(kind == "pinned" ? cudaFreeHost(each)
          : kind == "pool" ? cudaFreeAsync(each, nullptr)
                           : cudaFree(each));
  }
}

static void streams(size_t count) {
  std::vector<cudaStream_t> all(count);
  for (cudaStream_t& each : all) check(cudaStreamCreate(&each));
  for (cudaStream_t each : all) {
    check(cudaStreamSynchronize(each));
    check(cudaStreamSynchronize(nullptr));
  }
  for (cudaStream_t each : all) check(cudaStreamDestroy(each));
}

static void graph(size_t count) {
  cudaGraph_t chain;
  cudaGraphExec_t executable;
  cudaGraphNode_t last, before;
  check(cudaGraphCreate(&chain, 0));
  for (size_t i = 0; i < count; ++i, before = last) {
    check(cudaGraphAddEmptyNode(&last, chain, &before, i != 0));
  }
  check(cudaGraphInstantiate(&executable, chain));
  check(cudaGraphLaunch(executable, nullptr));
  check(cudaGraphExecDestroy(executable));
  check(cudaGraphDestroy(chain));
}

int main(int, char** argv) {
  const std::string kind = argv[1];
  const size_t count = std::stoul(argv[2]);
  kind == "streams" ? streams(count) : kind == "graph" ? graph(count) : buffers(kind, count);
  check(cudaDeviceSynchronize());
}
