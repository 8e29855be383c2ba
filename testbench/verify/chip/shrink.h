#pragma once

#include <functional>

#include "testbench/verify/chip/test_program.h"

namespace heddle::verify {

/// Makes the launch smaller and removes instructions for as long as `still_fails`, within a bound
/// on the tries. With `keeps_marked`, lines that end in kKeepMark stay, and so does the block's
/// size.
TestProgram shrink(const TestProgram& test, bool keeps_marked,
                   const std::function<bool(const TestProgram&)>& still_fails);

}  // namespace heddle::verify
