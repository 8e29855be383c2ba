#pragma once

#include <string>

#include "tlm/protocol/binder.h"

namespace heddle::platform {

/// Loads a shared library for good, and returns its `heddle_bind`. Throws InputError.
model::SocketBinder load_plugin(const std::string& file);

}  // namespace heddle::platform
