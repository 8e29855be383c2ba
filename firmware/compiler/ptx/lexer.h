#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace heddle::compiler::ptx {

struct Token {
  enum Kind : std::uint8_t { kEnd, kName, kDotted, kNumber, kString, kSymbol };

  Kind kind = kEnd;
  std::string_view text;  // With its dot or quotes, so that the text alone tells tokens apart.
  unsigned line = 1;
};

/// Splits PTX text into tokens, one ahead of the parser. Errors are thrown as InputError.
class Lexer {
 public:
  /// `file` and `text` must outlive the lexer and its tokens.
  Lexer(const std::string& file, std::string_view text, std::size_t offset = 0, unsigned line = 1);

  const Token& peek() const { return token_; }
  std::size_t offset() const { return token_.text.data() - text_.data(); }
  bool at(std::string_view text) const { return token_.text == text; }
  bool at(Token::Kind kind) const { return token_.kind == kind; }

  Token next();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  std::string_view expect(Token::Kind kind, std::string_view what);

  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void fail_expected(std::string_view what) const;

 private:
  char char_at(std::size_t position) const {
    return position < text_.size() ? text_[position] : '\0';
  }
  bool ends_line(std::size_t position) const {
    return text_[position] == '\n' || (text_[position] == '\r' && char_at(position + 1) != '\n');
  }
  void advance();
  void skip_blanks();
  void skip_name();
  void skip_number();
  void skip_string();
  Token::Kind skip_token();

  const std::string& file_;
  std::string_view text_;
  std::size_t position_;
  unsigned line_;
  Token token_;
};

/// What a string token stands for.
std::string unquote(std::string_view token);

}  // namespace heddle::compiler::ptx
