// Picks one of the eligible slots, within the clock. The pick is never refused.
//
// Loose round-robin takes the first eligible slot after the last one picked, so a slot that stays
// eligible waits for each of the others at most once. Greedy-then-oldest stays with a slot while it
// is eligible and then takes the one launched first; it lets older warps starve younger ones.
module warp_arbiter
  import scheduler_pkg::*;
(
  input  logic    clk_i,
  input  logic    rst_ni,
  input  policy_e policy_i,
  // From the flow unit
  input  logic    launch_i,
  input  slot_t   launch_slot_i,
  // From the pick stage and back
  input  slots_t  eligible_i,
  output slots_t  pick_o         // one bit, or none
);
  // For each slot, those launched before it. A launch orders its slot against all others, so
  // this needs no reset.
  typedef slots_t [Slots-1:0] elders_t;

  elders_t elders_q;
  slots_t last_q, in_turn;

  function automatic elders_t after_launch(slots_t launched);
    for (int slot = 0; slot < Slots; slot++) begin
      after_launch[slot] = (elders_q[slot] | {Slots{launched[slot]}}) & ~launched;
    end
  endfunction

  round_robin #(.Width(Slots)) u_turns (
    .clk_i,
    .rst_ni,
    .requests_i(eligible_i),
    .grant_o   (in_turn)
  );

  always_comb begin
    if (policy_i == LooseRoundRobin) begin
      pick_o = in_turn;
    end else if ((eligible_i & last_q) != '0) begin
      pick_o = last_q;
    end else begin
      for (int slot = 0; slot < Slots; slot++) begin
        pick_o[slot] = eligible_i[slot] && (eligible_i & elders_q[slot]) == '0;
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) last_q <= '0;
    else if (eligible_i != '0) last_q <= pick_o;
    if (launch_i) elders_q <= after_launch(only(launch_slot_i, 1'b1));
  end

`ifdef COVERAGE
  // verilator coverage_off
  RoundRobinWraps: cover property (@(posedge clk_i)
      policy_i == LooseRoundRobin && pick_o != '0 && pick_o < last_q);
  GreedyStays: cover property (@(posedge clk_i)
      policy_i == GreedyThenOldest && pick_o == last_q && $countones(eligible_i) > 1);
  OldestIsNotLowest: cover property (@(posedge clk_i)
      policy_i == GreedyThenOldest && pick_o != last_q && pick_o != (eligible_i & -eligible_i));
  // verilator coverage_on
`endif
endmodule
