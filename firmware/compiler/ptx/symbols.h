#pragma once

#include <unordered_map>
#include <unordered_set>

#include "firmware/compiler/ptx/body.h"
#include "firmware/compiler/ptx/emitter.h"

namespace heddle::compiler::ptx {

/// Where a named thing lives.
struct Symbol {
  /// kReg: in `words`. kParam: in the launch bank if this is a kernel's, else in `words`, or in
  /// local memory once its address is taken. kGeneric: a function.
  Space space = Space::kReg;
  const Variable* variable = nullptr;
  Type type{};
  unsigned vector_size = 1;
  ir::Words words{};
  Value address{};           // In its own space.
  bool is_set_once = false;  // For a register: one statement writes it.
};

/// Gives registers and frame space to the names of one function, as they are first used.
class Symbols {
 public:
  /// Emits what receives the function's parameters.
  Symbols(const Module& module, const Function& function, const Body& body, Emitter& emit);

  /// Null if `name` is no variable or function.
  Symbol* find(std::string_view name, unsigned scope);

  /// A parameter's words, wherever it lives: all of them, or some from `first` on.
  ir::Words read_parameter(const Symbol& parameter);
  ir::Words read_parameter(const Symbol& parameter, unsigned first, unsigned count);
  void write_parameter(const Symbol& parameter, const ir::Words& words, unsigned first = 0);
  ir::Words read_results();

 private:
  void survey(const Statement& statement);
  void count_writes(const Operand& operand);
  void declare_parameters();
  Symbol allocate(const Variable& variable, Type type, unsigned vector_size);
  Symbol of_module(unsigned variable) const;

  const Module& module_;
  const Function& function_;
  const Body& body_;
  Emitter& emit_;
  std::unordered_map<std::string_view, unsigned> writes_;
  std::unordered_set<std::string_view> moved_names_;
  std::unordered_map<std::uint64_t, Symbol> in_body_;
  std::unordered_map<std::string_view, Symbol> outside_body_;
  std::uint64_t frame_bytes_ = 0;
};

/// Predicates and vectors of narrow registers cannot, as they do not fill whole words.
bool can_be_parameter(const Variable& variable);

/// How many words carry a parameter to or from a function.
inline unsigned words_of(const Variable& parameter) { return (parameter.size_bytes + 3) / 4; }

}  // namespace heddle::compiler::ptx
