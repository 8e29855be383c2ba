#include "testbench/debugger/prompt.h"

#include <editline/readline.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <memory>

namespace heddle::debugger {
namespace {

constexpr const char* kPrompt = "(heddle) ";

// libedit's callbacks take no pointer of ours.
const Prompt::Vocabulary* vocabulary_in_use = nullptr;
std::vector<std::string> candidates;

char* next_candidate(const char* start, int number) {
  if (number == 0) std::erase_if(candidates, [&](auto& word) { return !word.starts_with(start); });
  return static_cast<std::size_t>(number) < candidates.size() ? strdup(candidates[number].c_str())
                                                              : nullptr;
}

char** complete(const char* start, int column, int) {
  rl_attempted_completion_over = 1;
  candidates = (*vocabulary_in_use)(column == 0);
  return rl_completion_matches(start, next_candidate);
}

/// Byte by byte, so that the rest is left for the program.
std::optional<std::string> read_plain_line() {
  std::string line;
  for (char letter = 0; ::read(STDIN_FILENO, &letter, 1) == 1; line += letter) {
    if (letter == '\n') return line;
  }
  return line.empty() ? std::nullopt : std::optional(line);
}

}  // namespace

Prompt::Prompt(Vocabulary vocabulary)
    : vocabulary_(std::move(vocabulary)),
      on_terminal_(isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0) {
  vocabulary_in_use = &vocabulary_;
  rl_attempted_completion_function = complete;
}

std::optional<std::string> Prompt::read() {
  std::fflush(stdout);
  if (!on_terminal_) {
    std::optional<std::string> line = read_plain_line();
    if (line) fmt::print("{}{}\n", kPrompt, *line);
    std::fflush(stdout);
    return line;
  }
  const std::unique_ptr<char, void (*)(void*)> line(readline(kPrompt), std::free);
  if (!line) return std::nullopt;
  if (*line != 0) add_history(line.get());
  return line.get();
}

}  // namespace heddle::debugger
