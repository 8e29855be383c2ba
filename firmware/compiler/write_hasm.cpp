#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

#include "firmware/compiler/binary.h"
#include "firmware/compiler/hasm.h"
#include "rtl/spec/isa.h"

namespace heddle::compiler {
namespace {

/// As it is if that reads back as one word, and otherwise in quotes.
std::string word(std::string_view text) {
  const auto is_plain = [](unsigned char each) {
    return std::isgraph(each) != 0 && each != '"' && each != '\\';
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain) &&
      text.find("//") == std::string_view::npos)
    return std::string(text);
  std::string quoted = "\"";
  for (const unsigned char each : text) {
    quoted += is_plain(each) || each == ' ' ? std::string(1, each) : fmt::format("\\x{:02x}", each);
  }
  return quoted + '"';
}

class Writer {
 public:
  std::string write(const Binary& binary) {
    line(".hasm {}", kHasmVersion);
    line(".chip_address_bits {}", binary.chip_address_bits);
    line(".pointer_bits {}", binary.interface.address_bits);
    line(".ptx_target {}", binary.interface.ptx_target);
    for (const Variable& variable : binary.interface.variables) write_variable(variable);
    for (std::size_t i = 0; i < binary.kernels.size(); ++i)
      write_kernel(binary.interface.kernels[i], binary.kernels[i]);
    return std::move(text_);
  }

 private:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += fmt::format(format, std::forward<Arguments>(arguments)...);
    text_ += '\n';
  }

  void write_data(const std::vector<std::uint8_t>& bytes,
                  const std::vector<Relocation>& relocations) {
    constexpr std::size_t kBytesALine = 32;
    for (std::size_t i = 0; i < bytes.size(); i += kBytesALine) {
      line(".bytes {:02x}",
           fmt::join(&bytes[i], bytes.data() + std::min(i + kBytesALine, bytes.size()), ""));
    }
    for (const Relocation& each : relocations) {
      line(".address {} {} {} {} {}", each.offset, word(each.variable), each.addend,
           each.size_bytes, each.shift);
    }
  }

  void write_variable(const Variable& variable) {
    const std::string offset =
        variable.space == VariableSpace::kConstant ? fmt::format(" {}", variable.bank_offset) : "";
    line("\n{} {} {} {}{}", kSpaceDirectives[static_cast<int>(variable.space)], word(variable.name),
         variable.size_bytes, variable.alignment, offset);
    write_data(variable.initial, variable.relocations);
  }

  void write_kernel(const Signature& signature, const Kernel& kernel) {
    line("\n.kernel {}", word(signature.name));
    for (const Parameter& each : signature.parameters) {
      line(".param {} {} {} {}", word(each.type), word(each.name), each.offset, each.size_bytes);
    }
    line(".registers {}", kernel.registers);
    if (kernel.shared_bytes != 0) line(".shared {}", kernel.shared_bytes);
    if (kernel.local_bytes != 0) line(".local {}", kernel.local_bytes);
    if (kernel.recursive) line(".recursive");
    if (signature.max_threads != 0) line(".maxntid {}", signature.max_threads);
    if (signature.required_block[0] != 0)
      line(".reqntid {}", fmt::join(signature.required_block, " "));
    write_data(kernel.constants, kernel.relocations);
    write_code(kernel);
  }

  void write_code(const Kernel& kernel) {
    std::set<std::uint32_t> labels;
    const auto name_pc = [&](std::uint32_t pc) {
      labels.insert(pc);
      return fmt::format("{}{}", pc < kernel.code.size() ? "L" : "", pc);
    };
    std::vector<std::string> statements;
    for (const std::uint64_t bits : kernel.code) {
      const spec::Instruction in = spec::decode(bits);
      const bool reads_back = in.opcode != spec::Opcode::kIllegal && spec::encode(in) == bits;
      statements.push_back(reads_back ? spec::disassemble(in, name_pc)
                                      : fmt::format(".word {:#018x}", bits));
    }

    const spec::DebugRecord& debug = kernel.debug;
    auto place = debug.lines.begin();
    const std::string* file = nullptr;
    for (std::uint32_t pc = 0; pc < statements.size(); ++pc) {
      std::string source;
      for (; place != debug.lines.end() && place->pc <= pc; ++place) {
        if (std::exchange(file, &debug.strings[place->file]) != &debug.strings[place->file])
          line(".file {}", word(*file));
        source = fmt::format(".loc {} {} {}", place->line, place->ptx_line,
                             word(debug.strings[place->opcode]));
      }
      const std::string label = labels.contains(pc) ? fmt::format("L{}:", pc) : "";
      line("{:<7} {}", label,
           source.empty() ? statements[pc] : fmt::format("{:<55} {}", statements[pc], source));
    }
  }

  std::string text_;
};

}  // namespace

std::string write_hasm(const Binary& binary) { return Writer().write(binary); }

}  // namespace heddle::compiler
