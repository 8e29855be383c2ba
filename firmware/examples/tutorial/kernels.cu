// Kernels that between them need everything that a loader must supply.
__constant__ int primes[4] = {2, 3, 5, 7};
__device__ int counter = 40;
__device__ int thirty = 30;
__device__ int* pointer = &thirty;

struct Pair {
  long long first, second;
};

extern "C" __global__ void variables(int* out, char add, float scale, Pair pair) {
  out[0] = primes[threadIdx.x + 3] + add;
  out[1] = ++counter;
  out[2] = *pointer * scale;
  out[3] = pair.first - pair.second;
}

__device__ __noinline__ int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

extern "C" __global__ void stack(int* out, int pick) {
  volatile int local[16];
  for (int i = 0; i < 16; ++i) local[i] = i + threadIdx.x;
  out[threadIdx.x] = fibonacci(local[pick]);
}

extern "C" __global__ void reverse(int* out) {
  __shared__ volatile char base;
  extern __shared__ int values[];
  base = 100;
  values[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = base + values[blockDim.x - 1 - threadIdx.x];
}

extern "C" __global__ void services() {
  volatile char* text = (char*)malloc(3);
  text[0] = 'o', text[1] = 'k', text[2] = 0;
  printf("%s %d %*llx %.2f %c 100%%\n", (char*)text, -5, 12, 1ULL << 40, 2.5, 'z');
  free((void*)text);
}

extern "C" __global__ void store(int* out) { *out = 1; }

extern "C" __global__ void scatter(int* out, int stride) {
  out[threadIdx.x * stride] += threadIdx.x + 1;
}

extern "C" __global__ void spin(volatile int* count) {
  for (;;) *count = *count + 1;
}

struct Image {
  float texels[2][2];
};
__device__ Image image = {{{0, 100}, {200, 300}}};

// The driver takes a variable named `textures` as its table of descriptors.
struct alignas(64) Texture {
  unsigned magic;
  unsigned char layout, channel_kind, channel_bytes, channels;
  Image* base;
  unsigned long long slice_bytes;
  unsigned pitch_bytes, width, height, slices;
  unsigned char address_mode[3], flags;
};
__device__ Texture textures[2] = {{},
                                  {0x31584554, 0, 2, 4, 1, &image, 16, 8, 2, 2, 1, {1, 1, 1}, 2}};

extern "C" __global__ void filter(int* out) {
  float texel[4];
  asm("tex.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}];"
      : "=f"(texel[0]), "=f"(texel[1]), "=f"(texel[2]), "=f"(texel[3])
      : "l"(1ULL), "f"(1.0f), "f"(1.25f));
  *out = texel[0];
}
