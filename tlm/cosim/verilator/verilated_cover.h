#pragma once

// Comes before a shape's generated code, and has it register its counters with us. Verilator's own
// register builds strings for each, which for the hundreds of instances in a chip takes seconds.

#include <verilated_cov.h>

#include <algorithm>
#include <array>
#include <string>
#include <type_traits>

#include "tlm/cosim/verilator/cover_points.h"

namespace heddle::model {

template <class Item>
std::string cover_text(const Item& item) {
  if constexpr (std::is_integral_v<Item>) return std::to_string(item);
  if constexpr (std::is_convertible_v<Item, std::string>) return item;
  return {};
}

/// Verilator gives keys and their values in turn.
template <class... Items>
void describe_cover_point(CoverPoint& point, const Items&... items) {
  const std::array<std::string, sizeof...(items)> texts{cover_text(items)...};
  const auto value = [&](const char* key) {
    const auto found = std::find(texts.begin(), texts.end(), key);
    return found != texts.end() ? found[1] : "";
  };
  point = {value("page"),
           value("filename"),
           unsigned(std::stoi(value("lineno"))),
           unsigned(std::stoi(value("column"))),
           value("hier"),
           value("comment"),
           value("linescov")};
}

}  // namespace heddle::model

// count32p is a variable of the generated function in which this expands.
#undef VL_COVER_INSERT
#define VL_COVER_INSERT(context, ...)                                   \
  if (auto* point = heddle::model::CountedShape::add_counter(count32p)) \
  heddle::model::describe_cover_point(*point, __VA_ARGS__)
