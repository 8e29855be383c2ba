/* The versions of CUDA's runtime that Heddle stands in for, and how to know one that is linked in.
 */
#pragma once

/* A function that every version defines. */
static const char kHeddleRuntimeMark[] = "__cudaRegisterFatBinary";

static const struct {
  const char* library;
  const char* mark; /* A function that no other version defines. */
} kHeddleRuntimes[] = {{"libcudart.so.12", "cudaGetDeviceProperties_v2"},
                       {"libcudart.so.13", "cudaLogsCurrent"}};
