// The driver API: texture references, by which PTX of these chips' own time names a texture.
// Each is a constant that holds an object's handle. Its settings may come in any order, so the
// object is made at the next launch.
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

TextureObject object_for(const Session& s, const CUtexref_st& reference) {
  TextureObject object{*reference.resource, reference.sampling};
  cudaChannelFormatDesc format = reference.format;
  auto& memory = object.resource.res;
  switch (object.resource.resType) {
    case cudaResourceTypeLinear:
      memory.linear.desc = format;
      break;
    case cudaResourceTypePitch2D:
      format = memory.pitch2D.desc;
      break;
    default:
      format = s.arrays[memory.array.array].format;
  }
  if (format.f == cudaChannelFormatKindFloat || format.x == 32)
    object.sampling.readMode = cudaReadModeElementType;
  return object;
}

CUresult change(CUtexref handle, Body<CUtexref_st&> how) {
  return via(with_session, [&](Session& s) {
    for (auto& [address, reference] : s.texture_references) {
      if (&reference != handle) continue;
      how(reference);
      reference.has_changed = true;
      return;
    }
    throw Error{cudaErrorInvalidResourceHandle};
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
    const std::uint64_t object = create_texture(s, object_for(s, reference));
    s.textures.erase(std::exchange(reference.object, object));
    s.context.write(address, std::as_bytes(std::span(&object, 1)));
    s.context.settle();
    reference.has_changed = false;
  }
}

CUresult cuModuleGetTexRef(CUtexref* handle, CUmodule module, const char* name) {
  return via(with_session, [&](Session& s) {
    const std::string variable = heddle::compiler::texture_reference_variable(&at(name));
    CUtexref_st& reference = s.texture_references[find_variable(s, module, variable).address];
    reference.program = module;
    at(handle) = &reference;
  });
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
    const cudaChannelFormatDesc format = format_of(at(shape).Format, shape->NumChannels);
    reference.resource.emplace().resType = cudaResourceTypePitch2D;
    reference.resource->res.pitch2D = {pointer_to(address), format, shape->Width, shape->Height,
                                       pitch};
  });
}

CUresult cuTexRefSetArray(CUtexref handle, CUarray array, unsigned) {
  return change(handle, [&](CUtexref_st& reference) {
    reference.resource.emplace().resType = cudaResourceTypeArray;
    reference.resource->res.array.array = reinterpret_cast<cudaArray_t>(array);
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
  return change(handle, [&](CUtexref_st& reference) {
    cudaTextureDesc& sampling = reference.sampling;
    sampling.readMode = (flags & CU_TRSF_READ_AS_INTEGER) != 0 ? cudaReadModeElementType
                                                               : cudaReadModeNormalizedFloat;
    sampling.normalizedCoords = (flags & CU_TRSF_NORMALIZED_COORDINATES) != 0;
    sampling.sRGB = (flags & CU_TRSF_SRGB) != 0;
  });
}
