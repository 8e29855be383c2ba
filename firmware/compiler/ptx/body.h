#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "firmware/compiler/ptx/constant.h"
#include "firmware/compiler/ptx/declaration.h"
#include "firmware/compiler/ptx/module.h"

namespace heddle::compiler::ptx {

/// An operand as written. Views point into the module's text.
struct Operand {
  enum Kind : std::uint8_t {
    kName,      // [!-]name[.selector][+addend]
    kConstant,  //
    kAddress,   // [elements...]: a base, or a texture and its coordinates
    kVector,    // {elements...}
    kList,      // (elements...)
    kPair,      // first|second
    kElement,   // name[index]
  };

  Kind kind = kName;
  bool is_inverted = false;
  bool is_negated = false;
  std::string_view name;
  std::string_view selector;  // Without its dot.
  std::int64_t addend = 0;
  Constant constant;
  std::vector<Operand> elements;

  bool is_sink() const { return kind == kName && name == "_"; }
};

struct Statement {
  std::string_view opcode;                  // Empty for a label.
  std::vector<std::string_view> modifiers;  // Without their dots.
  std::vector<Operand> operands;
  std::optional<Operand> guard;
  unsigned label = 0;
  unsigned scope = 0;
  unsigned line = 0;
  unsigned source_file = 0, source_line = 0;  // From the latest .loc.
};

/// What a name in a body was declared as.
struct Name {
  enum Kind : std::uint8_t { kVariable, kLabel, kBranchTargets, kCallSignature };

  Kind kind = kVariable;
  unsigned index = 0;     // Into the Body's list for that kind.
  unsigned in_range = 0;  // 5 for %r5 of %r<N>.
};

/// A function's statements, with their names not yet looked up.
struct Body {
  struct Scope {
    unsigned parent = 0;
    std::unordered_map<std::string_view, Name> names;
    std::unordered_map<std::string_view, Name> ranges;  // By prefix.
  };

  std::vector<Statement> statements;
  std::vector<Scope> scopes;  // The first is the function's own.
  std::vector<Declarator> variables;
  std::vector<std::vector<std::string_view>> branch_targets;
  unsigned label_count = 0;

  /// The innermost declaration that `name`, a view of the module's text, can see from `scope`.
  std::optional<Name> find(std::string_view name, unsigned scope) const;
};

/// Throws InputError.
Body parse_body(const Module& module, const Function& function);

}  // namespace heddle::compiler::ptx
