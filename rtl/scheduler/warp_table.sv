// Holds back the warps that wait at a barrier or have faulted, and says what state each warp is in.
// Each condition is a mask with a bit for each slot.
module warp_table
  import scheduler_pkg::*;
(
  input  logic     clk_i,
  input  logic     rst_ni,
  // From the issue window
  input  slots_t   has_first_i,
  input  slots_t   unblocked_i,
  input  slots_t   has_room_i,
  // To the pick stage and back
  output slots_t   ready_o,
  input  slots_t   pauses_i,
  // From the issue stage
  input  slot_t    issue_slot_i,
  input  effect_e  effect_i,
  input  logic     ends_path_i,
  // From the flow unit
  input  slot_t    flow_slot_i,
  input  logic     launch_i,
  input  outcome_e outcome_i,
  input  slots_t   draining_i,
  // From the SM and back
  input  slots_t   resume_i,
  output slots_t   states_o    [StateFaulted+1]
);
  // A warp is alive from its launch until it ends, and steered while the flow unit has to act.
  slots_t alive_q, steered_q, at_barrier_q, at_membar_q, faulted_q;
  // These count the instruction that issues in this clock.
  slots_t steered, at_barrier, at_membar, faulted, stopped;
  // That instruction's effect comes too late for this clock's pick, hence the pause.
  slots_t held_q;

  assign steered = steered_q | only(issue_slot_i, effect_i == Transfer || ends_path_i);
  assign at_barrier = at_barrier_q | only(issue_slot_i, effect_i == Barrier);
  assign at_membar = at_membar_q | only(issue_slot_i, effect_i == MemoryBarrier);
  assign faulted = faulted_q | only(issue_slot_i, effect_i == Illegal);
  assign stopped = at_barrier | at_membar | faulted;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      alive_q <= '0;
      steered_q <= '0;
      at_barrier_q <= '0;
      at_membar_q <= '0;
      faulted_q <= '0;
      held_q <= '0;
    end else begin
      alive_q <= (alive_q | only(flow_slot_i, launch_i)) & ~only(flow_slot_i, outcome_i == End);
      steered_q <= steered & ~only(flow_slot_i, outcome_i == Run || outcome_i == End);
      at_barrier_q <= at_barrier & ~resume_i;
      at_membar_q <= at_membar & ~resume_i;
      faulted_q <= faulted;
      held_q <= pauses_i | (at_barrier | at_membar) & ~resume_i | faulted;
    end
  end

  assign ready_o = unblocked_i & ~held_q;

  slots_t free, running, needs_result;
  assign free = ~alive_q & ~draining_i;
  assign running = alive_q & ~stopped & ~steered;
  // With an empty queue, only a full scoreboard leaves no room.
  assign needs_result = has_first_i & ~unblocked_i | ~has_first_i & ~has_room_i;

  assign states_o[StateFree] = free;
  assign states_o[StateReady] = ready_o;
  assign states_o[StateDependency] = running & needs_result;
  assign states_o[StateFetch] = running & ~needs_result & ~ready_o;
  assign states_o[StateBranch] = steered & ~stopped;
  assign states_o[StateBarrier] = at_barrier;
  assign states_o[StateMemoryBarrier] = at_membar;
  assign states_o[StateDraining] = draining_i;
  assign states_o[StateFaulted] = faulted;

  OnlyFreeSlotsLaunch: assert property (@(posedge clk_i) disable iff (!rst_ni)
      !launch_i || free[flow_slot_i]);
  SteeredWarpHasEmptyQueue: assert property (@(posedge clk_i) disable iff (!rst_ni)
      outcome_i == Idle || !has_first_i[flow_slot_i]);

`ifdef COVERAGE
  // verilator coverage_off
  AllSlotsResident: cover property (@(posedge clk_i) free == '0);
  for (genvar state = 0; state <= StateFaulted; state++) begin : g_state
    StateReached: cover property (@(posedge clk_i) states_o[state] != '0);
    ResetInState: cover property (@(posedge clk_i) !rst_ni && states_o[state] != '0);
  end
  // verilator coverage_on
`endif
endmodule
