// Weaves the Mandelbrot set as a jacquard cloth, a thread for each pixel, and writes a BMP file:
//
//   heddle run weave.cu --grid 24,32 --block 16,8 --arg out:weave.bmp:294966

constexpr int kYarnPixels = 4;
constexpr int kMaxSteps = 24;
constexpr int kHeaderBytes = 54;

// Neighbours leave this loop at different times, which is what the divergence view shows.
__device__ int escape_steps(float real, float imaginary) {
  float x = 0, y = 0;
  int steps = 0;
#pragma unroll 1
  while (steps < kMaxSteps && x * x + y * y < 4) {
    const float next_x = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next_x;
    ++steps;
  }
  return steps;
}

__device__ float3 dye(int steps) {
  if (steps == kMaxSteps) return make_float3(150, 24, 48);
  const float t = steps / (kMaxSteps - 1.0f);
  const float glow = t * (2 - t);
  return make_float3(255 * glow, 40 + 190 * glow, 130 + 160 * t * (1 - t) - 40 * t);
}

__device__ void write_header(unsigned char* file, unsigned width, unsigned height) {
  const unsigned words[] = {
      kHeaderBytes + 3 * width * height, 0, kHeaderBytes, 40, width, height, 24 << 16 | 1};
  file[0] = 'B';
  file[1] = 'M';
  for (unsigned i = 0; i < sizeof words; ++i) file[2 + i] = words[i / 4] >> i % 4 * 8;
}

extern "C" __global__ void weave(unsigned char* file) {
  __shared__ float3 yarns[kMaxSteps + 1];
  const int thread = threadIdx.y * blockDim.x + threadIdx.x;
  if (thread <= kMaxSteps) yarns[thread] = dye(thread);
  __syncthreads();

  const unsigned width = gridDim.x * blockDim.x, height = gridDim.y * blockDim.y;
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x == 0 && y == 0) write_header(file, width, height);

  const unsigned column = x / kYarnPixels, row = y / kYarnPixels;
  const float scale = __fdividef(2.3f * kYarnPixels, height);
  const int steps = escape_steps(column * scale - 2.4f, row * scale - 1.15f);

  // A twill: the heddles raise two warp threads in four, one further along for each pass of the
  // weft.
  const bool raised = (column + row) % 4 < 2;
  const float across = ((raised ? x : y) % kYarnPixels + 0.5f) / kYarnPixels;
  const float light = (raised ? 1.0f : 0.8f) * (0.35f + 2.6f * across * (1 - across));

  unsigned char* pixel = file + kHeaderBytes + 3 * (y * width + x);
  pixel[0] = yarns[steps].z * light;
  pixel[1] = yarns[steps].y * light;
  pixel[2] = yarns[steps].x * light;
}
