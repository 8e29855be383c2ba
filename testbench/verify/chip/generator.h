#pragma once

#include "rtl/spec/limits.h"
#include "testbench/verify/chip/profile.h"
#include "testbench/verify/chip/test_program.h"

namespace heddle::verify {

/// A random program that ends, and whose final memory does not depend on timing. The same
/// arguments give the same program on any machine.
TestProgram generate(std::uint64_t seed, const Profile& profile, const spec::Limits& limits);

}  // namespace heddle::verify
