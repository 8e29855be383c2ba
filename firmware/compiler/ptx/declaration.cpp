#include "firmware/compiler/ptx/declaration.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "firmware/compiler/limits.h"
#include "firmware/compiler/ptx/constant.h"

namespace heddle::compiler::ptx {
namespace {

std::optional<Space> space_named(std::string_view name) {
  static constexpr std::pair<std::string_view, Space> kSpaces[] = {
      {".reg", Space::kReg},       {".param", Space::kParam},   {".local", Space::kLocal},
      {".shared", Space::kShared}, {".global", Space::kGlobal}, {".const", Space::kConstant},
      {".tex", Space::kGlobal}};
  for (const auto& [known, space] : kSpaces) {
    if (known == name) return space;
  }
  return std::nullopt;
}

unsigned parse_alignment(Lexer& lexer) {
  const auto alignment = static_cast<unsigned>(parse_literal(lexer, ".align", kMaxAlignment));
  if (!std::has_single_bit(alignment)) lexer.fail(".align must be a power of two");
  return alignment;
}

/// `.ptr .global .align 16` describes what a parameter points at, which changes nothing here.
void skip_pointer_attributes(Lexer& lexer) {
  if (space_named(lexer.peek().text)) lexer.next();
  if (lexer.accept(".align")) parse_alignment(lexer);
}

/// Everything before the first name.
Declarator parse_specifiers(Lexer& lexer) {
  Declarator result;
  Variable& variable = result.variable;
  variable.is_extern = lexer.accept(".extern");
  const auto space = space_named(lexer.peek().text);
  if (!space) lexer.fail_expected("a state space such as .reg or .param");
  variable.space = *space;
  const bool is_in_texture_space = lexer.next().text == ".tex";
  while (lexer.at(Token::kDotted)) {
    const std::string_view name = lexer.peek().text.substr(1);
    const bool is_opaque = name == "texref" || name == "surfref" || name == "samplerref";
    if (const auto type = is_opaque ? kB64 : type_named(name)) {
      result.type = *type;
      variable.type = name;
      lexer.next();
    } else if (lexer.accept(".align")) {
      variable.alignment = parse_alignment(lexer);
    } else if (lexer.accept(".ptr")) {
      skip_pointer_attributes(lexer);
    } else if (lexer.accept(".attribute")) {
      for (const char* part : {"(", ".managed", ")"}) lexer.expect(part);
      variable.is_managed = true;
    } else if (name == "v2" || name == "v4") {
      result.vector_size = name[1] - '0';
      lexer.next();
    } else {
      lexer.fail(fmt::format("'.{}' is not supported in a declaration", name));
    }
  }
  if (variable.type.empty()) lexer.fail_expected("a type");
  if (is_in_texture_space) variable.type = "texref";
  if ((variable.type == "texref" || variable.type == "surfref") &&
      (is_in_texture_space || variable.space == Space::kGlobal)) {
    variable.is_reference = true;
    variable.space = Space::kConstant;
    result.type = kB64;
  }
  if (result.type.is_predicate() && variable.space != Space::kReg) {
    lexer.fail("only a register can be a predicate");
  }
  variable.alignment = std::max(variable.alignment, result.type.bytes() * result.vector_size);
  return result;
}

class InitialiserParser {
 public:
  InitialiserParser(Lexer& lexer, Declarator& declarator, std::uint64_t& module_bytes)
      : lexer_(lexer),
        type_(declarator.type),
        variable_(declarator.variable),
        total_(module_bytes) {}

  /// Returns how many items the outermost braces held. An extent of 0 is not yet known.
  std::uint64_t parse(std::span<const std::uint64_t> extents, std::uint64_t offset) {
    if (extents.empty()) {
      parse_element(offset);
      return 1;
    }
    std::uint64_t stride = type_.bytes(), count = 0;
    for (const std::uint64_t extent : extents.subspan(1)) stride *= extent;
    lexer_.expect("{");
    if (lexer_.accept("}")) return 0;
    do {
      if (count == extents[0] && count != 0) {
        lexer_.fail(fmt::format("'{}' has more initialisers than elements", variable_.name));
      }
      parse(extents.subspan(1), offset + count++ * stride);
    } while (lexer_.accept(","));
    lexer_.expect("}");
    return count;
  }

 private:
  void parse_element(std::uint64_t offset) {
    total_ += offset + type_.bytes() - variable_.initial.size();
    if (total_ > kMaxInitialisedBytes) {
      lexer_.fail(fmt::format("initialisers pass the limit of {} MB", kMaxInitialisedBytes >> 20));
    }
    variable_.initial.resize(offset + type_.bytes());
    if (at_address()) return parse_address(offset, 0);
    Constant value = parse_constant(lexer_);
    if (lexer_.accept("(")) {  // A mask, which picks one byte of what follows.
      const unsigned byte = std::countr_zero(value.bits) / 8 % 8;
      if (value.bits != std::uint64_t{0xff} << 8 * byte) lexer_.fail("a mask must pick one byte");
      value = {};
      if (at_address()) {
        parse_address(offset, byte);
        variable_.addresses.back().size_bytes = 1;
      } else {
        value.bits = parse_constant(lexer_).bits >> 8 * byte & 0xff;
      }
      lexer_.expect(")");
    }
    const auto bits = value.as(type_);
    if (!bits) lexer_.fail(fmt::format("this constant is not a .{}", variable_.type));
    for (unsigned i = 0; i < std::min(type_.bytes(), 8U); ++i) {
      variable_.initial[offset + i] = static_cast<std::uint8_t>(*bits >> 8 * i);
    }
  }

  bool at_address() const { return lexer_.at(Token::kName) && !lexer_.at("WARP_SZ"); }

  void parse_address(std::uint64_t offset, unsigned first_byte) {
    AddressInitialiser& address = variable_.addresses.emplace_back();
    address.offset = offset;
    address.size_bytes = std::min(type_.bytes(), 8U);
    address.first_byte = first_byte;
    address.symbol = lexer_.next().text;
    if (address.symbol == "generic" && lexer_.accept("(")) {
      address.generic = true;
      address.symbol = lexer_.expect(Token::kName, "a variable");
      lexer_.expect(")");
    }
    address.addend = parse_addend(lexer_);
  }

  Lexer& lexer_;
  Type type_;
  Variable& variable_;
  std::uint64_t& total_;
};

void set_size(const Lexer& lexer, Declarator& declarator, std::span<const std::uint64_t> extents) {
  std::uint64_t size = declarator.type.bytes();
  for (const std::uint64_t extent : extents) {
    if (extent != 0 && size > kMaxVariableBytes / extent) {
      lexer.fail(fmt::format("'{}' is larger than the limit of {} GB", declarator.name,
                             kMaxVariableBytes >> 30));
    }
    size *= std::max<std::uint64_t>(extent, 1);
  }
  declarator.variable.size_bytes = !extents.empty() && extents[0] == 0 ? 0 : size;
}

/// Reads a name with its range or dimensions. Returns the extents, a vector's among them.
std::vector<std::uint64_t> parse_name(Lexer& lexer, Declarator& declarator) {
  Variable& variable = declarator.variable;
  variable.line = lexer.peek().line;
  declarator.name = lexer.expect(Token::kName, "a name");
  variable.name = declarator.name;
  if (lexer.accept("<")) {
    if (variable.space != Space::kReg) lexer.fail("only registers can be declared as a range");
    declarator.range = parse_literal(lexer, "a range of registers", kMaxRegisterRange);
    lexer.expect(">");
  }
  std::vector<std::uint64_t> extents;
  while (lexer.accept("[")) {
    if (variable.space == Space::kReg) lexer.fail("a register cannot be an array");
    if (extents.size() == kMaxNesting) {
      lexer.fail(fmt::format("an array has at most {} dimensions", kMaxNesting));
    }
    extents.push_back(lexer.at("]") ? 0 : parse_count(lexer, "an array's size", kMaxVariableBytes));
    if (extents.size() > 1 && extents.back() == 0)
      lexer.fail("only the first size may be left out");
    lexer.expect("]");
    variable.is_array = true;
  }
  if (declarator.vector_size > 1) extents.push_back(declarator.vector_size);
  set_size(lexer, declarator, extents);
  return extents;
}

}  // namespace

bool starts_declaration(const Token& token) {
  return token.kind == Token::kDotted && (space_named(token.text) || token.text == ".extern");
}

std::vector<Declarator> parse_declaration(Lexer& lexer, std::uint64_t& initialised_bytes,
                                          bool is_extern) {
  Declarator specifiers = parse_specifiers(lexer);
  specifiers.variable.is_extern |= is_extern;
  const Space space = specifiers.variable.space;
  std::vector<Declarator> declarators;
  do {
    Declarator& declarator = declarators.emplace_back(specifiers);
    std::vector<std::uint64_t> extents = parse_name(lexer, declarator);
    if (!lexer.accept("=")) continue;
    if (specifiers.variable.is_reference) lexer.fail("a reference is set up by the host");
    if (space != Space::kGlobal && space != Space::kConstant) {
      lexer.fail("only .global and .const variables can have an initialiser");
    }
    const auto count = InitialiserParser(lexer, declarator, initialised_bytes).parse(extents, 0);
    if (!extents.empty() && extents[0] == 0) {
      extents[0] = count;
      set_size(lexer, declarator, extents);
    }
  } while (lexer.accept(","));
  lexer.expect(";");
  return declarators;
}

std::vector<Declarator> parse_parameter_list(Lexer& lexer) {
  std::vector<Declarator> parameters;
  if (!lexer.accept("(") || lexer.accept(")")) return parameters;
  std::uint64_t total_bytes = 0;
  do {
    Declarator& parameter = parameters.emplace_back(parse_specifiers(lexer));
    const Variable& variable = parameter.variable;
    parse_name(lexer, parameter);
    if ((variable.space != Space::kParam && variable.space != Space::kReg) || parameter.range) {
      lexer.fail("a parameter must be one .param or .reg variable");
    }
    total_bytes = start_after(total_bytes, variable) + variable.size_bytes;
    if (total_bytes > kMaxParameterBytes) {
      lexer.fail(fmt::format("the parameters pass the limit of {} bytes", kMaxParameterBytes));
    }
  } while (lexer.accept(","));
  lexer.expect(")");
  return parameters;
}

void skip_pragma(Lexer& lexer) {
  do lexer.expect(Token::kString, "a string");
  while (lexer.accept(","));
  lexer.expect(";");
}

}  // namespace heddle::compiler::ptx
