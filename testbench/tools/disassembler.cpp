#include "testbench/tools/disassembler.h"

#include <fmt/core.h>

#include "firmware/compiler/binary.h"
#include "firmware/compiler/placement/placement.h"
#include "rtl/spec/input_error.h"
#include "testbench/support/files.h"

namespace heddle::tools {
namespace {

void print_placements(const compiler::Binary& binary, const model::Chip& chip, unsigned warps) {
  const model::RegisterConfig& sizes = chip.sm.registers;
  if (!sizes.hierarchical()) {
    throw InputError(fmt::format(
        "--placements needs a --chip with a hierarchical register file, and {} has none",
        chip.name));
  }
  const compiler::SmallFiles files{sizes.active_warps, sizes.operand_entries,
                                   sizes.last_result_entries};
  for (std::size_t i = 0; i < binary.kernels.size(); ++i) {
    const std::vector<std::uint64_t>& code = binary.kernels[i].code;
    fmt::print("{}:\n{}", binary.interface.kernels[i].name,
               compiler::list_placements(code, compiler::place_registers(code, files, warps)));
  }
}

}  // namespace

int disassemble(const DisassemblyRequest& request) {
  const compiler::Source source{request.file, read_file(request.file, compiler::kMaxModuleBytes)};
  const compiler::Binary binary = compiler::read_hbin(source);
  if (request.placed_warps) {
    print_placements(binary, runner::read_chip(request.chip), *request.placed_warps);
  } else {
    fmt::print("{}", compiler::write_hasm(binary));
  }
  return 0;
}

}  // namespace heddle::tools
