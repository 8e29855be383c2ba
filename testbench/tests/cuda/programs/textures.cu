// Textures and surfaces, bit for bit: each line is a checksum of random fetches.
#include <cmath>

#include "cases.cuh"

enum Fetch { kLine, kImage, kVolume, kLines, kImages, kCube, kCubes, kGather, kIndexed };

__global__ void sample(cudaTextureObject_t texture, Fetch fetch, float4* points) {
  float4& p = points[threadIdx.x];
  const int layer = p.w;
  switch (fetch) {
    case kLine:
      p = tex1D<float4>(texture, p.x);
      break;
    case kImage:
      p = tex2D<float4>(texture, p.x, p.y);
      break;
    case kVolume:
      p = tex3D<float4>(texture, p.x, p.y, p.z);
      break;
    case kLines:
      p = tex1DLayered<float4>(texture, p.x, layer);
      break;
    case kImages:
      p = tex2DLayered<float4>(texture, p.x, p.y, layer);
      break;
    case kCube:
      p = texCubemap<float4>(texture, p.x, p.y, p.z);
      break;
    case kCubes:
      p = texCubemapLayered<float4>(texture, p.x, p.y, p.z, layer);
      break;
    case kGather:
      p = tex2Dgather<float4>(texture, p.x, p.y, 1);
      break;
    case kIndexed:
      p = tex1Dfetch<float4>(texture, p.x);
      break;
  }
}

static float random_between(float low, float high) {
  return low + (next_random() >> 8) / 16777216.0f * (high - low);
}

/// Floats and halves are finite, of both signs and of several magnitudes.
static std::vector<uint32_t> random_words(size_t count, const cudaChannelFormatDesc& format) {
  std::vector<uint32_t> words(count);
  for (uint32_t& word : words) {
    word = next_random();
    if (format.f != cudaChannelFormatKindFloat) continue;
    word = format.x == 32 ? (word & 0x87ffffff) | 0x40000000 : word & 0xbfffbfff;
  }
  return words;
}

static cudaMemcpy3DParms copy_of(cudaArray_t array, void* host, bool to_array) {
  cudaChannelFormatDesc format;
  cudaMemcpy3DParms copy = {};
  CHECK(cudaArrayGetInfo(&format, &copy.extent, nullptr, array));
  cudaExtent& size = copy.extent;
  size.height += size.height == 0, size.depth += size.depth == 0;
  const size_t pitch = size.width * (format.x + format.y + format.z + format.w) / 8;
  (to_array ? copy.srcPtr : copy.dstPtr) = make_cudaPitchedPtr(host, pitch, 0, size.height);
  (to_array ? copy.dstArray : copy.srcArray) = array;
  copy.kind = cudaMemcpyDefault;
  return copy;
}

static cudaResourceDesc random_array(cudaChannelFormatDesc format, cudaExtent size,
                                     unsigned flags = 0) {
  cudaArray_t array;
  CHECK(cudaMalloc3DArray(&array, &format, size, flags));
  auto words = random_words(4 * size.width * (size.height + 1) * (size.depth + 1), format);
  const cudaMemcpy3DParms copy = copy_of(array, words.data(), true);
  CHECK(cudaMemcpy3D(&copy));
  return {cudaResourceTypeArray, {array}};
}

static void print_fetches(const cudaResourceDesc& resource, const cudaTextureDesc& sampling,
                          Fetch fetch, float low, float high) {
  std::vector<float4> points(64);
  for (float4& p : points) {
    p = {random_between(low, high), random_between(low, high), random_between(low, high),
         random_between(-1.5f, 4)};
  }
  cudaTextureObject_t texture;
  CHECK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  float4* device = upload(points);
  sample<<<1, points.size()>>>(texture, fetch, device);
  printf(" %08x", checksum(download(device, points.size())));
}

/// A line for each address mode: point and linear, each with plain and normalized coordinates.
static void print_modes(const cudaResourceDesc& resource, Fetch fetch,
                        bool normalized_read = false) {
  for (int mode = 0; mode < 4; ++mode) {
    for (int variant = 0; variant < 4; ++variant) {
      cudaTextureDesc sampling = {};
      for (auto& axis : sampling.addressMode) axis = static_cast<cudaTextureAddressMode>(mode);
      sampling.filterMode = variant & 2 ? cudaFilterModeLinear : cudaFilterModePoint;
      sampling.readMode = normalized_read ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
      sampling.normalizedCoords = variant & 1;
      sampling.borderColor[0] = 1, sampling.borderColor[1] = 0.25f;
      print_fetches(resource, sampling, fetch, -1.5f, variant & 1 ? 2 : 8);
    }
    puts("");
  }
}

static cudaChannelFormatDesc pair_of(int bits, cudaChannelFormatKind kind) {
  return {bits, bits, 0, 0, kind};
}

static const cudaChannelFormatDesc kFloats = pair_of(32, cudaChannelFormatKindFloat);

CASE(lines_match) { print_modes(random_array(kFloats, {7, 0, 0}), kLine); }
CASE(images_match) { print_modes(random_array(kFloats, {7, 21, 0}), kImage); }
CASE(volumes_match) { print_modes(random_array(kFloats, {7, 5, 6}), kVolume); }
CASE(gathers_match) {
  print_modes(random_array(kFloats, {7, 5, 0}, cudaArrayTextureGather), kGather);
}

CASE(layers_match) {
  print_modes(random_array(kFloats, {7, 0, 3}, cudaArrayLayered), kLines);
  print_modes(random_array(kFloats, {7, 5, 3}, cudaArrayLayered), kImages);
}

CASE(cubes_match) {
  print_modes(random_array(kFloats, {4, 4, 6}, cudaArrayCubemap), kCube);
  print_modes(random_array(kFloats, {4, 4, 12}, cudaArrayCubemap | cudaArrayLayered), kCubes);
}

CASE(halves_match) {
  print_modes(random_array(pair_of(16, cudaChannelFormatKindFloat), {7, 5, 6}), kVolume);
}

CASE(normalized_integers_match) {
  for (auto kind : {cudaChannelFormatKindUnsigned, cudaChannelFormatKindSigned}) {
    for (int bits : {8, 16})
      print_modes(random_array(pair_of(bits, kind), {7, 5, 0}), kImage, true);
  }
}

CASE(linear_memory_matches) {
  uint32_t* memory = upload(random_words(256, kFloats));
  cudaResourceDesc resource = {cudaResourceTypePitch2D};
  resource.res.pitch2D = {memory, kFloats, 7, 5, 96};
  print_modes(resource, kImage);
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {memory, pair_of(8, cudaChannelFormatKindSigned), 100};
  print_fetches(resource, {}, kIndexed, -9, 60);
  puts("");
}

template <class T, cudaSurfaceBoundaryMode kMode>
__global__ void shift(cudaSurfaceObject_t from, cudaSurfaceObject_t to, bool layered) {
  const int x = threadIdx.x, y = threadIdx.y, z = threadIdx.z, size = sizeof(T);
  if (layered) {
    surf2DLayeredwrite(surf2DLayeredread<T>(from, (x - 1) * size, y - 1, z, kMode), to, x * size, y,
                       z, cudaBoundaryModeZero);
  } else {
    surf3Dwrite(surf3Dread<T>(from, (x - 1) * size, y + 1, z - 1, kMode), to, x * size, y, z,
                cudaBoundaryModeZero);
  }
}

template <class T, cudaSurfaceBoundaryMode kMode>
static void print_shifted(bool layered) {
  cudaResourceDesc resources[2];
  cudaSurfaceObject_t surfaces[2];
  for (int i = 0; i < 2; ++i) {
    resources[i] = random_array(cudaCreateChannelDesc<T>(), {19, 3, 3},
                                cudaArraySurfaceLoadStore | (layered ? cudaArrayLayered : 0));
    CHECK(cudaCreateSurfaceObject(&surfaces[i], &resources[i]));
  }
  shift<T, kMode><<<1, dim3(21, 4, 3)>>>(surfaces[0], surfaces[1], layered);
  std::vector<T> texels(19 * 3 * 3);
  const cudaMemcpy3DParms copy = copy_of(resources[1].res.array.array, texels.data(), false);
  const cudaError_t error = cudaMemcpy3D(&copy);
  printf("%s %08x\n", cudaGetErrorName(error), error == cudaSuccess ? checksum(texels) : 0);
}

CASE(surfaces_clamp_or_give_zero_or_trap) {
  for (bool layered : {false, true}) {
    print_shifted<unsigned char, cudaBoundaryModeClamp>(layered);
    print_shifted<short, cudaBoundaryModeZero>(layered);
    print_shifted<uint4, cudaBoundaryModeClamp>(layered);
  }
  print_shifted<int, cudaBoundaryModeTrap>(false);
}
