#include "firmware/compiler/ptx/body.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "firmware/compiler/limits.h"
#include "rtl/spec/input_error.h"

namespace heddle::compiler::ptx {
namespace {

class BodyParser {
 public:
  BodyParser(const Module& module, const Function& function)
      : file_(module.file),
        source_files_(module.source_files),
        lexer_(module.file, module.text, function.body_offset, function.body_line),
        holds_own_parameters_(module.parameters_are_in_bodies && function.is_kernel) {}

  Body parse() {
    parse_scope(0);
    return std::move(body_);
  }

 private:
  void check_nesting(unsigned depth) const {
    if (depth >= kMaxNesting) {
      lexer_.fail(fmt::format("brackets nest deeper than the limit of {}", kMaxNesting));
    }
  }

  void parse_scope(unsigned depth) {
    check_nesting(depth);
    lexer_.expect("{");
    const unsigned parent = std::exchange(scope_, body_.scopes.size());
    body_.scopes.emplace_back().parent = parent;
    while (!lexer_.accept("}")) {
      if (lexer_.at("{")) {
        parse_scope(depth + 1);
      } else if (lexer_.at(Token::kDotted)) {
        parse_directive();
      } else if (!lexer_.accept(";")) {
        parse_statement();
      }
    }
    scope_ = parent;
  }

  void parse_directive() {
    if (lexer_.accept(".loc")) return parse_location();
    if (lexer_.accept(".pragma")) return skip_pragma(lexer_);
    if (!starts_declaration(lexer_.peek())) {
      lexer_.fail(fmt::format("'{}' is not supported in a function", lexer_.peek().text));
    }
    for (Declarator& each : parse_declaration(lexer_, initialised_bytes_)) {
      if (holds_own_parameters_ && each.variable.space == Space::kParam) continue;
      declare(each.name, each.variable.line,
              {Name::kVariable, static_cast<unsigned>(body_.variables.size())},
              each.range.has_value());
      body_.variables.push_back(std::move(each));
    }
  }

  void declare(std::string_view name, unsigned line, Name meaning, bool is_range = false) {
    Body::Scope& scope = body_.scopes[scope_];
    if (!(is_range ? scope.ranges : scope.names).emplace(name, meaning).second) {
      throw InputError(file_, line, fmt::format("'{}' is declared twice", name));
    }
  }

  std::pair<unsigned, unsigned> parse_file_and_line() {
    constexpr std::uint64_t kLimit = 0xffffffff;
    const auto file = parse_literal(lexer_, "a file's number", kLimit);
    const auto line = parse_literal(lexer_, "a line", kLimit);
    parse_literal(lexer_, "a column", kLimit);
    return {file, line};
  }

  void parse_location() {
    // Line 0 marks code that the compiler made up, which reads best as part of what came before.
    const auto location = parse_file_and_line();
    if (location.second != 0) std::tie(source_file_, source_line_) = location;
    if (!lexer_.accept(",")) return;
    lexer_.expect("function_name");
    lexer_.next();
    parse_addend(lexer_);
    lexer_.expect(",");
    lexer_.expect("inlined_at");
    const auto caller = parse_file_and_line();
    if (!is_library(source_file_)) return;
    // People want the line that says atomicAdd, not the one that defines it.
    const auto outer = callers_.find(caller);
    const auto shown = outer != callers_.end() ? outer->second : caller;
    callers_[{source_file_, source_line_}] = shown;
    std::tie(source_file_, source_line_) = shown;
  }

  /// nvcc finds its own headers by a path through its own folder, and pip installs those of NVRTC,
  /// numba and Triton.
  bool is_library(unsigned file) const {
    const auto found = source_files_.find(file);
    return found != source_files_.end() &&
           std::ranges::any_of(
               std::array{"/bin/../", "/site-packages/", "/dist-packages/"},
               [&](const char* part) { return found->second.find(part) != std::string::npos; });
  }

  void parse_statement() {
    if (body_.statements.size() == kMaxStatements)
      lexer_.fail(fmt::format("a function passes the limit of {} statements", kMaxStatements));
    Statement statement;
    statement.scope = scope_;
    statement.line = lexer_.peek().line;
    statement.source_file = source_file_;
    statement.source_line = source_line_;
    if (lexer_.accept("@")) statement.guard = parse_name();
    statement.opcode = lexer_.expect(Token::kName, "an instruction");
    if (!statement.guard && lexer_.accept(":")) return parse_label(std::move(statement));
    while (lexer_.at(Token::kDotted)) statement.modifiers.push_back(lexer_.next().text.substr(1));
    is_call_ = statement.opcode == "call";
    statement.operands = parse_operands(";", 0);
    body_.statements.push_back(std::move(statement));
  }

  void parse_label(Statement statement) {
    const std::string_view name = std::exchange(statement.opcode, {});
    if (lexer_.accept(".branchtargets")) {
      declare(name, statement.line,
              {Name::kBranchTargets, static_cast<unsigned>(body_.branch_targets.size())});
      body_.branch_targets.push_back(parse_names());
    } else if (lexer_.accept(".calltargets")) {
      declare(name, statement.line, {Name::kCallSignature});
      parse_names();
    } else if (lexer_.accept(".callprototype")) {
      declare(name, statement.line, {Name::kCallSignature});
      parse_parameter_list(lexer_);
      lexer_.expect("_");
      parse_parameter_list(lexer_);
      lexer_.accept(".noreturn");
      lexer_.expect(";");
    } else {
      statement.label = body_.label_count++;
      declare(name, statement.line, {Name::kLabel, statement.label});
      body_.statements.push_back(std::move(statement));
    }
  }

  std::vector<std::string_view> parse_names() {
    std::vector<std::string_view> names;
    do names.push_back(lexer_.expect(Token::kName, "a name"));
    while (lexer_.accept(","));
    lexer_.expect(";");
    return names;
  }

  std::vector<Operand> parse_operands(std::string_view closing, unsigned depth) {
    check_nesting(depth);
    std::vector<Operand> operands;
    if (lexer_.accept(closing)) return operands;
    do {
      if (++operands_ > kMaxOperands)
        lexer_.fail(fmt::format("a function passes the limit of {} operands", kMaxOperands));
      Operand operand = parse_operand(depth);
      if (lexer_.accept("|")) operand = group(Operand::kPair, {std::move(operand), parse_name()});
      operands.push_back(std::move(operand));
    } while (lexer_.accept(","));
    lexer_.expect(closing);
    return operands;
  }

  static Operand group(Operand::Kind kind, std::vector<Operand> elements) {
    Operand operand;
    operand.kind = kind;
    operand.elements = std::move(elements);
    return operand;
  }

  /// Whether a name comes after any `!` or `-`, which could also start a constant.
  bool at_name_after_prefix() const {
    const auto is_name = [](const Token& token) {
      return token.kind == Token::kName && token.text != "WARP_SZ";
    };
    if (!lexer_.at("!") && !lexer_.at("-")) return is_name(lexer_.peek());
    Lexer ahead = lexer_;
    ahead.next();
    return is_name(ahead.peek());
  }

  Operand parse_operand(unsigned depth) {
    if (lexer_.accept("[")) return group(Operand::kAddress, parse_operands("]", depth + 1));
    if (lexer_.accept("{")) return group(Operand::kVector, parse_operands("}", depth + 1));
    if (is_call_ && depth == 0 && lexer_.accept("(")) {
      return group(Operand::kList, parse_operands(")", depth + 1));
    }
    Operand operand;
    if (!at_name_after_prefix()) {
      operand.kind = Operand::kConstant;
      operand.constant = parse_constant(lexer_);
      return operand;
    }
    operand = parse_name();
    if (lexer_.accept("[")) {
      operand.kind = Operand::kElement;
      operand.elements = parse_operands("]", depth + 1);
    }
    operand.addend = parse_addend(lexer_);
    return operand;
  }

  Operand parse_name() {
    Operand operand;
    operand.is_inverted = lexer_.accept("!");
    operand.is_negated = lexer_.accept("-");
    operand.name = lexer_.expect(Token::kName, "a name");
    if (lexer_.at(Token::kDotted)) operand.selector = lexer_.next().text.substr(1);
    return operand;
  }

  const std::string& file_;
  const std::map<unsigned, std::string>& source_files_;
  Lexer lexer_;
  bool holds_own_parameters_;  // Which the Function already lists.
  Body body_;
  unsigned scope_ = 0;
  unsigned source_file_ = 0, source_line_ = 0;
  /// For a line of a library, the user's line that it was last inlined into.
  std::map<std::pair<unsigned, unsigned>, std::pair<unsigned, unsigned>> callers_;
  bool is_call_ = false;  // Parentheses then hold a list, not a constant.
  std::uint64_t initialised_bytes_ = 0, operands_ = 0;
};

}  // namespace

std::optional<Name> Body::find(std::string_view name, unsigned scope) const {
  const std::string_view prefix = name.substr(0, name.find_last_not_of("0123456789") + 1);
  unsigned number = 0;
  const bool has_leading_zero = name.size() > prefix.size() + 1 && name[prefix.size()] == '0';
  const bool is_numbered =
      !has_leading_zero &&
      std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number).ec ==
          std::errc{};
  // Labels can be used before they are declared; variables cannot.
  const auto is_visible = [&](const auto& entry) {
    return entry.second.kind != Name::kVariable || entry.first.data() <= name.data();
  };
  for (;; scope = scopes[scope].parent) {
    const auto& [parent, names, ranges] = scopes[scope];
    if (const auto found = names.find(name); found != names.end() && is_visible(*found)) {
      return found->second;
    }
    if (const auto found = ranges.find(prefix); is_numbered && found != ranges.end() &&
                                                is_visible(*found) &&
                                                number < variables[found->second.index].range) {
      return Name{Name::kVariable, found->second.index, number};
    }
    if (scope == 0) return std::nullopt;
  }
}

Body parse_body(const Module& module, const Function& function) {
  return BodyParser(module, function).parse();
}

}  // namespace heddle::compiler::ptx
