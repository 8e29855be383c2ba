#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace heddle::debugger {

/// Reads commands from standard input: with editing, history and completion from a terminal, and
/// otherwise line by line, echoing each. There is one at a time.
class Prompt {
 public:
  /// Gives the words that may stand first in a line, or later.
  using Vocabulary = std::function<std::vector<std::string>(bool first)>;

  explicit Prompt(Vocabulary vocabulary);
  Prompt(const Prompt&) = delete;

  /// Nothing at the end of the input.
  std::optional<std::string> read();

 private:
  Vocabulary vocabulary_;
  bool on_terminal_;
};

}  // namespace heddle::debugger
