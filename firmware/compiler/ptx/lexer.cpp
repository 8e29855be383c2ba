#include "firmware/compiler/ptx/lexer.h"

#include <fmt/core.h>

#include "rtl/spec/input_error.h"
#include "rtl/spec/text_file.h"

namespace heddle::compiler::ptx {
namespace {

constexpr std::size_t kLongestQuote = 60;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
bool continues_name(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '$'; }

bool is_double_symbol(char first, char second) {
  if (second == '=') return first == '<' || first == '>' || first == '=' || first == '!';
  return first == second && (first == '<' || first == '>' || first == '&' || first == '|');
}

}  // namespace

Lexer::Lexer(const std::string& file, std::string_view text, std::size_t offset, unsigned line)
    : file_(file), text_(text), position_(offset), line_(line) {
  if (offset == 0) position_ = text.size() - without_byte_order_mark(text).size();
  advance();
}

Token Lexer::next() {
  const Token token = token_;
  advance();
  return token;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  advance();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) fail_expected(fmt::format("'{}'", text));
}

std::string_view Lexer::expect(Token::Kind kind, std::string_view what) {
  if (!at(kind)) fail_expected(what);
  return next().text;
}

void Lexer::fail(const std::string& cause) const { throw InputError(file_, token_.line, cause); }

void Lexer::fail_expected(std::string_view what) const {
  if (at(Token::kEnd)) fail(fmt::format("expected {}, but the file ends", what));
  fail(fmt::format("expected {}, found '{}'", what, token_.text.substr(0, kLongestQuote)));
}

void Lexer::advance() {
  skip_blanks();
  const std::size_t start = position_;
  token_.line = line_;
  token_.kind = skip_token();
  token_.text = text_.substr(start, position_ - start);
}

void Lexer::skip_blanks() {
  for (;;) {
    const char c = char_at(position_);
    const char following = char_at(position_ + 1);
    if (c == ' ' || (c >= '\t' && c <= '\r')) {
      line_ += ends_line(position_++);
    } else if ((c == '/' || c == '@') && following == c) {  // `@@DWARF` lines are debug data.
      while (position_ < text_.size() && text_[position_] != '\n' && text_[position_] != '\r') {
        ++position_;
      }
    } else if (c == '/' && following == '*') {
      const std::size_t end = text_.find("*/", position_ + 2);
      if (end == std::string_view::npos) throw InputError(file_, line_, "this comment never ends");
      while (position_ < end + 2) line_ += ends_line(position_++);
    } else {
      return;
    }
  }
}

void Lexer::skip_name() {
  do ++position_;
  while (continues_name(char_at(position_)));
}

void Lexer::skip_number() {
  const bool is_decimal = char_at(position_) != '0' || !is_letter(char_at(position_ + 1)) ||
                          (char_at(position_ + 1) | 0x20) == 'e';
  for (++position_;; ++position_) {
    const char c = char_at(position_);
    const bool is_exponent_sign =
        is_decimal && (c == '+' || c == '-') && (text_[position_ - 1] | 0x20) == 'e';
    if (!continues_name(c) && c != '.' && !is_exponent_sign) return;
  }
}

void Lexer::skip_string() {
  for (++position_; char_at(position_) != '"'; ++position_) {
    if (char_at(position_) == '\\') ++position_;
    if (position_ >= text_.size() || ends_line(position_)) fail("this string never ends");
  }
  ++position_;
}

Token::Kind Lexer::skip_token() {
  const char c = char_at(position_);
  const char following = char_at(position_ + 1);
  // Text taken from a binary keeps its terminator and padding.
  if (c == '\0' && text_.find_first_not_of('\0', position_) == std::string_view::npos) {
    return Token::kEnd;
  }
  // `.5` is a number, `.2d` a texture geometry.
  if (is_digit(c) || (c == '.' && is_digit(following) && char_at(position_ + 2) != 'd')) {
    skip_number();
    return Token::kNumber;
  }
  if (continues_name(c) || (c == '%' && continues_name(following))) {
    skip_name();
    return Token::kName;
  }
  if (c == '.' && continues_name(following)) {
    skip_name();
    while (char_at(position_) == ':' && char_at(position_ + 1) == ':') {
      ++position_;
      skip_name();
    }
    return Token::kDotted;
  }
  if (c == '"') {
    skip_string();
    return Token::kString;
  }
  if (c == '#') fail("preprocessor lines are not supported: run the file through cpp -P first");
  if (c < '!' || c > '~') {
    fail(fmt::format("byte 0x{:02x} is not PTX, which is ASCII text outside comments",
                     static_cast<unsigned char>(c)));
  }
  position_ += is_double_symbol(c, following) ? 2 : 1;
  return Token::kSymbol;
}

std::string unquote(std::string_view token) {
  const auto is_octal = [&](std::size_t i) { return token[i] >= '0' && token[i] <= '7'; };
  std::string text;
  for (std::size_t i = 1; i + 1 < token.size(); ++i) {
    if (token[i] == '\\' && is_octal(i + 1) && is_octal(i + 2) && is_octal(i + 3)) {
      text += static_cast<char>(std::stoi(std::string(token.substr(i + 1, 3)), nullptr, 8));
      i += 3;
      continue;
    }
    if (token[i] == '\\' && (token[i + 1] == '\\' || token[i + 1] == '"')) ++i;
    text += token[i];
  }
  return text;
}

}  // namespace heddle::compiler::ptx
