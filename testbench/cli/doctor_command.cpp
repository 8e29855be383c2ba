#include <fmt/core.h>

#include "testbench/cli/cuda_source.h"
#include "testbench/cli/installed_qemu.h"
#include "testbench/cli/process.h"
#include "testbench/cli/subcommands.h"

namespace heddle::cli {
namespace {

struct Tool {
  const char* program;
  const char* unlocks;
  const char* comes_from;
};

constexpr Tool kTools[] = {
    {"nvcc", "whole CUDA programs", "NVIDIA's CUDA toolkit, on PATH or under CUDA_HOME"},
    {"clang", ".cu kernel files without nvcc, and your own firmware", "apt install clang lld"},
    {"gtkwave", "heddle wave", "apt install gtkwave"},
    {"gdb-multiarch", "--gdb-firmware", "apt install gdb-multiarch"},
    {kQemu, "heddle run --linux", "apt install qemu-system-x86"},
    {"sbatch", "heddle verify --slurm", "apt install slurm-client"},
    {"verilator", "changing the RTL, in a checkout", "apt install verilator"},
    {"yosys", "synthesis and proofs, in a checkout", "conda-forge's yosys, 0.69 or newer"},
};

int report() {
  fmt::print("Running .ptx, .hasm and .hbin kernels in every mode needs none of these.\n\n");
  for (const Tool& tool : kTools) {
    const std::string program = tool.program;
    const auto path = program == "nvcc" ? find_nvcc() : find_program(program);
    fmt::print("{:<9}{:<20}for {}\n{:<29}{}\n", path ? "found" : "missing", program, tool.unlocks,
               "", path ? path->string() : tool.comes_from);
    if (path && program == kQemu) fmt::print("{:<29}{}\n", "", InstalledQemu().describe());
  }
  return 0;
}

}  // namespace

void add_doctor_command(Command heddle) {
  heddle.subcommand("doctor", "Say which optional tools are missing, and what each unlocks")
      .runs(report);
}

}  // namespace heddle::cli
