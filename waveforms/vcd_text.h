// Reading VCD text as Verilator and the FST library write it.
#pragma once

#include <cstdint>
#include <istream>
#include <string_view>
#include <vector>

#include "waveforms/probe.h"

namespace heddle::waves {

struct VcdVariable {
  Declaration declaration;
  std::uint32_t code = 0;  ///< Variables with one code are one signal.
};

/// Reads up to the end of the definitions.
std::vector<VcdVariable> parse_vcd_header(std::istream& text);

/// An identifier is a number in base 94, low digit first.
inline std::uint32_t vcd_code(std::string_view identifier) {
  constexpr std::uint32_t kBase = '~' - '!' + 1;
  std::uint32_t code = 0;
  for (auto digit = identifier.rbegin(); digit != identifier.rend(); ++digit) {
    code = code * kBase + (*digit - '!' + 1);
  }
  return code;
}

/// Calls `visit(code, bits)` for each change of a bit or a vector in `text`, which is whole lines.
template <class Visit>
void for_each_vcd_change(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(line.size() + 1);
    if (line.starts_with('b')) {
      const std::size_t gap = line.rfind(' ');
      visit(vcd_code(line.substr(gap + 1)), line.substr(1, gap - 1));
    } else if (line.starts_with('0') || line.starts_with('1')) {
      visit(vcd_code(line.substr(1)), line.substr(0, 1));
    }
  }
}

}  // namespace heddle::waves
