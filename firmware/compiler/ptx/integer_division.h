#pragma once

#include "firmware/compiler/ptx/emitter.h"

namespace heddle::compiler::ptx {

struct Division {
  Value quotient, remainder;
};

/// Divides one word by one, or two by two, as C does. Dividing by zero gives unspecified values.
Division divide_integers(Emitter& emit, const Value& dividend, const Value& divisor,
                         bool is_signed);

}  // namespace heddle::compiler::ptx
