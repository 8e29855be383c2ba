// Holds each warp's PC, its decoded next instruction, and its state as one bit mask a condition, so
// that a clock touches only the warps that something happens to.
//
// A warp that is steered elsewhere, or has outrun its fetch, needs a head. One such warp a clock is
// woken: its word is decoded, or it is marked as starved until its line comes. A warp that has
// ended leaves, one a clock, when nothing is owed to it.
module warp_table
  import isa_pkg::*;
  import scheduler_pkg::*;
(
  input  logic     clk_i,
  input  logic     rst_ni,
  // From the issue stage
  input  logic     issue_i,
  input  slot_t    issue_slot_i,
  output pc_t      issue_pc_o,
  output head_t    issue_head_o,
  input  logic     advances_i,
  input  pc_t      next_pc_i,
  input  logic     next_at_join_i,
  input  logic     next_valid_i,
  input  head_t    next_head_i,
  // The warp that is being woken
  output slot_t    wake_slot_o,
  output pc_t      wake_pc_o,
  input  logic     wake_present_i,
  output logic     wake_valid_o,
  input  head_t    wake_head_i,
  // To the flow unit and back
  output slots_t   unwinding_o,
  input  slot_t    flow_slot_i,
  output pc_t      flow_pc_o,
  input  logic     launch_i,
  input  outcome_e outcome_i,
  input  pc_t      flow_next_pc_i,
  // To the instruction buffer and back
  output slots_t   running_o,
  output slots_t   moved_o,
  input  slot_t    fetch_slot_i,
  output pc_t      fetch_slot_pc_o,
  input  slots_t   fetching_i,
  input  logic     line_valid_i,
  input  slot_t    line_slot_i,
  // From the scoreboard
  input  slots_t   blocked_i,
  input  slots_t   owed_i,
  // To the arbiter
  input  units_t   units_ready_i,
  output units_t   units_wanted_o,
  output slots_t   eligible_o,
  // To the SM and back
  input  slots_t   resume_i,
  output logic     exit_valid_o,
  output slot_t    exit_slot_o,
  output slots_t   states_o      [StateFaulted+1],
  output logic     quiet_o
);
  localparam int unsigned UnitBits = $bits(unit_e);

  pc_t pcs_q[Slots];
  head_t heads_q[Slots];
  // The heads' units again, as one mask for each bit of the number.
  slots_t [UnitBits-1:0] units_q, units_d;
  slots_t resident_q, resident_d, has_head_q, has_head_d, needs_head_q, needs_head_d, starved_q;
  slots_t at_barrier_q, at_barrier_d, at_membar_q, at_membar_d;
  slots_t draining_q, draining_d, faulted_q, faulted_d;

  slots_t to_wake, to_exit, exited, decoded_next, woken, held, ready;

  assign issue_head_o = heads_q[issue_slot_i];
  assign issue_pc_o = pcs_q[issue_slot_i];
  assign wake_pc_o = pcs_q[wake_slot_o];
  assign flow_pc_o = pcs_q[flow_slot_i];
  assign fetch_slot_pc_o = pcs_q[fetch_slot_i];

  assign to_wake = needs_head_q & ~starved_q;
  assign wake_slot_o = lowest(to_wake);
  assign wake_valid_o = to_wake != '0 && wake_present_i;

  assign to_exit = draining_q & ~(owed_i | fetching_i);
  assign exit_valid_o = to_exit != '0;
  assign exit_slot_o = lowest(to_exit);

  assign exited = only(exit_slot_o, exit_valid_o);
  assign decoded_next = only(issue_slot_i, next_valid_i);
  assign woken = only(wake_slot_o, wake_valid_o);

  assign resident_d = resident_q & ~exited | only(flow_slot_i, launch_i);
  assign has_head_d = has_head_q & ~only(issue_slot_i, issue_i) | decoded_next | woken;
  assign needs_head_d = needs_head_q & ~woken | only(flow_slot_i, outcome_i == Run) |
      only(issue_slot_i, advances_i && !next_at_join_i && !next_valid_i);
  assign at_barrier_d = at_barrier_q |
      only(issue_slot_i, issue_i && issue_head_o.effect == Barrier);
  assign at_membar_d = at_membar_q |
      only(issue_slot_i, issue_i && issue_head_o.effect == MemoryBarrier);
  assign faulted_d = faulted_q | only(issue_slot_i, issue_i && issue_head_o.effect == Illegal);
  assign draining_d = draining_q & ~exited | only(flow_slot_i, outcome_i == End);

  assign held = at_barrier_d | at_membar_d;
  assign ready = has_head_d & ~blocked_i & ~held;

  for (genvar i = 0; i < UnitBits; i++) begin : g_unit_bit
    assign units_d[i] = units_q[i] & ~(decoded_next | woken) |
        decoded_next & {Slots{next_head_i.unit[i]}} | woken & {Slots{wake_head_i.unit[i]}};
  end

  slots_t ready_for[Units];

  always_comb begin
    units_wanted_o = '0;
    for (int unit = 0; unit < Units; unit++) begin
      ready_for[unit] = ready & (unit[0] ? units_d[0] : ~units_d[0]) &
          (unit[1] ? units_d[1] : ~units_d[1]) & (unit[2] ? units_d[2] : ~units_d[2]) &
          (unit[3] ? units_d[3] : ~units_d[3]);
      units_wanted_o |= units_t'(ready_for[unit] != '0) << unit;
    end
  end

  always_comb begin
    eligible_o = '0;
    for (int unit = 0; unit < Units; unit++) begin
      eligible_o |= ready_for[unit] & {Slots{units_ready_i[unit]}};
    end
  end

  assign running_o = resident_q & ~draining_q;
  assign moved_o = only(flow_slot_i, outcome_i == Run) |
      only(issue_slot_i, advances_i && (next_pc_i ^ issue_pc_o) >= pc_t'(LineWords));

  assign states_o[StateFree] = ~resident_d;
  assign states_o[StateReady] = ready;
  assign states_o[StateDependency] = has_head_d & blocked_i & ~held;
  assign states_o[StateFetch] = needs_head_d & ~held;
  assign states_o[StateBranch] = resident_d &
      ~(has_head_d | needs_head_d | held | draining_d | faulted_d);
  assign states_o[StateBarrier] = at_barrier_d;
  assign states_o[StateMemoryBarrier] = at_membar_d;
  assign states_o[StateDraining] = draining_d;
  assign states_o[StateFaulted] = faulted_d;

  assign quiet_o = to_wake == '0 && !exit_valid_o;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      resident_q <= '0;
      has_head_q <= '0;
      needs_head_q <= '0;
      starved_q <= '0;
      unwinding_o <= '0;
      at_barrier_q <= '0;
      at_membar_q <= '0;
      draining_q <= '0;
      faulted_q <= '0;
    end else begin
      resident_q <= resident_d;
      has_head_q <= has_head_d;
      needs_head_q <= needs_head_d;
      starved_q <= (starved_q | only(wake_slot_o, to_wake != '0 && !wake_present_i)) &
          ~only(line_slot_i, line_valid_i);
      unwinding_o <= unwinding_o & ~only(flow_slot_i, outcome_i != Idle) |
          only(flow_slot_i, outcome_i == Unwind) | only(issue_slot_i, next_at_join_i);
      at_barrier_q <= at_barrier_d & ~resume_i;
      at_membar_q <= at_membar_d & ~resume_i;
      draining_q <= draining_d;
      faulted_q <= faulted_d;
    end
  end

  always_ff @(posedge clk_i) begin
    units_q <= units_d;
    if (advances_i) pcs_q[issue_slot_i] <= next_pc_i;
    if (outcome_i != Idle) pcs_q[flow_slot_i] <= flow_next_pc_i;
    if (next_valid_i) heads_q[issue_slot_i] <= next_head_i;
    if (wake_valid_o) heads_q[wake_slot_o] <= wake_head_i;
  end

  OnlyFreeSlotsLaunch: assert property (@(posedge clk_i) disable iff (!rst_ni)
      !(launch_i && resident_q[flow_slot_i]));
  SteeredWarpHasNoHead: assert property (@(posedge clk_i) disable iff (!rst_ni)
      outcome_i == Idle || !(has_head_q[flow_slot_i] || needs_head_q[flow_slot_i]));

  AllSlotsResident: cover property (@(posedge clk_i) &resident_q);
  SeveralWarpsToWake: cover property (@(posedge clk_i) $countones(to_wake) > 1);
  SeveralWarpsToPop: cover property (@(posedge clk_i) $countones(unwinding_o) > 1);
  ExitWaitsForResult: cover property (@(posedge clk_i) (draining_q & owed_i) != '0);
  ExitWaitsForFetch: cover property (@(posedge clk_i) (draining_q & fetching_i) != '0);
  ReadyWarpWaitsForUnit: cover property (@(posedge clk_i) ready != '0 && eligible_o == '0);
  for (genvar slot = 0; slot < Slots; slot++) begin : g_slot
    SlotIssues: cover property (@(posedge clk_i) issue_i && issue_slot_i == slot_t'(slot));
  end
  for (genvar state = 0; state <= StateFaulted; state++) begin : g_state
    StateReached: cover property (@(posedge clk_i) states_o[state] != '0);
  end
endmodule
