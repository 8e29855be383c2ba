#pragma once

#include <string>

namespace heddle::spec {

/// A C++ kernel's name as its author wrote it, without the parameters. Others stay as they are.
std::string readable_name(const std::string& symbol);
/// Their types in brackets, "(float const*, int)", or nothing if the symbol does not tell.
std::string readable_parameters(const std::string& symbol);

}  // namespace heddle::spec
