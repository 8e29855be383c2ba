#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <stdexcept>
#include <utility>

#include "rtl/spec/isa.h"

namespace heddle::spec {
namespace {

using FindLabel = std::function<std::optional<std::uint32_t>(std::string_view)>;

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw std::invalid_argument(fmt::format(format, std::forward<Args>(args)...));
}

std::optional<std::uint32_t> to_number(std::string_view text) {
  const bool hexadecimal = text.starts_with("0x");
  if (hexadecimal) text.remove_prefix(2);
  std::uint32_t value = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value, hexadecimal ? 16 : 10);
  if (result.ec != std::errc{} || result.ptr != end) return std::nullopt;
  return value;
}

class Assembler {
 public:
  Assembler(std::string_view text, const FindLabel& find_label)
      : rest_(text), find_label_(find_label) {}

  Instruction read() {
    if (take('@')) out_.guard = predicate();
    read_mnemonic();
    bool first = true;
    for (const Operand operand : info(out_.opcode).operands) {
      if (!std::exchange(first, false)) expect(',');
      read_operand(operand);
    }
    skip_space();
    if (!rest_.empty()) refuse("unexpected '{}' after the last operand", rest_);
    encode(out_);
    return out_;
  }

 private:
  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r"), rest_.size()));
  }

  bool take(char wanted) {
    skip_space();
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect(char wanted) {
    if (!take(wanted)) refuse("expected '{}' at '{}'", wanted, rest_);
  }

  std::string_view name() {
    skip_space();
    const auto end = std::find_if_not(rest_.begin(), rest_.end(), [](unsigned char each) {
      return std::isalnum(each) != 0 || each == '_' || each == '$';
    });
    const std::string_view word(rest_.begin(), end);
    rest_.remove_prefix(word.size());
    return word;
  }

  std::uint32_t number() {
    const bool negative = take('-');
    const std::string_view word = name();
    const auto value = to_number(word);
    if (!value) refuse("expected a 32-bit number, not '{}'", word);
    return negative ? -*value : *value;
  }

  /// Reads r5, rz, p2 or pt: a letter, then an index below `special`, or the special one's letter.
  std::uint8_t numbered(std::string_view special_name, std::uint8_t special, const char* what) {
    const std::string_view word = name();
    if (word == special_name) return special;
    const auto index = word.starts_with(special_name[0]) ? to_number(word.substr(1)) : std::nullopt;
    if (!index || *index >= special) refuse("expected a {}, not '{}'", what, word);
    return *index;
  }

  std::uint8_t register_index() { return numbered("rz", kZeroRegister, "register"); }

  Predicate predicate() {
    const bool negated = take('!');
    return {numbered("pt", kTruePredicate, "predicate"), negated};
  }

  bool at(char letter) {
    skip_space();
    return rest_.starts_with(letter);
  }

  void base_and_offset() {
    out_.a = register_index();
    if (take('+') || at('-')) out_.immediate = number();
  }

  void constant(Form form, bool indexed) {
    if (out_.form != Form::kRegister) refuse("only one operand may be an immediate or a constant");
    out_.form = form;
    expect('c');
    expect('[');
    out_.bank = std::min(number(), 0xffU);
    expect(']');
    expect('[');
    if (indexed && at('r')) {
      base_and_offset();
    } else {
      out_.immediate = number();
    }
    expect(']');
  }

  std::uint32_t pc(bool may_be_none) {
    const std::string_view word = name();
    if (may_be_none && word == "none") return kNoJoin;
    auto value = to_number(word);
    if (!value && find_label_) value = find_label_(word);
    if (!value) refuse("no label is named '{}'", word);
    return *value;
  }

  void read_operand(Operand operand) {
    switch (operand) {
      case Operand::kD:
        out_.d = register_index();
        break;
      case Operand::kA:
        out_.a = register_index();
        break;
      case Operand::kB:
        if (at('c')) return constant(Form::kConstantB, false);
        if (!at('r')) return read_operand(Operand::kWord);
        out_.b = register_index();
        break;
      case Operand::kC:
        if (at('c')) return constant(Form::kConstantC, false);
        out_.c = register_index();
        break;
      case Operand::kPd:
        out_.pd = numbered("pt", kTruePredicate, "predicate");
        break;
      case Operand::kPa:
        out_.pa = predicate();
        break;
      case Operand::kPs:
        out_.ps = predicate();
        break;
      case Operand::kOffsetAddress:
        out_.form = Form::kImmediate;
        [[fallthrough]];
      case Operand::kAddress:
        expect('[');
        base_and_offset();
        expect(']');
        break;
      case Operand::kConstant:
        constant(Form::kConstantB, true);
        break;
      case Operand::kWord:
        out_.form = Form::kImmediate;
        out_.immediate = out_.opcode == Opcode::kMovi && !at('-') ? pc(false) : number();
        break;
      case Operand::kTarget:
        out_.target = pc(false);
        break;
      case Operand::kJoin:
        out_.join = pc(true);
        break;
    }
  }

  std::optional<std::uint32_t> value_for(const ModifierInfo& modifier, std::string_view word) {
    const auto found = std::find(modifier.values.begin(), modifier.values.end(), word);
    if (found != modifier.values.end()) return found - modifier.values.begin();
    if (!modifier.values.empty() || word != modifier.name) return std::nullopt;
    if (modifier.bits == 1) return 1;
    expect('=');
    const std::uint32_t value = number();
    if (value >> modifier.bits != 0) refuse("{} has only {} bits", word, modifier.bits);
    return value;
  }

  /// A word goes to the first modifier that takes it and is not yet given, as in i2i.u8.s32.
  void read_modifier(std::uint32_t& given) {
    const std::string_view word = name();
    for (const ModifierInfo& modifier : info(out_.opcode).modifiers) {
      if ((given >> modifier.shift & 1) != 0) continue;
      if (const auto value = value_for(modifier, word)) {
        out_.modifiers |= *value << modifier.shift;
        given |= 1U << modifier.shift;
        return;
      }
    }
    refuse("{} does not take '.{}' here", info(out_.opcode).name, word);
  }

  void read_mnemonic() {
    const std::string_view word = name();
    const auto* row = std::find_if(kOpcodeTable, kOpcodeTable + kOpcodes,
                                   [&](const OpcodeInfo& each) { return each.name == word; });
    if (row == kOpcodeTable + kOpcodes) refuse("unknown instruction '{}'", word);
    out_.opcode = static_cast<Opcode>(row - kOpcodeTable);
    for (std::uint32_t given = 0; take('.');) read_modifier(given);
  }

  std::string_view rest_;
  const FindLabel& find_label_;
  Instruction out_;
};

}  // namespace

Instruction assemble(std::string_view text, const FindLabel& find_label) {
  return Assembler(text, find_label).read();
}

}  // namespace heddle::spec
