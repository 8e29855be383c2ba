#include "testbench/debugger/words.h"

#include <fmt/core.h>

#include <cctype>
#include <iomanip>
#include <sstream>

#include "rtl/spec/input_error.h"
#include "rtl/spec/isa.h"
#include "rtl/spec/text_file.h"
#include "testbench/support/numbers.h"

namespace heddle::debugger {

Words::Words(const std::string& line) {
  std::istringstream text{std::string(without_byte_order_mark(line))};
  for (std::string word; (text >> std::ws).peek() != '#' && text >> std::quoted(word);) {
    words_.push_back(word);
  }
}

bool Words::at_number() const {
  return !empty() && std::isdigit(static_cast<unsigned char>(words_.front()[0])) != 0;
}

std::string Words::take(std::string_view what) {
  if (empty()) throw InputError(fmt::format("{} is missing", what));
  std::string word = std::move(words_.front());
  words_.pop_front();
  return word;
}

std::uint64_t Words::take_number(std::string_view what, std::uint64_t min, std::uint64_t max) {
  return parse_number(take(what), min, max);
}

bool Words::take_if(std::string_view word) { return take_one_of({&word, 1}).has_value(); }

std::optional<std::size_t> Words::take_one_of(std::span<const std::string_view> words) {
  for (std::size_t index = 0; index < words.size() && !empty(); ++index) {
    if (words_.front() != words[index]) continue;
    words_.pop_front();
    return index;
  }
  return std::nullopt;
}

std::optional<unsigned> Words::take_register() {
  if (empty() || words_.front().size() < 2 || words_.front()[0] != 'r' ||
      words_.front().find_first_not_of("0123456789", 1) != std::string::npos) {
    return std::nullopt;
  }
  return parse_number(take("").substr(1), 0, spec::kZeroRegister - 1);
}

void Words::end() const {
  if (!empty()) throw InputError(fmt::format("{} is not expected here (see help)", words_.front()));
}

}  // namespace heddle::debugger
