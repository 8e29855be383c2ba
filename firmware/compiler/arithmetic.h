#pragma once

namespace heddle::compiler {

template <class Number>
constexpr Number round_up(Number value, unsigned unit) {
  return (value + unit - 1) / unit * unit;
}

}  // namespace heddle::compiler
