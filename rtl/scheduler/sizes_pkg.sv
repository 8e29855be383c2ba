// The sizes of the scheduler and the barrier unit. Replace this file to choose others, as
// testbench/examples/small_scheduler does. All but ScoreboardEntries are powers of two, from 2 up.
// verilator lint_off UNUSEDPARAM
package sizes_pkg;
  // Warps in a scheduler, at most 32.
  parameter int unsigned Slots = 32;
  // For each of them: decoded instructions that wait to issue, instructions whose results are owed
  // (2 to 12), and entries of the reconvergence stack that stay on chip.
  parameter int unsigned QueueEntries = 4;
  parameter int unsigned ScoreboardEntries = 12;
  parameter int unsigned StackEntries = 8;

  // Warps and blocks in an SM, and barriers in a block.
  parameter int unsigned Warps = 64;
  parameter int unsigned Blocks = 16;
  parameter int unsigned Barriers = 16;
endpackage
// verilator lint_on UNUSEDPARAM
