# Finds CUDA 13's headers, in NVIDIA's packages from PyPI if they are there, or else in a toolkit.
# Sets cuda_headers (a target), cuda_include, and cuda_runtime: NVIDIA's library, for its symbols.
set(HEDDLE_CUDA_PACKAGES "${PROJECT_BINARY_DIR}/cuda-packages" CACHE PATH
    "Where pip install --target has put nvidia-cuda-runtime and nvidia-cuda-crt")

set(cuda_runtime "${HEDDLE_CUDA_PACKAGES}/nvidia/cu13/lib/libcudart.so.13")
if(EXISTS "${cuda_runtime}")
  set(cuda_include "${HEDDLE_CUDA_PACKAGES}/nvidia/cu13/include")
  set(cuda_headers heddle_cuda_headers)
  add_library(${cuda_headers} INTERFACE)
  target_include_directories(${cuda_headers} SYSTEM INTERFACE "${cuda_include}")
  return()
endif()

find_package(CUDAToolkit 13 EXACT QUIET)
if(CUDAToolkit_FOUND)
  set(cuda_runtime $<TARGET_FILE:CUDA::cudart>)
  list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_include)
  set(cuda_headers CUDA::toolkit)
endif()
