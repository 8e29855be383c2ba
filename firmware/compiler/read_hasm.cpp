#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <map>
#include <optional>
#include <stdexcept>

#include "firmware/compiler/binary.h"
#include "firmware/compiler/hasm.h"
#include "firmware/compiler/line_table.h"
#include "rtl/spec/input_error.h"
#include "rtl/spec/isa.h"
#include "rtl/spec/round_up.h"
#include "rtl/spec/text_file.h"

namespace heddle::compiler {
namespace {

constexpr std::string_view kSpace = " \t";
constexpr auto kNotFound = std::string_view::npos;

[[noreturn]] void refuse(const std::string& cause) { throw std::invalid_argument(cause); }

std::string_view take_prefix(std::string_view& text, std::size_t size) {
  const std::string_view prefix = text.substr(0, size);
  text.remove_prefix(prefix.size());
  return prefix;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = take_prefix(text, text.find_first_of("\r\n"));
  take_prefix(text, text.starts_with("\r\n") ? 2 : 1);
  return line;
}

template <class Number>
Number to_number(std::string_view text, int base = 10) {
  std::string_view digits = text;
  if (base == 10 && digits.starts_with("0x")) {
    digits.remove_prefix(2);
    base = 16;
  }
  Number value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error != std::errc{} || end != digits.end()) {
    refuse(fmt::format("expected a number of {} bits, not '{}'", 8 * sizeof(Number), text));
  }
  return value;
}

/// The words of one line, up to its comment.
class Line {
 public:
  explicit Line(std::string_view text) : rest_(text) {}

  /// The next word as written; empty at the end.
  std::string_view peek() {
    take_prefix(rest_, rest_.find_first_not_of(kSpace));
    const std::string_view word = rest_.substr(0, rest_.find_first_of(kSpace));
    return word.starts_with('"') ? word : word.substr(0, word.find("//"));
  }
  bool at_end() { return peek().empty(); }

  /// Takes `NAME:` if that comes next.
  std::optional<std::string_view> label() {
    skip(rest_.find_first_not_of(kSpace));
    const std::size_t end = rest_.find_first_of(": \t/");
    if (end == kNotFound || rest_[end] != ':' || rest_.starts_with('.')) return std::nullopt;
    return skip(end + 1).substr(0, end);
  }

  std::string word() {
    if (at_end()) refuse("the line ends too early");
    if (!rest_.starts_with('"')) return std::string(skip(peek().size()));
    std::string text;
    for (skip(1); !rest_.starts_with('"');) {
      if (rest_.empty()) refuse("a string has no closing quote");
      text +=
          rest_.starts_with("\\x") ? to_number<std::uint8_t>(skip(4).substr(2), 16) : skip(1)[0];
    }
    skip(1);
    return text;
  }

  template <class Number = std::uint32_t>
  Number number() {
    return to_number<Number>(word());
  }
  template <class Number>
  Number number_or(Number otherwise) {
    return at_end() ? otherwise : number<Number>();
  }

  /// Everything before a `.loc` or the end.
  std::string_view instruction() {
    const char* start = peek().data();
    const char* end = start;
    while (!at_end() && peek() != ".loc") end = skip(peek().size()).end();
    return {start, end};
  }

 private:
  std::string_view skip(std::size_t size) { return take_prefix(rest_, size); }

  std::string_view rest_;
};

/// "u32" is 4 bytes, and "b8[24]" is 24 that are aligned to 1.
std::pair<std::uint32_t, std::uint32_t> size_and_alignment(std::string_view type) {
  const std::size_t bracket = type.find('[');
  std::string_view bits = type.substr(0, bracket);
  take_prefix(bits, 1);
  const bool has_size = bits == "8" || bits == "16" || bits == "32" || bits == "64";
  if (!has_size || (bracket != kNotFound && !type.ends_with(']')))
    refuse(fmt::format("'{}' is no type", type));
  const std::uint32_t element = to_number<std::uint32_t>(bits) / 8;
  if (bracket == kNotFound) return {element, element};
  return {element * to_number<std::uint16_t>(type.substr(bracket + 1, type.size() - bracket - 2)),
          element};
}

/// One more than the highest register that an instruction names.
unsigned registers_named(const spec::Instruction& in) {
  const spec::OpcodeInfo& row = spec::info(in.opcode);
  const auto end = [&](std::uint8_t first, const spec::RegisterSpan& span) {
    return first == spec::kZeroRegister ? 0 : first + span.count(in.modifiers);
  };
  return std::max({end(in.d, row.d), end(in.a, row.a), end(in.b, row.b), end(in.c, row.c)});
}

class Reader {
 public:
  explicit Reader(const Source& source) : source_(source) {}

  Binary read() {
    try {
      for (std::string_view text = without_byte_order_mark(source_.bytes); !text.empty();) {
        ++line_number_;
        read_line(Line(take_line(text)));
      }
      finish_kernel();
    } catch (const std::invalid_argument& error) {
      throw InputError(source_.name, line_number_, error.what());
    }
    validate(binary_, source_.name, starts_);
    return std::move(binary_);
  }

 private:
  struct Statement {
    std::string_view text;  // Empty for `.word`.
    unsigned line;
  };
  /// The kernel being read. Its instructions wait for its labels.
  struct Draft {
    Draft(Signature& signature, Kernel& kernel)
        : signature(signature), kernel(kernel), lines(kernel.debug) {}

    Signature& signature;
    Kernel& kernel;
    LineTable lines;
    std::vector<Statement> statements;
    std::map<std::string_view, std::uint32_t> labels;
    std::optional<std::uint32_t> registers;
    std::optional<std::string> file;
  };

  Draft& draft() {
    if (!draft_) refuse("this belongs after a .kernel line");
    return *draft_;
  }
  Kernel& kernel() { return draft().kernel; }
  Signature& signature() { return draft().signature; }

  void read_line(Line line) {
    while (const auto label = line.label()) {
      if (!draft().labels.emplace(*label, draft().statements.size()).second)
        refuse(fmt::format("label {} is defined twice", *label));
    }
    if (line.at_end()) return;
    if (line.peek().starts_with('.') && line.peek() != ".word") {
      read_directive(line.word(), line);
    } else {
      read_instruction(line);
    }
    if (!line.at_end()) refuse(fmt::format("unexpected '{}'", line.peek()));
  }

  void read_instruction(Line& line) {
    const std::uint32_t pc = kernel().code.size();
    if (pc + 1 == spec::kNoJoin) refuse(fmt::format("a kernel has at most {} instructions", pc));
    const bool is_raw = line.peek() == ".word" && !line.word().empty();
    kernel().code.push_back(is_raw ? line.number<std::uint64_t>() : 0);
    draft().statements.push_back({is_raw ? "" : line.instruction(), line_number_});
    if (line.peek() == ".loc") {
      line.word();
      if (!draft().file) refuse(".loc needs a .file before it");
      const std::uint32_t source_line = line.number(), ptx_line = line.number_or(0U);
      draft().lines.add(pc, *draft().file, source_line, ptx_line, line.at_end() ? "" : line.word());
    } else if (!draft().file) {
      draft().lines.add(pc, source_.name, line_number_, 0, "");
    }
  }

  void read_directive(const std::string& name, Line& line) {
    if (const auto space = std::ranges::find(kSpaceDirectives, name);
        space != kSpaceDirectives.end()) {
      start_variable(static_cast<VariableSpace>(space - kSpaceDirectives.begin()), line);
    } else if (name == ".hasm") {
      if (line.number() != kHasmVersion) refuse(fmt::format("only .hasm {} is read", kHasmVersion));
    } else if (name == ".kernel") {
      start_kernel(line.word());
    } else if (name == ".param") {
      read_parameter(line);
    } else if (name == ".bytes" || name == ".address") {
      read_data(name == ".bytes", line);
    } else if (name == ".file") {
      draft().file = line.word();
    } else if (name == ".registers") {
      draft().registers = line.number();
    } else if (name == ".recursive") {
      kernel().recursive = true;
    } else if (name == ".reqntid") {
      signature().required_block = {line.number(), line.number_or(1U), line.number_or(1U)};
    } else {
      std::uint32_t& value = setting(name);
      value = line.number();
      if (name.ends_with("_bits") && value != 32 && value != 64) refuse(name + " must be 32 or 64");
    }
  }

  std::uint32_t& setting(const std::string& name) {
    if (name == ".chip_address_bits") return binary_.chip_address_bits;
    if (name == ".pointer_bits") return binary_.interface.address_bits;
    if (name == ".ptx_target") return binary_.interface.ptx_target;
    if (name == ".shared") return kernel().shared_bytes;
    if (name == ".local") return kernel().local_bytes;
    if (name == ".maxntid") return signature().max_threads;
    refuse(fmt::format("unknown directive '{}'", name));
  }

  void start_variable(VariableSpace space, Line& line) {
    finish_kernel();
    starts_.variables.push_back(line_number_);
    Variable& variable = binary_.interface.variables.emplace_back();
    variable.space = space;
    variable.name = line.word();
    variable.size_bytes = line.number<std::uint64_t>();
    variable.alignment = line.number_or(8U);
    if (space != VariableSpace::kConstant) return;
    variable.bank_offset =
        line.number_or<std::uint32_t>(round_up(constants_end_, std::max(variable.alignment, 1U)));
    constants_end_ = variable.bank_offset + variable.size_bytes;
  }

  void read_data(bool is_bytes, Line& line) {
    Variable* variable = draft_ || binary_.interface.variables.empty()
                             ? nullptr
                             : &binary_.interface.variables.back();
    if (!is_bytes) {
      Relocation& added =
          (variable != nullptr ? variable->relocations : kernel().relocations).emplace_back();
      added.offset = line.number();
      added.variable = line.word();
      added.addend = line.number_or(added.addend);
      added.size_bytes = line.number_or(added.size_bytes);
      added.shift = line.number_or(added.shift);
      return;
    }
    std::vector<std::uint8_t>& bytes = variable != nullptr ? variable->initial : kernel().constants;
    while (!line.at_end()) {
      const std::string digits = line.word();
      if (digits.size() % 2 != 0) refuse("each byte takes two hexadecimal digits");
      for (std::size_t i = 0; i < digits.size(); i += 2)
        bytes.push_back(to_number<std::uint8_t>(digits.substr(i, 2), 16));
    }
  }

  void read_parameter(Line& line) {
    Parameter parameter;
    parameter.type = line.word();
    parameter.name = line.word();
    if (line.at_end()) {
      const auto [size, alignment] = size_and_alignment(parameter.type);
      parameter.offset = round_up(signature().parameter_bytes(), alignment);
      parameter.size_bytes = size;
    } else {
      parameter.offset = line.number();
      parameter.size_bytes = line.number();
    }
    signature().parameters.push_back(parameter);
  }

  void start_kernel(const std::string& name) {
    finish_kernel();
    starts_.kernels.push_back(line_number_);
    draft_.emplace(binary_.interface.kernels.emplace_back(), binary_.kernels.emplace_back());
    signature().name = name;
    draft_->lines.set_kernel_name(name);
  }

  void finish_kernel() {
    if (!draft_) return;
    const auto find_label = [&](std::string_view label) -> std::optional<std::uint32_t> {
      const auto found = draft_->labels.find(label);
      return found == draft_->labels.end() ? std::nullopt : std::optional(found->second);
    };
    const unsigned last_line = line_number_;
    unsigned registers = 1;
    for (std::size_t pc = 0; pc < draft_->statements.size(); ++pc) {
      const Statement& statement = draft_->statements[pc];
      line_number_ = statement.line;
      if (!statement.text.empty())
        kernel().code[pc] = spec::encode(spec::assemble(statement.text, find_label));
      registers = std::max(registers, registers_named(spec::decode(kernel().code[pc])));
    }
    line_number_ = last_line;
    kernel().registers = draft_->registers.value_or(registers);
    draft_.reset();
  }

  const Source& source_;
  Binary binary_;
  StartLines starts_;
  std::optional<Draft> draft_;
  std::uint32_t constants_end_ = 0;
  unsigned line_number_ = 0;
};

}  // namespace

bool is_hasm(std::string_view text) {
  for (text = without_byte_order_mark(text); !text.empty();) {
    const std::string_view first = Line(take_line(text)).peek();
    if (!first.empty()) return first == ".hasm" || first == ".kernel";
  }
  return false;
}

Binary read_hasm(const Source& source) { return Reader(source).read(); }

}  // namespace heddle::compiler
