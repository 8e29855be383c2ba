#include "firmware/compiler/binary.h"

#include <fmt/core.h>

#include <bit>
#include <set>

#include "rtl/spec/input_error.h"
#include "rtl/spec/isa.h"
#include "rtl/spec/launch.h"

namespace heddle::compiler {
namespace {

class Validator {
 public:
  Validator(const std::string& file, const StartLines& lines) : file_(file), lines_(lines) {}

  void check(const Binary& binary) {
    subject_ = file_ + ": the module";
    for (const std::uint32_t bits : {binary.chip_address_bits, binary.interface.address_bits}) {
      require(bits == 32 || bits == 64, "has addresses of neither 32 nor 64 bits");
    }
    const std::vector<Variable>& variables = binary.interface.variables;
    for (std::size_t i = 0; i < variables.size(); ++i) {
      turn_to("variable " + variables[i].name, lines_.variables, i);
      require(variables_.insert(variables[i].name).second, "is defined twice");
    }
    for (std::size_t i = 0; i < variables.size(); ++i) {
      turn_to("variable " + variables[i].name, lines_.variables, i);
      check(variables[i]);
    }
    std::set<std::string_view> kernels;
    for (std::size_t i = 0; i < binary.kernels.size(); ++i) {
      const Signature& signature = binary.interface.kernels[i];
      turn_to("kernel " + signature.name, lines_.kernels, i);
      require(kernels.insert(signature.name).second, "is defined twice");
      check(signature, binary.kernels[i]);
    }
  }

 private:
  void turn_to(const std::string& what, const std::vector<unsigned>& lines, std::size_t index) {
    subject_ = lines.empty() ? fmt::format("{}: {}", file_, what)
                             : fmt::format("{}:{}: {}", file_, lines[index], what);
  }

  void require(bool holds, std::string_view otherwise) const {
    if (!holds) throw InputError(fmt::format("{} {}", subject_, otherwise));
  }

  void check(const Variable& variable) const {
    require(variable.space <= VariableSpace::kConstant, "is in no known space");
    require(variable.size_bytes <= kMaxVariableBytes,
            fmt::format("is larger than the limit of {} GB", kMaxVariableBytes >> 30));
    require(std::has_single_bit(variable.alignment) && variable.alignment <= kMaxAlignment,
            "has an impossible alignment");
    require(variable.initial.size() <= variable.size_bytes, "has more data than room");
    require(variable.space != VariableSpace::kConstant ||
                variable.bank_offset + variable.size_bytes <= HEDDLE_CONSTANT_BANK_BYTES,
            "lies past its constant bank");
    check(variable.relocations, variable.initial.size());
  }

  void check(const Signature& signature, const Kernel& kernel) const {
    require(!kernel.code.empty(), "has no code");
    require(kernel.code.size() < spec::kNoJoin, "has more instructions than a branch can reach");
    require(kernel.registers <= spec::kZeroRegister, "asks for more registers than there are");
    require(kernel.constants.size() <= HEDDLE_CONSTANT_BANK_BYTES,
            "has more literals than a bank holds");
    require(kernel.shared_bytes <= HEDDLE_WINDOW_BYTES && kernel.local_bytes <= HEDDLE_WINDOW_BYTES,
            "asks for more memory than any chip has");
    std::uint64_t end = 0;
    for (const Parameter& parameter : signature.parameters) {
      require(parameter.offset >= end, "has parameters that overlap");
      end = std::uint64_t{parameter.offset} + parameter.size_bytes;
      require(end <= kMaxParameterBytes, "has too many bytes of parameters");
    }
    check(kernel.relocations, kernel.constants.size());
  }

  void check(const std::vector<Relocation>& relocations, std::size_t size_bytes) const {
    for (const Relocation& each : relocations) {
      require(each.size_bytes - 1 < 8 && each.shift < 64, "has a relocation of no known shape");
      require(each.offset <= size_bytes && each.size_bytes <= size_bytes - each.offset,
              "has a relocation outside its data");
      require(variables_.contains(each.variable),
              "needs the address of " + each.variable + ", which is not defined");
    }
  }

  const std::string& file_;
  const StartLines& lines_;
  std::string subject_;
  std::set<std::string_view> variables_;
};

}  // namespace

void validate(const Binary& binary, const std::string& file, const StartLines& lines) {
  Validator(file, lines).check(binary);
}

}  // namespace heddle::compiler
