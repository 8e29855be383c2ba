// Division and square roots in FP32 and FP64, refined from the SFU's estimates by fused
// multiply-adds. They need only the SFU's error bounds, not the bits of its tables.
#pragma once

#include "firmware/compiler/ptx/float_emitter.h"

namespace heddle::compiler::ptx {

/// Correctly rounded. Common operands take a short path with no branch taken.
Value divide_rounded(Emitter& emit, Type type, const Value& a, const Value& b, FloatMode mode);
Value square_root_rounded(Emitter& emit, Type type, const Value& a, FloatMode mode);

/// FP64 to within two units in the last place.
Value reciprocal_square_root(Emitter& emit, const Value& a);

/// FP32 a × (1 / b). Unless `full_range`, a divisor above 2^126 counts as infinite.
Value divide_approximately(Emitter& emit, const Value& a, const Value& b, bool full_range,
                           bool ftz);

/// The SFU's FP32 result, after any reduction of the argument that it needs.
Value approximate(Emitter& emit, spec::Function function, Value a, bool ftz);
/// FP32, within PTX's relative error of 2^-11.
Value hyperbolic_tangent(Emitter& emit, const Value& x);

}  // namespace heddle::compiler::ptx
