// The driver API: arrays, texture and surface objects, and references to both.
//
// PTX of these chips' own time names a texture by a reference, which here is a constant that holds
// an object's handle. Its settings may come in any order, so the object is made at the next launch.
// A surface reference is kept as a texture reference to an array, with no sampling.
#define CUDA_ENABLE_DEPRECATED

#include <algorithm>
#include <utility>

#include "firmware/compiler/kernel.h"
#include "firmware/cuda/driver_api.h"
#include "firmware/cuda/program.h"
#include "firmware/cuda/properties.h"
#include "firmware/cuda/textures.h"

using namespace heddle::cuda;

namespace {

cudaChannelFormatDesc format_of(CUarray_format format, int channels) {
  require(channels == 1 || channels == 2 || channels == 4);
  cudaChannelFormatKind kind = cudaChannelFormatKindFloat;
  int bits = format == CU_AD_FORMAT_HALF ? 16 : 32;
  if (format >= CU_AD_FORMAT_UNSIGNED_INT8 && format <= CU_AD_FORMAT_UNSIGNED_INT32) {
    kind = cudaChannelFormatKindUnsigned;
    bits = 8 << (format - CU_AD_FORMAT_UNSIGNED_INT8);
  } else if (format >= CU_AD_FORMAT_SIGNED_INT8 && format <= CU_AD_FORMAT_SIGNED_INT32) {
    kind = cudaChannelFormatKindSigned;
    bits = 8 << (format - CU_AD_FORMAT_SIGNED_INT8);
  } else if (format != CU_AD_FORMAT_HALF && format != CU_AD_FORMAT_FLOAT) {
    refuse("a compressed, planar or packed texel format");
  }
  return {bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0, channels > 2 ? bits : 0, kind};
}

cudaResourceDesc resource_of(const CUDA_RESOURCE_DESC& given) {
  cudaResourceDesc resource{};
  resource.resType = static_cast<cudaResourceType>(given.resType);
  if (given.resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto& linear = given.res.linear;
    resource.res.linear = {pointer_to(linear.devPtr), format_of(linear.format, linear.numChannels),
                           linear.sizeInBytes};
  } else if (given.resType == CU_RESOURCE_TYPE_PITCH2D) {
    const auto& pitched = given.res.pitch2D;
    resource.res.pitch2D = {pointer_to(pitched.devPtr),
                            format_of(pitched.format, pitched.numChannels), pitched.width,
                            pitched.height, pitched.pitchInBytes};
  } else {
    resource.res.array.array = as_array(given.res.array.hArray);
  }
  return resource;
}

void apply_flags(unsigned flags, cudaTextureDesc& sampling) {
  sampling.readMode = (flags & CU_TRSF_READ_AS_INTEGER) != 0 ? cudaReadModeElementType
                                                             : cudaReadModeNormalizedFloat;
  sampling.normalizedCoords = (flags & CU_TRSF_NORMALIZED_COORDINATES) != 0;
  sampling.sRGB = (flags & CU_TRSF_SRGB) != 0;
  sampling.seamlessCubemap = (flags & CU_TRSF_SEAMLESS_CUBEMAP) != 0;
}

/// Unlike the runtime, this API normalizes reads by default, and only of the formats that can be.
std::uint64_t create_object(Session& s, const cudaResourceDesc& resource,
                            cudaTextureDesc sampling) {
  const cudaChannelFormatDesc format =
      resource.resType == cudaResourceTypeLinear    ? resource.res.linear.desc
      : resource.resType == cudaResourceTypePitch2D ? resource.res.pitch2D.desc
                                                    : s.arrays[resource.res.array.array].format;
  if (format.f == cudaChannelFormatKindFloat || format.x == 32)
    sampling.readMode = cudaReadModeElementType;
  return create_texture(s, {resource, sampling});
}

CUtexref_st& find_reference(Session& s, CUmodule module, const char* name, const char* type) {
  const std::string variable = heddle::compiler::reference_variable(&at(name), type);
  CUtexref_st& reference = s.texture_references[find_variable(s, module, variable).address];
  reference.program = module;
  return reference;
}

CUtexref_st& reference_of(Session& s, const void* handle) {
  for (auto& [address, reference] : s.texture_references) {
    if (&reference == handle) return reference;
  }
  throw Error{cudaErrorInvalidResourceHandle};
}

CUresult change(CUtexref handle, Body<CUtexref_st&> how) {
  return via(with_session, [&](Session& s) {
    CUtexref_st& reference = reference_of(s, handle);
    how(reference);
    reference.has_changed = true;
  });
}

}  // namespace

void heddle::cuda::bind_texture_references(Session& s, const Program* program) {
  const auto is_stale = [&](const auto& entry) {
    return entry.second.program == program && entry.second.has_changed && entry.second.resource;
  };
  if (std::ranges::none_of(s.texture_references, is_stale)) return;
  s.wait_idle();  // Earlier launches read the handles.
  for (auto& entry : s.texture_references) {
    if (!is_stale(entry)) continue;
    auto& [address, reference] = entry;
    cudaResourceDesc& resource = *reference.resource;
    if (resource.resType == cudaResourceTypeLinear) resource.res.linear.desc = reference.format;
    const std::uint64_t object = create_object(s, resource, reference.sampling);
    s.textures.erase(std::exchange(reference.object, object));
    s.context.write(address, std::as_bytes(std::span(&object, 1)));
    s.context.settle();
    reference.has_changed = false;
  }
}

CUresult cuArray3DCreate_v2(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  static_assert(CUDA_ARRAY3D_LAYERED == cudaArrayLayered &&
                CUDA_ARRAY3D_CUBEMAP == cudaArrayCubemap &&
                CUDA_ARRAY3D_SURFACE_LDST == cudaArraySurfaceLoadStore &&
                CUDA_ARRAY3D_TEXTURE_GATHER == cudaArrayTextureGather);
  cudaChannelFormatDesc format;
  const CUresult result =
      via(locked, [&] { format = format_of(at(shape).Format, at(shape).NumChannels); });
  if (result != CUDA_SUCCESS) return result;
  return via(cudaMalloc3DArray, reinterpret_cast<cudaArray_t*>(array), &format,
             cudaExtent{shape->Width, shape->Height, shape->Depth}, shape->Flags);
}

CUresult cuArrayCreate_v2(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* shape) {
  if (shape == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const CUDA_ARRAY3D_DESCRIPTOR flat{shape->Width,  shape->Height,      0,
                                     shape->Format, shape->NumChannels, 0};
  return cuArray3DCreate_v2(array, &flat);
}

CUresult cuArrayDestroy(CUarray array) { return via(cudaFreeArray, as_array(array)); }

CUresult cuTexObjectCreate(CUtexObject* handle, const CUDA_RESOURCE_DESC* resource,
                           const CUDA_TEXTURE_DESC* given, const CUDA_RESOURCE_VIEW_DESC* view) {
  return via(with_session, [&](Session& s) {
    if (view != nullptr) refuse("a texture's resource view");
    require(handle != nullptr && given != nullptr);
    cudaTextureDesc sampling{};
    apply_flags(given->flags, sampling);
    sampling.filterMode = static_cast<cudaTextureFilterMode>(given->filterMode);
    for (unsigned axis = 0; axis < 3; ++axis)
      sampling.addressMode[axis] = static_cast<cudaTextureAddressMode>(given->addressMode[axis]);
    std::ranges::copy(given->borderColor, sampling.borderColor);
    *handle = create_object(s, resource_of(at(resource)), sampling);
  });
}

CUresult cuSurfObjectCreate(CUsurfObject* handle, const CUDA_RESOURCE_DESC* given) {
  if (given == nullptr || given->resType != CU_RESOURCE_TYPE_ARRAY) return CUDA_ERROR_INVALID_VALUE;
  const cudaResourceDesc resource = resource_of(*given);
  return via(cudaCreateSurfaceObject, handle, &resource);
}

CUresult cuTexObjectDestroy(CUtexObject handle) { return via(cudaDestroyTextureObject, handle); }

CUresult cuSurfObjectDestroy(CUsurfObject handle) { return via(cudaDestroySurfaceObject, handle); }

CUresult cuModuleGetTexRef(CUtexref* handle, CUmodule module, const char* name) {
  return via(with_session,
             [&](Session& s) { at(handle) = &find_reference(s, module, name, "texref"); });
}

CUresult cuTexRefSetAddress_v2(size_t* offset, CUtexref handle, CUdeviceptr address, size_t size) {
  return change(handle, [&](CUtexref_st& reference) {
    const size_t skipped = address % kTextureAlignment;
    require(offset != nullptr || skipped == 0);
    if (offset != nullptr) *offset = skipped;
    reference.resource.reset();
    if (address == 0) return;
    reference.resource.emplace().resType = cudaResourceTypeLinear;
    reference.resource->res.linear = {pointer_to(address - skipped), {}, size + skipped};
  });
}

CUresult cuTexRefSetAddress2D_v3(CUtexref handle, const CUDA_ARRAY_DESCRIPTOR* shape,
                                 CUdeviceptr address, size_t pitch) {
  return change(handle, [&](CUtexref_st& reference) {
    const cudaChannelFormatDesc format = format_of(at(shape).Format, at(shape).NumChannels);
    reference.resource.emplace().resType = cudaResourceTypePitch2D;
    reference.resource->res.pitch2D = {pointer_to(address), format, shape->Width, shape->Height,
                                       pitch};
  });
}

CUresult cuTexRefSetArray(CUtexref handle, CUarray array, unsigned) {
  return change(handle, [&](CUtexref_st& reference) {
    reference.resource.emplace().resType = cudaResourceTypeArray;
    reference.resource->res.array.array = as_array(array);
  });
}

CUresult cuTexRefSetFormat(CUtexref handle, CUarray_format format, int channels) {
  return change(handle,
                [&](CUtexref_st& reference) { reference.format = format_of(format, channels); });
}

CUresult cuTexRefSetAddressMode(CUtexref handle, int axis, CUaddress_mode mode) {
  return change(handle, [&](CUtexref_st& reference) {
    require(axis >= 0 && axis < 3);
    reference.sampling.addressMode[axis] = static_cast<cudaTextureAddressMode>(mode);
  });
}

CUresult cuTexRefSetFilterMode(CUtexref handle, CUfilter_mode mode) {
  return change(handle, [&](CUtexref_st& reference) {
    reference.sampling.filterMode = static_cast<cudaTextureFilterMode>(mode);
  });
}

CUresult cuTexRefSetFlags(CUtexref handle, unsigned flags) {
  return change(handle, [&](CUtexref_st& reference) { apply_flags(flags, reference.sampling); });
}

CUresult cuModuleGetSurfRef(CUsurfref* handle, CUmodule module, const char* name) {
  return via(with_session, [&](Session& s) {
    CUtexref_st& reference = find_reference(s, module, name, "surfref");
    reference.sampling = {};
    at(handle) = reinterpret_cast<CUsurfref>(&reference);
  });
}

CUresult cuSurfRefSetArray(CUsurfref handle, CUarray array, unsigned flags) {
  const CUresult result = via(with_session, [&](Session& s) {
    require(flags == 0 && (s.arrays[as_array(array)].flags & cudaArraySurfaceLoadStore) != 0);
  });
  if (result != CUDA_SUCCESS) return result;
  return cuTexRefSetArray(reinterpret_cast<CUtexref>(handle), array, 0);
}

CUresult cuSurfRefGetArray(CUarray* array, CUsurfref handle) {
  return via(with_session, [&](Session& s) {
    const auto& resource = reference_of(s, handle).resource;
    require(resource.has_value());
    at(array) = reinterpret_cast<CUarray>(resource->res.array.array);
  });
}
