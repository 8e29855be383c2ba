// The runtime's answers, right and wrong calls alike. No output depends on the chip.
#include <atomic>
#include <chrono>
#include <thread>

#include "cases.cuh"

__device__ int table[4] = {1, 2, 3, 4};
__device__ int* table_pointer = &table[2];
__constant__ float scale[2] = {0.5f, 2};
__managed__ int managed_count = 40;

__global__ void add(int* data, int amount) { data[threadIdx.x] += amount; }
__global__ void use_symbols(float* out) { *out = *table_pointer * scale[1] + managed_count++; }
__global__ void __launch_bounds__(64) bounded() {}
__global__ void stop() { __trap(); }
__global__ void spin(volatile int* flag) {
  while (*flag == 0) {
  }
  flag[1] = 7;
}
__global__ void tiled(int* out) {
  __shared__ int tile[100];
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  *out = tile[*out];
}

static int type_of(const void* pointer) {
  cudaPointerAttributes attributes;
  CHECK(cudaPointerGetAttributes(&attributes, pointer));
  return attributes.type;
}

CASE(wrong_memory_calls_return_their_codes) {
  int *device = zeros<int>(64), host[64] = {}, *pinned;
  void* pointer = host;
  size_t pitch;
  unsigned flags;
  CHECK(cudaMallocHost(&pinned, 256));
  SHOW(cudaMalloc(&pointer, 0));
  PRINT(pointer == nullptr);
  SHOW(cudaMalloc(static_cast<void**>(nullptr), 4));
  SHOW(cudaMalloc(&pointer, ~size_t{0}));
  SHOW(cudaMallocHost(&pointer, 0));
  SHOW(cudaMallocManaged(&pointer, 0));
  SHOW(cudaMallocManaged(&pointer, 4, 0));
  SHOW(cudaMallocPitch(&pointer, &pitch, 0, 0));
  SHOW(cudaHostAlloc(&pointer, 4, 0x100));
  SHOW(cudaFree(host));
  SHOW(cudaFree(pinned));
  SHOW(cudaFreeHost(device));
  SHOW(cudaFreeHost(nullptr));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, nullptr, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(host, host + 1, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(host, device, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, host, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(device, host, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(device, host, 4, cudaMemcpyHostToHost));
  SHOW(cudaMemcpy(device, device + 1, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, pinned, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(device + 1, host, 256, cudaMemcpyHostToDevice));
  SHOW(cudaMemset(device + 1, 0, 256));
  SHOW(cudaMemset(host, 0, 4));
  SHOW(cudaMemset(pinned, 0, 4));
  SHOW(cudaMemset(nullptr, 0, 0));
  SHOW(cudaMemset2D(device, 8, 0, 16, 2));
  SHOW(cudaMemcpyToSymbol(table, host, 4, 0, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpyFromSymbol(host, table, 4, 16));
  SHOW(cudaHostGetDevicePointer(&pointer, host, 0));
  SHOW(cudaHostGetFlags(&flags, host));
  SHOW(cudaHostUnregister(host));
  SHOW(cudaHostRegister(pinned, 4, 0));
  SHOW(cudaFree(device));
  SHOW(cudaFree(device));
}

CASE(every_kind_of_memory_reaches_a_kernel) {
  int *device = zeros<int>(4), *pinned, *managed, *mapped, *pooled;
  std::vector<int> own(3000, 30);
  CHECK(cudaHostAlloc(&pinned, 16, cudaHostAllocMapped));
  CHECK(cudaMallocManaged(&managed, 16));
  CHECK(cudaHostRegister(&own[5], 8000, cudaHostRegisterMapped));
  SHOW(cudaHostRegister(&own[5], 8000, cudaHostRegisterMapped));
  CHECK(cudaHostGetDevicePointer(&mapped, &own[1500], 0));
  CHECK(cudaMallocAsync(&pooled, 16, nullptr));
  CHECK(cudaMemsetAsync(pooled, 1, 16));
  *pinned = 10, *managed = 20;
  for (int* pointer : {device, pinned, managed, mapped, pooled}) {
    add<<<1, 1>>>(pointer, 5);
    int value;
    CHECK(cudaMemcpy(&value, pointer, 4, cudaMemcpyDefault));
    printf("type %d holds %d\n", type_of(pointer), value);
  }
  CHECK(cudaHostUnregister(&own[5]));
  CHECK(cudaFreeAsync(pooled, nullptr));
  printf("%d %d %d %d, type %d\n", *pinned, *managed, own[1500], own[0], type_of(&own[5]));
}

CASE(symbols_start_initialised_and_can_be_written) {
  float *out = zeros<float>(1), three = 3;
  size_t size;
  int* address;
  CHECK(cudaMemcpyToSymbol(scale, &three, 4, 4));
  CHECK(cudaGetSymbolSize(&size, table));
  CHECK(cudaGetSymbolAddress(reinterpret_cast<void**>(&address), table));
  managed_count += 1;
  add<<<1, 4>>>(address, 10);
  use_symbols<<<1, 1>>>(out);
  const float result = download(out, 1)[0];
  printf("%g, %zu bytes, count %d\n", result, size, managed_count);
}

CASE(copies_reach_parts_of_arrays_and_volumes) {
  std::vector<short> data(37 * 11 * 5), back(data.size());
  for (short& value : data) value = next_random();
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<short>();
  const cudaExtent extent = make_cudaExtent(37, 11, 5);
  cudaArray_t first, second;
  cudaPitchedPtr volume;
  CHECK(cudaMalloc3DArray(&first, &format, extent));
  CHECK(cudaMalloc3DArray(&second, &format, extent));
  CHECK(cudaMalloc3D(&volume, make_cudaExtent(74, 11, 5)));
  CHECK(cudaMemset3D(volume, 7, make_cudaExtent(74, 11, 5)));
  cudaMemcpy3DParms in = {}, across = {}, out = {}, home = {};
  in.srcPtr = make_cudaPitchedPtr(data.data(), 74, 37, 11), in.extent = extent;
  in.kind = across.kind = out.kind = home.kind = cudaMemcpyDefault;
  for (cudaArray_t array : {first, second}) {
    in.dstArray = array;
    CHECK(cudaMemcpy3D(&in));
  }
  across.srcArray = first, across.srcPos = {3, 1, 1}, across.extent = {29, 8, 3};
  across.dstArray = second, across.dstPos = {6, 2, 0};
  CHECK(cudaMemcpy3D(&across));
  out.srcArray = second, out.srcPos = {1, 0, 0}, out.extent = {35, 10, 4};
  out.dstPtr = volume, out.dstPos = {2, 1, 1};
  CHECK(cudaMemcpy3D(&out));
  home.srcPtr = volume, home.extent = {74, 11, 5};
  home.dstPtr = make_cudaPitchedPtr(back.data(), 74, 37, 11);
  CHECK(cudaMemcpy3D(&home));
  PRINT(checksum(back));
  across.dstPos.x = 9;
  SHOW(cudaMemcpy3D(&across));
  across.srcPtr = volume;
  SHOW(cudaMemcpy3D(&across));
}

CASE(wrong_texture_calls_return_their_codes) {
  const cudaChannelFormatDesc word = cudaCreateChannelDesc<int>();
  const cudaChannelFormatDesc triple = {32, 32, 32, 0, cudaChannelFormatKindFloat};
  cudaArray_t array;
  SHOW(cudaMallocArray(&array, &triple, 4, 4));
  SHOW(cudaMallocArray(&array, &word, 0, 4));
  SHOW(cudaMallocArray(&array, &word, 1 << 20, 4));
  SHOW(cudaMalloc3DArray(&array, &word, {4, 5, 6}, cudaArrayCubemap));
  SHOW(cudaMalloc3DArray(&array, &word, {4, 0, 6}));
  SHOW(cudaFreeArray(nullptr));
  CHECK(cudaMallocArray(&array, &word, 4, 4));
  cudaResourceDesc resource = {cudaResourceTypeArray, {array}};
  cudaTextureDesc filtered = {}, normalized = {}, plain = {};
  filtered.filterMode = cudaFilterModeLinear, normalized.readMode = cudaReadModeNormalizedFloat;
  cudaTextureObject_t texture;
  SHOW(cudaCreateTextureObject(&texture, &resource, &filtered, nullptr));
  SHOW(cudaCreateTextureObject(&texture, &resource, &normalized, nullptr));
  SHOW(cudaCreateSurfaceObject(&texture, &resource));
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {zeros<int>(64) + 1, word, 16};
  SHOW(cudaCreateTextureObject(&texture, &resource, &plain, nullptr));
  resource.resType = cudaResourceTypePitch2D;
  resource.res.pitch2D = {zeros<int>(64), word, 4, 4, 20};
  SHOW(cudaCreateTextureObject(&texture, &resource, &plain, nullptr));
  SHOW(cudaDestroyTextureObject(0));
}

CASE(waiting_on_an_event_never_recorded_waits_for_nothing) {
  cudaStream_t stream;
  cudaEvent_t event;
  float ms;
  int* data = zeros<int>(1);
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaEventCreate(&event));
  SHOW(cudaStreamWaitEvent(stream, event));
  add<<<1, 1, 0, stream>>>(data, 3);
  PRINT(download(data, 1)[0]);
  SHOW(cudaEventQuery(event));
  SHOW(cudaEventSynchronize(event));
  SHOW(cudaEventElapsedTime(&ms, event, event));
}

CASE(a_wait_binds_to_the_record_before_it) {
  cudaStream_t held, idle, early, late;
  cudaEvent_t event, behind;
  int* flag;
  float ms;
  CHECK(cudaHostAlloc(&flag, 8, cudaHostAllocMapped));
  flag[0] = flag[1] = 0;
  for (auto* stream : {&held, &idle, &early, &late}) CHECK(cudaStreamCreate(stream));
  for (auto* created : {&event, &behind}) CHECK(cudaEventCreate(created));
  spin<<<1, 1, 0, held>>>(flag);
  CHECK(cudaEventRecord(event, held));
  CHECK(cudaStreamWaitEvent(early, event));
  CHECK(cudaEventRecord(behind, early));
  CHECK(cudaEventRecord(event, idle));
  CHECK(cudaStreamWaitEvent(late, event));
  SHOW(cudaStreamSynchronize(late));
  SHOW(cudaEventQuery(behind));
  SHOW(cudaEventElapsedTime(&ms, event, behind));
  SHOW(cudaStreamQuery(nullptr));
  SHOW(cudaGetLastError());
  flag[0] = 1;
  SHOW(cudaStreamSynchronize(early));
  PRINT(flag[1]);
}

CASE(a_callback_holds_its_stream_back) {
  cudaStream_t stream;
  static int* value;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaHostAlloc(&value, 4, cudaHostAllocMapped));
  *value = 1;
  add<<<1, 1, 0, stream>>>(value, 2);
  CHECK(cudaStreamAddCallback(
      stream, [](cudaStream_t, cudaError_t status, void*) { *value = *value * 10 + status; },
      nullptr, 0));
  add<<<1, 1, 0, stream>>>(value, 4);
  CHECK(cudaLaunchHostFunc(
      stream, [](void*) { *value *= 2; }, nullptr));
  CHECK(cudaDeviceSynchronize());
  PRINT(*value);
}

CASE(a_callback_runs_while_the_program_makes_no_call) {
  static std::atomic<bool> called;
  add<<<1, 1>>>(zeros<int>(1), 2);
  CHECK(cudaLaunchHostFunc(
      nullptr, [](void*) { called = true; }, nullptr));
  while (!called) std::this_thread::yield();
  puts("called");
}

CASE(host_threads_share_the_device_but_not_their_last_error) {
  int results[4];
  std::vector<std::thread> threads;
  for (int id = 0; id < 4; ++id) {
    threads.emplace_back([id, &results] {
      int* data = zeros<int>(32);
      for (int i = 0; i < 10; ++i) add<<<1, 32, 0, cudaStreamPerThread>>>(data, id + 1);
      CHECK(cudaStreamSynchronize(cudaStreamPerThread));
      results[id] = download(data, 32)[31];
      cudaSetDevice(99);
    });
  }
  for (std::thread& thread : threads) thread.join();
  printf("%d %d %d %d\n", results[0], results[1], results[2], results[3]);
  SHOW(cudaGetLastError());
}

CASE(a_waiting_thread_does_not_lock_the_others_out) {
  int* flag = zeros<int>(2);
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  spin<<<1, 1>>>(flag);
  std::thread waiter([] { CHECK(cudaStreamSynchronize(nullptr)); });
  const int one = 1;
  CHECK(cudaMemcpyAsync(flag, &one, 4, cudaMemcpyHostToDevice, stream));
  waiter.join();
  PRINT(download(flag, 2)[1]);
}

CASE(functions_have_attributes) {
  cudaFuncAttributes attributes;
  int blocks;
  CHECK(cudaFuncGetAttributes(&attributes, tiled));
  PRINT(attributes.sharedSizeBytes);
  PRINT(attributes.maxDynamicSharedSizeBytes);
  PRINT(attributes.ptxVersion);
  CHECK(cudaFuncGetAttributes(&attributes, bounded));
  PRINT(attributes.maxThreadsPerBlock);
  bounded<<<1, 65>>>();
  SHOW(cudaGetLastError());
  SHOW(cudaFuncGetAttributes(&attributes, static_cast<const void*>(&blocks)));
  SHOW(cudaLaunchKernel(static_cast<const void*>(&blocks), 1, 1, nullptr, 0, nullptr));
  SHOW(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
  SHOW(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, 100));
  tiled<<<1, 1, 200>>>(zeros<int>(1));
  SHOW(cudaGetLastError());
  SHOW(cudaFuncSetCacheConfig(tiled, cudaFuncCachePreferL1));
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, tiled, 0, 0));
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, tiled, 2048, 0));
  PRINT(blocks);
}

CASE(wrong_device_calls_return_their_codes) {
  cudaDeviceProp properties;
  cudaStream_t stream;
  cudaEvent_t event;
  size_t limit;
  int value;
  SHOW(cudaGetDeviceProperties(&properties, 99));
  SHOW(cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(9999), 0));
  SHOW(cudaStreamCreateWithFlags(&stream, 8));
  SHOW(cudaStreamDestroy(nullptr));
  SHOW(cudaEventCreateWithFlags(&event, 64));
  SHOW(cudaEventRecord(nullptr));
  SHOW(cudaSetDeviceFlags(0x1000));
  SHOW(cudaDeviceGetLimit(&limit, static_cast<cudaLimit>(99)));
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 30));
  CHECK(cudaDeviceGetLimit(&limit, cudaLimitStackSize));
  PRINT(limit);
  CHECK(cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize));
  PRINT(limit);
  puts(cudaGetErrorName(static_cast<cudaError_t>(12345)));
  for (int code : {0, 1, 2, 9, 13, 98, 101, 209, 400, 600, 700, 701, 716, 719, 801, 12345}) {
    puts(cudaGetErrorString(static_cast<cudaError_t>(code)));
  }
}

CASE(a_reset_frees_memory_and_restores_symbols) {
  int *data = zeros<int>(1), values[4] = {};
  CHECK(cudaMemcpyToSymbol(table, values, 16));
  SHOW(cudaDeviceReset());
  SHOW(cudaFree(data));
  CHECK(cudaMemcpyFromSymbol(values, table, 16));
  PRINT(values[3]);
}

CASE(a_misaligned_access_sticks) {
  add<<<1, 1>>>(reinterpret_cast<int*>(zeros<char>(8) + 1), 1);
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaStreamQuery(nullptr));
  int count;
  SHOW(cudaGetDeviceCount(&count));
  SHOW(cudaSetDevice(0));
}

CASE(a_trap_fails_the_launch) {
  stop<<<1, 1>>>();
  SHOW(cudaDeviceSynchronize());
}

CASE(a_fault_reaches_callbacks_and_all_that_touches_the_device) {
  int *data = zeros<int>(1), value;
  cudaStream_t stream;
  cudaEvent_t event;
  cudaDeviceProp properties;
  cudaFuncAttributes attributes;
  size_t size;
  CHECK(cudaEventCreate(&event));
  add<<<1, 1>>>(nullptr, 1);
  static std::atomic<cudaError_t> status;
  cudaStreamAddCallback(
      nullptr, [](cudaStream_t, cudaError_t given, void*) { status = given; }, nullptr, 0);
  SHOW(cudaDeviceSynchronize());
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  SHOW(status);
  cudaGetLastError();
  add<<<1, 1>>>(data, 1);
  SHOW(cudaGetLastError());
  SHOW(cudaStreamCreate(&stream));
  SHOW(cudaEventRecord(event));
  SHOW(cudaEventQuery(event));
  SHOW(cudaEventDestroy(event));
  SHOW(cudaGetDevice(&value));
  SHOW(cudaGetDeviceProperties(&properties, 0));
  SHOW(cudaFuncGetAttributes(&attributes, add));
  SHOW(cudaGetSymbolSize(&size, table));
  SHOW(cudaMemGetInfo(&size, &size));
  SHOW(cudaFree(nullptr));
  SHOW(cudaFree(data));
}

CASE(settings_read_back) {
  size_t size;
  unsigned flags;
  int* pinned;
  cudaFuncCache cache;
  CHECK(cudaGetDeviceFlags(&flags));
  PRINT(flags);
  CHECK(cudaHostAlloc(&pinned, 4, cudaHostAllocPortable));
  CHECK(cudaHostGetFlags(&flags, pinned));
  PRINT(flags);
  SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  CHECK(cudaGetDeviceFlags(&flags));
  PRINT(flags);
  SHOW(cudaSetDeviceFlags(3));
  CHECK(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
  CHECK(cudaDeviceGetCacheConfig(&cache));
  PRINT(cache);
  for (cudaLimit limit : {cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize}) {
    CHECK(cudaDeviceSetLimit(limit, limit == cudaLimitStackSize ? 2001 : 16 << 20));
    CHECK(cudaDeviceGetLimit(&size, limit));
    PRINT(size);
  }
  CHECK(cudaMallocPitch(&pinned, &size, 513, 2));
  PRINT(size);
}

CASE(only_managed_memory_takes_advice) {
  int *device = zeros<int>(4), *managed, *pinned, *address;
  const cudaMemLocation chip = {cudaMemLocationTypeDevice, 0};
  CHECK(cudaMallocManaged(&managed, 16));
  CHECK(cudaMallocHost(&pinned, 16));
  for (int* pointer : {device, managed, pinned}) {
    SHOW(cudaMemPrefetchAsync(pointer, 16, chip, 0));
    SHOW(cudaMemAdvise(pointer, 16, cudaMemAdviseSetReadMostly, chip));
    SHOW(cudaStreamAttachMemAsync(nullptr, pointer, 0, cudaMemAttachGlobal));
  }
  CHECK(cudaGetSymbolAddress(reinterpret_cast<void**>(&address), table));
  PRINT(type_of(address));
  PRINT(type_of(&managed_count));
  SHOW(cudaMemcpyFromSymbol(pinned, managed_count, 4));
  PRINT(*pinned);
  SHOW(cudaFreeHost(managed));
  SHOW(cudaHostUnregister(pinned));
  SHOW(cudaHostRegister(device, 4, 0));
}

CASE(wrong_shapes_of_copy_return_their_codes) {
  std::vector<int> host(64), back(12);
  for (int& value : host) value = next_random();
  int* device = zeros<int>(64);
  const cudaChannelFormatDesc word = cudaCreateChannelDesc<int>();
  const cudaMemcpyKind in = cudaMemcpyHostToDevice, out = cudaMemcpyDeviceToHost;
  cudaArray_t array;
  CHECK(cudaMallocArray(&array, &word, 5, 4));
  SHOW(cudaMemcpy2D(device, 8, host.data(), 8, 16, 1, in));
  SHOW(cudaMemcpy2D(device, 64, host.data(), 16, 16, 5, in));
  SHOW(cudaMemcpy2D(device, 0, host.data(), 0, 0, 5, in));
  SHOW(cudaMemset2D(device, 8, 0, 16, 1));
  SHOW(cudaMemcpy2DToArray(array, 0, 0, host.data(), 16, 20, 4, in));
  SHOW(cudaMemcpy2DToArray(array, 4, 0, host.data(), 20, 20, 4, in));
  SHOW(cudaMemcpy2DToArray(array, 2, 0, host.data(), 20, 6, 4, in));
  SHOW(cudaMemcpy2DToArray(array, 0, 0, device, 20, 20, 4, out));
  SHOW(cudaMemcpy2DFromArray(host.data(), 20, array, 0, 0, 20, 4, in));
  SHOW(cudaMemcpy2DToArray(nullptr, 0, 0, host.data(), 20, 20, 4, in));
  SHOW(cudaMemcpyToArray(array, 0, 0, host.data(), 80, in));
  SHOW(cudaMemcpyFromArray(back.data(), array, 12, 1, 48, out));
  PRINT(checksum(back));
  cudaArray_t narrow;
  CHECK(cudaMallocArray(&narrow, &word, 3, 4));
  CHECK(cudaMemcpyToArray(narrow, 0, 0, device, 48, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpyArrayToArray(narrow, 4, 0, array, 12, 1, 40, cudaMemcpyDeviceToDevice));
  CHECK(cudaMemcpyFromArray(back.data(), narrow, 0, 0, 48, out));
  PRINT(checksum(back));
  SHOW(cudaMemcpyArrayToArray(narrow, 4, 0, array, 0, 0, 48, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpyArrayToArray(narrow, 0, 0, array, 0, 0, 4, in));
  SHOW(cudaMemcpyToArray(array, 0, 0, host.data(), 84, in));
  cudaMemcpy3DParms copy = {};
  copy.srcPtr = make_cudaPitchedPtr(host.data(), 16, 4, 4), copy.kind = in;
  copy.dstPtr = make_cudaPitchedPtr(device, 16, 4, 4);
  for (cudaExtent extent : {cudaExtent{20, 2, 2}, {16, 5, 2}, {16, 4, 5}, {16, 4, 0}, {16, 5, 1}}) {
    copy.extent = extent;
    SHOW(cudaMemcpy3D(&copy));
  }
  copy.extent = {12, 2, 2}, copy.dstPos = {8, 0, 0};
  SHOW(cudaMemcpy3D(&copy));
}
