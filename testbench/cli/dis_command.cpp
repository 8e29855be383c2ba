#include "testbench/cli/shared_options.h"
#include "testbench/cli/subcommands.h"
#include "testbench/tools/disassembler.h"

namespace heddle::cli {

void add_dis_command(Command heddle) {
  Command command =
      heddle.subcommand("dis", "Print a native binary as assembly that `heddle as` takes back");
  tools::DisassemblyRequest& request = command.runs(tools::disassemble);
  command.option("FILE", request.file, "A .hbin file").required();
  command
      .option("--placements", request.placed_warps,
              "Instead list where registers are placed, with this many warps in a scheduler", 1,
              model::kWarpSlots)
      .value_name("WARPS");
  add_chip_options(command, request.chip);
}

}  // namespace heddle::cli
