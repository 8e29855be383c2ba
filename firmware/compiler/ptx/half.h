// FP16 and bfloat16 are only storage formats on these chips, and are computed with as FP32. Here
// `ftz` concerns FP16's own denormals.
#pragma once

#include <vector>

#include "firmware/compiler/ptx/bit_fields.h"
#include "firmware/compiler/ptx/float_emitter.h"

namespace heddle::compiler::ptx {

/// Element `index` of `packed`, as FP32.
Value widen_half(Emitter& emit, Type type, const Value& packed, unsigned index = 0,
                 bool ftz = false);
/// One element of `type`, in the low half.
Value narrow_to_half(Emitter& emit, Type type, const Value& single, FloatMode mode = {});

/// Rounds an FP32 so that its low `dropped_bits` are zero, if it is no NaN.
Value round_off_bits(Emitter& emit, const Value& single, unsigned dropped_bits,
                     spec::Rounding rounding);

/// Narrows and packs the FP32 that `compute` gives for the index of each element of `type`.
template <class Compute>
Value for_each_half(Emitter& emit, Type type, FloatMode mode, Compute compute) {
  std::vector<Value> halves;
  for (unsigned index = 0; index < type.bits / 16; ++index)
    halves.push_back(narrow_to_half(emit, type, compute(index), mode));
  return pack(emit, halves, 16);
}

}  // namespace heddle::compiler::ptx
