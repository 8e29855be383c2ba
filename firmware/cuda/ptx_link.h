#pragma once

#include <span>
#include <string>

namespace heddle::cuda {

/// Joins the translation units that nvcc -rdc leaves apart into one PTX module, renaming whatever
/// would clash. Throws InputError, in which `name` stands for any unit.
std::string link_ptx(const std::string& name, std::span<const std::string> units);

}  // namespace heddle::cuda
