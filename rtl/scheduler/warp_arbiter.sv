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
  // The slots' ages are the numbers 0 to 31, kept as one mask for each bit of the number.
  typedef slots_t [SlotBits-1:0] ages_t;
  ages_t ages_q;

  function automatic slot_t next_in_turn(slots_t eligible, slot_t last);
    slots_t after;
    after = eligible & (~slots_t'(1) << last);
    return lowest(after != '0 ? after : eligible);
  endfunction

  function automatic slot_t oldest(slots_t eligible);
    for (int i = SlotBits - 1; i >= 0; i--) begin
      if ((eligible & ages_q[i]) != '0) eligible &= ages_q[i];
    end
    return lowest(eligible);
  endfunction

  // The launched slot becomes the youngest, and those that were younger age by one.
  function automatic ages_t after_launch(slot_t slot);
    slots_t carry;
    carry = '0;
    for (int i = 0; i < SlotBits; i++) begin
      carry = ages_q[i][slot] ? carry | ~ages_q[i] : carry & ~ages_q[i];
    end
    for (int i = 0; i < SlotBits; i++) begin
      after_launch[i] = (ages_q[i] ^ carry) & ~only(slot, 1'b1);
      carry &= ages_q[i];
    end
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
    if (!rst_ni) ages_q <= SlotNumbers;
    else if (launch_i) ages_q <= after_launch(launch_slot_i);
  end

`ifdef COVERAGE
  // verilator coverage_off
  logic oldest_is_not_lowest;
  assign oldest_is_not_lowest = oldest(eligible_i) != lowest(eligible_i);

  RoundRobinWraps: cover property (@(posedge clk_i)
      policy_i == LooseRoundRobin && eligible_i != '0 && eligible_i >> grant_slot_o == '0);
  GreedyStays: cover property (@(posedge clk_i)
      policy_i == GreedyThenOldest && eligible_i[grant_slot_o] && $countones(eligible_i) > 1);
  OldestIsNotLowest: cover property (@(posedge clk_i)
      policy_i == GreedyThenOldest && !eligible_i[grant_slot_o] && oldest_is_not_lowest);
  // verilator coverage_on
`endif
endmodule
