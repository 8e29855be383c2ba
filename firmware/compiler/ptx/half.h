// FP16 is only a storage format on these chips. Here `ftz` concerns FP16's own denormals.
#pragma once

#include "firmware/compiler/ptx/float_emitter.h"

namespace heddle::compiler::ptx {

/// The FP16 in the low half of `half`, as FP32.
Value widen_half(Emitter& emit, const Value& half, bool ftz = false);
Value narrow_to_half(Emitter& emit, const Value& single, FloatMode mode = {});

}  // namespace heddle::compiler::ptx
