#include "waveforms/signal_tree.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>

namespace heddle::waves {
namespace {

constexpr std::string_view kNotePrefix = "heddle:";

/// Both end in a dot, unless they are empty.
std::string_view parent_of(std::string_view scope) {
  return scope.substr(0, scope.rfind('.', scope.size() - 2) + 1);
}

bool comes_before(const std::string& a, const std::string& b) {
  // strverscmp is slow, and most paths share long scopes.
  const std::string_view shared(a.begin(), std::ranges::mismatch(a, b).in1);
  const std::size_t skipped = shared.rfind('.') + 1;
  return strverscmp(&a[skipped], &b[skipped]) < 0;
}

}  // namespace

void sort_by_path(std::vector<Variable>& variables) {
  std::vector<Variable*> order;  // These are quicker to move.
  order.reserve(variables.size());
  for (Variable& variable : variables) order.push_back(&variable);
  std::stable_sort(order.begin(), order.end(), [](const Variable* a, const Variable* b) {
    return comes_before(a->declaration.path, b->declaration.path);
  });
  std::vector<Variable> sorted;
  sorted.reserve(order.size());
  for (Variable* variable : order) sorted.push_back(std::move(*variable));
  variables = std::move(sorted);
}

std::string range_of(const Declaration& declaration) {
  const int high_bit = declaration.low_bit + static_cast<int>(declaration.width) - 1;
  return fmt::format("[{}:{}]", high_bit, declaration.low_bit);
}

void walk_tree(std::span<const Variable> variables, const TreeVisitor& visitor) {
  std::string_view scope;  // With its last dot.
  const auto leave = [&] {
    scope = parent_of(scope);
    visitor.leave();
  };
  for (const Variable& variable : variables) {
    const Declaration& declaration = variable.declaration;
    const std::string_view path = declaration.path;
    while (!path.starts_with(scope)) leave();
    for (std::size_t dot = 0; (dot = path.find('.', scope.size())) != path.npos;) {
      visitor.enter(path.substr(scope.size(), dot - scope.size()));
      scope = path.substr(0, dot + 1);
    }
    std::string label(path.substr(scope.size()));
    if (declaration.width > 1) label += ' ' + range_of(declaration);
    visitor.variable(variable, label);
  }
  while (!scope.empty()) leave();
}

void IndexBuilder::enter(std::string_view name) { scope_.append(name) += '.'; }

void IndexBuilder::leave() { scope_.resize(parent_of(scope_).size()); }

void IndexBuilder::add_variable(std::string_view label, Kind kind, unsigned width) {
  Declaration declaration{scope_ + std::string(label.substr(0, label.find(' '))), kind, width};
  if (const std::size_t colon = label.rfind(':'); colon != label.npos)
    std::from_chars(label.begin() + colon + 1, label.end(), declaration.low_bit);
  index.signals.push_back(std::move(declaration));
}

void IndexBuilder::add_comment(std::string_view comment) {
  if (!comment.starts_with(kNotePrefix)) return;
  comment.remove_prefix(kNotePrefix.size());
  const std::size_t equals = comment.find('=');
  index.notes.emplace(comment.substr(0, equals), comment.substr(equals + 1));
}

std::string comment_of(const Notes::value_type& note) {
  return fmt::format("{}{}={}", kNotePrefix, note.first, note.second);
}

}  // namespace heddle::waves
