#include "firmware/driver/device_printf.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdio>
#include <cstring>

#include "firmware/compiler/library/services.h"

namespace heddle::driver {
namespace {

using services::Item;

struct Argument {
  Item item = Item::kEnd;
  std::uint64_t number = 0;
  std::string text;
};

Argument take(std::string_view& items) {
  Argument argument;
  if (items.empty()) return argument;
  argument.item = static_cast<Item>(items.front());
  items.remove_prefix(1);
  std::size_t size = 0;
  if (argument.item == Item::kString) {
    argument.text = items.substr(0, items.find('\0'));
    size = argument.text.size() + 1;
  } else if (argument.item == Item::kNullString) {
    argument.text = "(null)";
  } else if (argument.item != Item::kEnd) {
    size = argument.item == Item::kLong ? 8 : 4;
    std::memcpy(&argument.number, items.data(), std::min(size, items.size()));
  }
  items.remove_prefix(std::min(size, items.size()));
  return argument;
}

template <class T>
std::string print(const std::string& conversion, T value) {
  std::string text(std::max(0, std::snprintf(nullptr, 0, conversion.c_str(), value)), '\0');
  std::snprintf(text.data(), text.size() + 1, conversion.c_str(), value);
  return text;
}

/// `given` runs from the percent sign to the conversion's letter. Lengths are taken from the item,
/// so that the C library is never handed a type that it does not expect.
std::string convert(std::string_view given, std::string_view& items) {
  const char letter = given.back();
  if (letter == '%') return "%";
  std::string conversion, halves;
  for (const char c : given.substr(0, given.size() - 1)) {
    if (c == '*') {
      const auto value = static_cast<std::int32_t>(take(items).number);
      if (value < 0 && conversion.back() == '.') {
        conversion.pop_back();
      } else {
        conversion += std::to_string(value);
      }
    } else if (c == 'h' && halves.size() < 2) {
      halves += c;
    } else if (std::strchr("hlLzjt", c) == nullptr) {
      conversion += c;
    }
  }
  const Argument argument = take(items);
  const auto word = static_cast<unsigned>(argument.number);
  if (argument.item == Item::kEnd) return std::string(given);
  if (letter == 's') return print(conversion + letter, argument.text.c_str());
  if (letter == 'c') return print(conversion + letter, word);
  if (letter == 'p') return print(conversion + letter, std::bit_cast<void*>(argument.number));
  if (std::strchr("aAeEfFgG", letter) != nullptr) {
    return print(conversion + letter, std::bit_cast<double>(argument.number));
  }
  if (std::strchr("diouxX", letter) == nullptr) return std::string(given);
  return argument.item == Item::kLong ? print(conversion + 'l' + letter, argument.number)
                                      : print(conversion + halves + letter, word);
}

std::string format(std::string_view pattern, std::string_view items) {
  std::string text;
  while (true) {
    const std::size_t start = pattern.find('%');
    const std::size_t end = pattern.find_first_not_of("-+ #'0123456789.*hlLzjt", start + 1);
    if (start == std::string_view::npos || end == std::string_view::npos) break;
    text += pattern.substr(0, start);
    text += convert(pattern.substr(start, end + 1 - start), items);
    pattern.remove_prefix(end + 1);
  }
  return text += pattern;
}

}  // namespace

std::string format_printf(std::string_view items) {
  const Argument pattern = take(items);
  return format(pattern.text, items);
}

std::string format_assertion(std::string_view items) {
  return format("%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n", items);
}

}  // namespace heddle::driver
