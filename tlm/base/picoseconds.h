#pragma once

#include <cstdint>
#include <systemc>
#include <type_traits>

namespace heddle::model {

/// As `sc_time::from_value`, but inline: nearly every transaction needs one.
inline sc_core::sc_time picoseconds(std::uint64_t count) {
  static_assert(std::is_standard_layout_v<sc_core::sc_time> &&
                sizeof(sc_core::sc_time) == sizeof(sc_core::sc_time::value_type));
  sc_core::sc_time time;
  reinterpret_cast<sc_core::sc_time::value_type&>(time) = count;
  return time;
}

}  // namespace heddle::model
