// Grants one eligible slot a clock. The grant is registered, and is never refused.
//
// Loose round-robin takes the first eligible slot after the last one granted, so a slot that stays
// eligible waits for at most 31 others. Greedy-then-oldest stays with a slot while it is eligible
// and then takes the one launched first; it lets older warps starve younger ones by design.
module warp_arbiter
  import scheduler_pkg::*;
(
  input  logic    clk_i,
  input  logic    rst_ni,
  input  policy_e policy_i,
  // From the flow unit
  input  logic    launch_i,
  input  slot_t   launch_slot_i,
  // From the warp table
  input  slots_t  eligible_i,
  // To the issue stage
  output logic    grant_o,
  output slot_t   grant_slot_o
);
  // Bit j of row i: slot j was launched before slot i.
  slots_t older_q[Slots];

  function automatic slot_t next_in_turn(slots_t eligible, slot_t last);
    slots_t after;
    after = eligible & (~slots_t'(1) << last);
    return lowest(after != '0 ? after : eligible);
  endfunction

  function automatic slot_t oldest(slots_t eligible);
    slots_t unbeaten;
    unbeaten = '0;
    for (int slot = 0; slot < Slots; slot++) begin
      unbeaten |= only(slot_t'(slot), (older_q[slot] & eligible) == '0);
    end
    return lowest(eligible & unbeaten);
  endfunction

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      grant_o <= 1'b0;
      grant_slot_o <= '0;
    end else begin
      grant_o <= eligible_i != '0;
      if (eligible_i != '0) begin
        if (policy_i == LooseRoundRobin) grant_slot_o <= next_in_turn(eligible_i, grant_slot_o);
        else if (!eligible_i[grant_slot_o]) grant_slot_o <= oldest(eligible_i);
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (launch_i) begin
      for (int slot = 0; slot < Slots; slot++) begin
        older_q[slot] <= (slot_t'(slot) == launch_slot_i ? '1 : older_q[slot]) &
            ~only(launch_slot_i, 1'b1);
      end
    end
  end

  RoundRobinWraps: cover property (@(posedge clk_i)
      policy_i == LooseRoundRobin && eligible_i != '0 && eligible_i >> grant_slot_o == '0);
  GreedyStays: cover property (@(posedge clk_i)
      policy_i == GreedyThenOldest && eligible_i[grant_slot_o] && !$onehot(eligible_i));
  OldestIsNotLowest: cover property (@(posedge clk_i)
      policy_i == GreedyThenOldest && !eligible_i[grant_slot_o] &&
      (older_q[lowest(eligible_i)] & eligible_i) != '0);
endmodule
