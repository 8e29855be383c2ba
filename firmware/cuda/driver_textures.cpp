// The driver API: arrays, texture and surface objects, and references to both.
//
// PTX of these chips' own time names a texture by a reference, which here is a constant that holds
// an object's handle. Its settings may come in any order, so the object is made at the next launch.
// A surface reference is kept as a texture reference to an array, with no sampling.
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

/// The inverse of that, with the number of channels.
std::pair<CUarray_format, unsigned> driver_format(const cudaChannelFormatDesc& format) {
  const unsigned channels = format.w != 0 ? 4 : format.y != 0 ? 2 : 1;
  if (format.f == cudaChannelFormatKindFloat) {
    return {format.x == 16 ? CU_AD_FORMAT_HALF : CU_AD_FORMAT_FLOAT, channels};
  }
  const CUarray_format narrowest = format.f == cudaChannelFormatKindSigned
                                       ? CU_AD_FORMAT_SIGNED_INT8
                                       : CU_AD_FORMAT_UNSIGNED_INT8;
  return {static_cast<CUarray_format>(narrowest + format.x / 16), channels};
}

CUDA_RESOURCE_DESC driver_resource(const cudaResourceDesc& given) {
  CUDA_RESOURCE_DESC resource{};
  resource.resType = static_cast<CUresourcetype>(given.resType);
  if (given.resType == cudaResourceTypeLinear) {
    const auto& linear = given.res.linear;
    const auto [format, channels] = driver_format(linear.desc);
    resource.res.linear = {address_of(linear.devPtr), format, channels, linear.sizeInBytes};
  } else if (given.resType == cudaResourceTypePitch2D) {
    const auto& pitched = given.res.pitch2D;
    const auto [format, channels] = driver_format(pitched.desc);
    resource.res.pitch2D = {
        address_of(pitched.devPtr), format, channels, pitched.width, pitched.height,
        pitched.pitchInBytes};
  } else {
    resource.res.array.hArray = reinterpret_cast<CUarray>(given.res.array.array);
  }
  return resource;
}

unsigned flags_of(const cudaTextureDesc& sampling) {
  return (sampling.readMode == cudaReadModeElementType ? CU_TRSF_READ_AS_INTEGER : 0) |
         (sampling.normalizedCoords != 0 ? CU_TRSF_NORMALIZED_COORDINATES : 0);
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
    resource.res.array.array = converted<cudaArray_t>(given.res.array.hArray);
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
  const cudaChannelFormatDesc format = resource.resType == cudaResourceTypeLinear
                                           ? resource.res.linear.desc
                                       : resource.resType == cudaResourceTypePitch2D
                                           ? resource.res.pitch2D.desc
                                           : cudaArray::of(resource.res.array.array).format;
  if (format.f == cudaChannelFormatKindFloat || format.x == 32)
    sampling.readMode = cudaReadModeElementType;
  return create_texture(s, {resource, sampling});
}

CUtexref_st& find_reference(Session& s, CUmodule module, const char* name, const char* type) {
  const std::string variable = heddle::compiler::reference_variable(&at(name), type);
  CUtexref_st& reference = s.texture_references[CUmod_st::of(module).variable(variable).address];
  reference.module = module;
  return reference;
}

CUresult inspect(CUtexref handle, Body<const CUtexref_st&> how) {
  return via(with_process, [&](Process&) { how(CUtexref_st::of(handle)); });
}

CUresult change(CUtexref handle, Body<CUtexref_st&> how) {
  return via(with_process, [&](Process&) {
    CUtexref_st& reference = CUtexref_st::of(handle);
    how(reference);
    reference.has_changed = true;
  });
}

}  // namespace

void heddle::cuda::bind_texture_references(Session& s, const CUmod_st* module) {
  const auto is_stale = [&](const auto& entry) {
    return entry.second.module == module && entry.second.has_changed && entry.second.resource;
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

CUresult cuArray3DGetDescriptor_v2(CUDA_ARRAY3D_DESCRIPTOR* shape, CUarray handle) {
  return via(with_process, [&](Process&) {
    const cudaArray& array = cudaArray::of(handle);
    const auto [format, channels] = driver_format(array.format);
    at(shape) = {array.extent.width, array.extent.height, array.extent.depth, format,
                 channels,           array.flags};
  });
}

CUresult cuArrayGetDescriptor_v2(CUDA_ARRAY_DESCRIPTOR* shape, CUarray handle) {
  CUDA_ARRAY3D_DESCRIPTOR whole{};
  const CUresult result = cuArray3DGetDescriptor_v2(shape != nullptr ? &whole : nullptr, handle);
  if (result == CUDA_SUCCESS) *shape = {whole.Width, whole.Height, whole.Format, whole.NumChannels};
  return result;
}

CUresult cuDeviceGetTexture1DLinearMaxWidth(size_t* texels, CUarray_format, unsigned,
                                            CUdevice device) {
  return via(cudaDeviceGetTexture1DLinearMaxWidth, texels, nullptr, device);
}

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

CUresult cuTexObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUtexObject handle) {
  return via(with_session,
             [&](Session& s) { at(resource) = driver_resource(object_of(s, handle).resource); });
}

CUresult cuTexObjectGetTextureDesc(CUDA_TEXTURE_DESC* given, CUtexObject handle) {
  return via(with_session, [&](Session& s) {
    const cudaTextureDesc& sampling = object_of(s, handle).sampling;
    at(given) = {};
    given->flags = flags_of(sampling);
    given->filterMode = static_cast<CUfilter_mode>(sampling.filterMode);
    for (unsigned axis = 0; axis < 3; ++axis)
      given->addressMode[axis] = static_cast<CUaddress_mode>(sampling.addressMode[axis]);
    std::ranges::copy(sampling.borderColor, given->borderColor);
  });
}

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
    reference.resource->res.array.array = converted<cudaArray_t>(array);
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

CUresult cuTexRefSetBorderColor(CUtexref handle, float* colour) {
  return change(handle, [&](CUtexref_st& reference) {
    std::copy_n(&at(colour), 4, reference.sampling.borderColor);
  });
}

CUresult cuTexRefGetAddressMode(CUaddress_mode* mode, CUtexref handle, int axis) {
  return inspect(handle, [&](const CUtexref_st& reference) {
    require(axis >= 0 && axis < 3);
    at(mode) = static_cast<CUaddress_mode>(reference.sampling.addressMode[axis]);
  });
}

CUresult cuTexRefGetFilterMode(CUfilter_mode* mode, CUtexref handle) {
  return inspect(handle, [&](const CUtexref_st& reference) {
    at(mode) = static_cast<CUfilter_mode>(reference.sampling.filterMode);
  });
}

CUresult cuTexRefGetFlags(unsigned* flags, CUtexref handle) {
  return inspect(handle,
                 [&](const CUtexref_st& reference) { at(flags) = flags_of(reference.sampling); });
}

CUresult cuModuleGetSurfRef(CUsurfref* handle, CUmodule module, const char* name) {
  return via(with_session, [&](Session& s) {
    CUtexref_st& reference = find_reference(s, module, name, "surfref");
    reference.sampling = {};
    at(handle) = reinterpret_cast<CUsurfref>(&reference);
  });
}

CUresult cuSurfRefSetArray(CUsurfref handle, CUarray array, unsigned flags) {
  const CUresult result = via(with_process, [&](Process&) {
    require(flags == 0 && (cudaArray::of(array).flags & cudaArraySurfaceLoadStore) != 0);
  });
  if (result != CUDA_SUCCESS) return result;
  return cuTexRefSetArray(reinterpret_cast<CUtexref>(handle), array, 0);
}

CUresult cuTexRefGetArray(CUarray* array, CUtexref handle) {
  return inspect(handle, [&](const CUtexref_st& reference) {
    require(reference.resource && reference.resource->resType == cudaResourceTypeArray);
    at(array) = reinterpret_cast<CUarray>(reference.resource->res.array.array);
  });
}

CUresult cuSurfRefGetArray(CUarray* array, CUsurfref handle) {
  return cuTexRefGetArray(array, reinterpret_cast<CUtexref>(handle));
}
