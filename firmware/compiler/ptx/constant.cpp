#include "firmware/compiler/ptx/constant.h"

#include <fmt/core.h>

#include <bit>
#include <charconv>
#include <utility>

#include "firmware/compiler/limits.h"
#include "rtl/spec/isa.h"

namespace heddle::compiler::ptx {
namespace {

Constant from_double(double value) { return {kF64, std::bit_cast<std::uint64_t>(value)}; }
Constant from_bool(bool value) { return {kS64, value}; }

double to_double(const Constant& value) {
  if (value.type == kF64) return std::bit_cast<double>(value.bits);
  if (value.type == kF32) return std::bit_cast<float>(static_cast<std::uint32_t>(value.bits));
  if (value.type == kS64) return static_cast<double>(static_cast<std::int64_t>(value.bits));
  return static_cast<double>(value.bits);
}

template <class Number, class... Base>
std::optional<Number> convert_whole(std::string_view text, Base... base) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<Constant> number_value(std::string_view text) {
  const char prefix = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
  if (prefix == 'f' || prefix == 'd') {
    const Type type = prefix == 'f' ? kF32 : kF64;
    const auto bits = convert_whole<std::uint64_t>(text.substr(2), 16);
    if (!bits || text.size() != 2 + type.bits / 4) return std::nullopt;
    return Constant{type, *bits};
  }
  if (prefix != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    const auto value = convert_whole<double>(text);
    return value ? std::optional(from_double(*value)) : std::nullopt;
  }
  const bool is_unsigned = text.ends_with('U');
  text.remove_suffix(is_unsigned);
  const int base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : text[0] == '0' ? 8 : 10;
  const auto bits =
      convert_whole<std::uint64_t>(text.substr(base == 16 || base == 2 ? 2 : 0), base);
  if (!bits) return std::nullopt;
  return Constant{is_unsigned || *bits >> 63 ? kU64 : kS64, *bits};
}

Constant parse_number(Lexer& lexer) {
  if (!lexer.at(Token::kNumber)) lexer.fail_expected("a number");
  const auto value = number_value(lexer.peek().text);
  if (!value) lexer.fail_expected("a well-formed number of at most 64 bits");
  lexer.next();
  return *value;
}

/// Higher binds tighter; 0 is not a binary operator.
int precedence(const Token& token) {
  static constexpr std::pair<std::string_view, int> kOperators[] = {
      {"*", 10}, {"/", 10}, {"%", 10}, {"+", 9},  {"-", 9},  {"<<", 8},
      {">>", 8}, {"<", 7},  {">", 7},  {"<=", 7}, {">=", 7}, {"==", 6},
      {"!=", 6}, {"&", 5},  {"^", 4},  {"|", 3},  {"&&", 2}, {"||", 1}};
  if (token.kind != Token::kSymbol || token.text == ",") return 0;
  for (const auto& [name, level] : kOperators) {
    if (token.text == name) return level;
  }
  return 0;
}

template <class Number>
std::optional<Constant> compare(std::string_view name, Number a, Number b) {
  if (name == "<") return from_bool(a < b);
  if (name == ">") return from_bool(a > b);
  if (name == "<=") return from_bool(a <= b);
  if (name == ">=") return from_bool(a >= b);
  if (name == "==") return from_bool(a == b);
  if (name == "!=") return from_bool(a != b);
  return std::nullopt;
}

std::optional<Constant> apply_to_floats(std::string_view name, double a, double b) {
  if (name == "+") return from_double(a + b);
  if (name == "-") return from_double(a - b);
  if (name == "*") return from_double(a * b);
  if (name == "/") return from_double(a / b);
  return compare(name, a, b);
}

std::optional<Constant> apply_to_integers(std::string_view name, Constant left, Constant right) {
  const Type type = left.type == kU64 || right.type == kU64 ? kU64 : kS64;
  const std::uint64_t a = left.bits, b = right.bits;
  const auto signed_a = static_cast<std::int64_t>(a), signed_b = static_cast<std::int64_t>(b);
  if (name == "+") return Constant{type, a + b};
  if (name == "-") return Constant{type, a - b};
  if (name == "*") return Constant{type, a * b};
  if (name == "&") return Constant{kU64, a & b};
  if (name == "|") return Constant{kU64, a | b};
  if (name == "^") return Constant{kU64, a ^ b};
  if (name == "&&") return from_bool(a && b);
  if (name == "||") return from_bool(a || b);
  if (name == "<<") return Constant{left.type, a << b % 64};
  if (name == ">>")
    return Constant{left.type, left.type == kS64 ? signed_a >> b % 64 : a >> b % 64};
  if (name == "/" || name == "%") {
    if (b == 0) return std::nullopt;
    if (name == "%") return Constant{kS64, a % b};
    return Constant{type, type == kU64 ? a / b : signed_b == -1 ? -a : signed_a / signed_b};
  }
  return type == kS64 ? compare(name, signed_a, signed_b) : compare(name, a, b);
}

class ExpressionParser {
 public:
  explicit ExpressionParser(Lexer& lexer) : lexer_(lexer) {}

  Constant conditional(unsigned depth) {
    const Constant condition = binary(1, depth);
    if (!lexer_.accept("?")) return condition;
    const Constant if_true = conditional(depth + 1);
    lexer_.expect(":");
    const Constant if_false = conditional(depth + 1);
    return integer(condition) != 0 ? if_true : if_false;
  }

  std::uint64_t integer(const Constant& value) const {
    if (value.type.is_float()) lexer_.fail("expected an integer, found a floating-point number");
    return value.bits;
  }

 private:
  Constant binary(int lowest, unsigned depth) {
    Constant left = unary(depth);
    for (int level = 0; (level = precedence(lexer_.peek())) >= lowest;) {
      const std::string_view name = lexer_.next().text;
      const Constant right = binary(level + 1, depth);
      const auto result = left.type.is_float() || right.type.is_float()
                              ? apply_to_floats(name, to_double(left), to_double(right))
                              : apply_to_integers(name, left, right);
      if (!result) lexer_.fail(fmt::format("'{}' is not defined for these constants", name));
      left = *result;
    }
    return left;
  }

  Constant unary(unsigned depth) {
    if (depth > kMaxNesting) {
      lexer_.fail(fmt::format("this expression nests deeper than the limit of {}", kMaxNesting));
    }
    if (lexer_.at(Token::kNumber)) return parse_number(lexer_);
    if (lexer_.accept("WARP_SZ")) return {kS64, spec::kWarpLanes};
    if (lexer_.accept("+")) return unary(depth + 1);
    if (lexer_.accept("!")) return from_bool(integer(unary(depth + 1)) == 0);
    if (lexer_.accept("~")) return {kU64, ~integer(unary(depth + 1))};
    if (lexer_.accept("-")) {
      const auto [type, bits] = unary(depth + 1);
      return {type, type.is_float() ? bits ^ std::uint64_t{1} << (type.bits - 1) : -bits};
    }
    if (!lexer_.accept("(")) lexer_.fail_expected("a constant");
    if (lexer_.at(".s64") || lexer_.at(".u64")) {
      const Type type = lexer_.next().text == ".s64" ? kS64 : kU64;
      lexer_.expect(")");
      return {type, integer(unary(depth + 1))};
    }
    const Constant value = conditional(depth + 1);
    lexer_.expect(")");
    return value;
  }

  Lexer& lexer_;
};

std::uint64_t checked_count(const Lexer& lexer, Constant value, std::string_view what,
                            std::uint64_t limit) {
  if (value.type.is_float() || value.bits > limit) {
    lexer.fail(fmt::format("{} must be an integer from 0 to the limit of {}", what, limit));
  }
  return value.bits;
}

}  // namespace

std::optional<std::uint64_t> Constant::as(Type wanted) const {
  if (wanted.is_predicate()) return type.is_float() ? std::nullopt : std::optional(bits != 0);
  if (type == wanted || (!type.is_float() && wanted.is_integer())) return bits;
  if (wanted.kind != Type::kBits && wanted != kF32 && wanted != kF64) return std::nullopt;
  if (type.bits == wanted.bits && type.is_float()) return bits;
  if (wanted.bits == 64) return std::bit_cast<std::uint64_t>(to_double(*this));
  if (wanted.bits == 32) return std::bit_cast<std::uint32_t>(static_cast<float>(to_double(*this)));
  return std::nullopt;
}

Constant parse_constant(Lexer& lexer) { return ExpressionParser(lexer).conditional(0); }

std::uint64_t parse_count(Lexer& lexer, std::string_view what, std::uint64_t limit) {
  return checked_count(lexer, parse_constant(lexer), what, limit);
}

std::int64_t parse_addend(Lexer& lexer) {
  if (!lexer.at("+") && !lexer.at("-")) return 0;
  ExpressionParser parser(lexer);
  return static_cast<std::int64_t>(parser.integer(parser.conditional(0)));
}

std::uint64_t parse_literal(Lexer& lexer, std::string_view what, std::uint64_t limit) {
  return checked_count(lexer, parse_number(lexer), what, limit);
}

}  // namespace heddle::compiler::ptx
