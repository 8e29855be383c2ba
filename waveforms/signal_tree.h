// The names in a waveform, as both formats write and read them.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "waveforms/probe.h"

namespace heddle::waves {

/// What a recording is about, as words without spaces. A waveform carries them in comments.
using Notes = std::map<std::string, std::string>;

/// A name for a signal in the file. A signal may have several. Signals are numbered without gaps.
struct Variable {
  Declaration declaration;
  SignalId signal = 0;
};

/// What a waveform holds but its values, and the names of its enums' values.
struct Index {
  std::vector<Declaration> signals;
  Notes notes;
};

/// By path, with warp9 before warp10.
void sort_by_path(std::vector<Variable>& variables);

/// Of a vector: "[31:0]".
std::string range_of(const Declaration& declaration);

struct TreeVisitor {
  std::function<void(std::string_view name)> enter;
  std::function<void()> leave;
  std::function<void(const Variable& variable, const std::string& label)> variable;
};

/// Walks the scopes of sorted variables. A label is a name and its range: "id [31:0]".
void walk_tree(std::span<const Variable> variables, const TreeVisitor& visitor);

/// The reverse of `walk_tree`.
class IndexBuilder {
 public:
  void enter(std::string_view name);
  void leave();
  void add_variable(std::string_view label, Kind kind, unsigned width);
  void add_comment(std::string_view comment);

  Index index;

 private:
  std::string scope_;
};

std::string comment_of(const Notes::value_type& note);

}  // namespace heddle::waves
