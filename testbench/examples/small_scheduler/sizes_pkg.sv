// A second setting of the scheduler and the barrier unit, with nearly every size at its least. The
// twins keep our sizes, so check it against the reference:
//
//   heddle verify --rtl small_scheduler --check results --bench scheduler \
//       --slots 2 --blocks 2 --barriers 4
// verilator lint_off UNUSEDPARAM
package sizes_pkg;
  parameter int unsigned Slots = 2;
  parameter int unsigned QueueEntries = 2;
  parameter int unsigned ScoreboardEntries = 3;
  parameter int unsigned StackEntries = 2;

  parameter int unsigned Warps = 4;
  parameter int unsigned Blocks = 2;
  parameter int unsigned Barriers = 4;
endpackage
// verilator lint_on UNUSEDPARAM
