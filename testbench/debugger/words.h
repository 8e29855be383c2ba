#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace heddle::debugger {

/// The words of a command, taken from the front. Each function throws InputError for a wrong one.
class Words {
 public:
  /// Spaces part words, except within double quotes, and # starts a comment.
  explicit Words(const std::string& line);

  bool empty() const { return words_.empty(); }
  /// Whether the next word starts with a digit.
  bool at_number() const;
  /// `what` names it for the error.
  std::string take(std::string_view what);
  std::uint64_t take_number(std::string_view what, std::uint64_t min = 0,
                            std::uint64_t max = ~std::uint64_t{0});
  /// Takes the next word only if it is this one, or one of these.
  bool take_if(std::string_view word);
  std::optional<std::size_t> take_one_of(std::span<const std::string_view> words);
  /// Takes the next word only if it names a register, as r5 does.
  std::optional<unsigned> take_register();
  /// There must be none left.
  void end() const;

 private:
  std::deque<std::string> words_;
};

}  // namespace heddle::debugger
