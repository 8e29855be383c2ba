// The host's half of device printf and assert: items, as services.h lays them out, become text.
#pragma once

#include <string>
#include <string_view>

namespace heddle::driver {

/// A kernel can scribble on its items, so neither function trusts them.
std::string format_printf(std::string_view items);
std::string format_assertion(std::string_view items);

}  // namespace heddle::driver
