// The arbiter picks one eligible slot whenever there is one. Round-robin passes over a slot that
// stays eligible at most once for each other slot. Greedy-then-oldest never leaves a slot for one
// that has an eligible elder.
module warp_arbiter_proof
  import scheduler_pkg::*;
(
  input logic   clk_i,
  input logic   launch_i,
  input slot_t  launch_slot_i,
  input slots_t eligible_i
);
  logic rst_n = 1'b0;
  // These hold whatever they power up with, so the proof is of every value.
  policy_e policy;
  slot_t watched, other;
  always_ff @(posedge clk_i) {rst_n, policy, watched, other} <= {1'b1, policy, watched, other};

  slots_t pick;

  warp_arbiter dut (
    .clk_i,
    .rst_ni  (rst_n),
    .policy_i(policy),
    .launch_i,
    .launch_slot_i,
    .eligible_i,
    .pick_o  (pick)
  );

  slot_t last_q, still_ahead;
  logic [SlotBits:0] passed_q;
  logic has_picked_q, is_ordered_q, other_is_elder_q, stays;

  always_ff @(posedge clk_i) begin
    passed_q <= rst_n && eligible_i[watched] && !pick[watched] ? passed_q + 1'b1 : '0;
    has_picked_q <= rst_n && (has_picked_q || pick != '0);
    if (!rst_n) last_q <= '1;
    else if (pick != '0) last_q <= number_of(pick);
    if (launch_i && (launch_slot_i == watched || launch_slot_i == other)) begin
      is_ordered_q <= watched != other;
      other_is_elder_q <= launch_slot_i == watched;
    end
    if (!rst_n) is_ordered_q <= 1'b0;
  end

  assign still_ahead = watched - last_q - 1'b1;
  assign stays = has_picked_q && eligible_i[last_q];

  always_comb begin
    if (rst_n) begin
      PicksOnlyEligibleSlots : assert ((pick & ~eligible_i) == '0);
      if (policy == LooseRoundRobin) begin
        PicksOneWheneverItCan : assert (eligible_i == '0 || $countones(pick) == 1);
        NoStarvation : assert (7'(passed_q) + 7'(still_ahead) < 7'(Slots));
        InvariantTurn : assert (dut.u_turns.ahead_q == ~slots_t'(1) << last_q);
        WaitsForAllOthers : cover (passed_q == (SlotBits + 1)'(Slots - 1));
      end else begin
        // Any two launched slots are ordered, as shown here; so just one of them is the oldest.
        assume (eligible_i == '0 || $countones(pick) == 1);
        GreedyStays : assert (!stays || pick[last_q]);
        OldestGoesFirst :
        assert (stays || !(is_ordered_q && other_is_elder_q && eligible_i[other] && pick[watched]));
        InvariantLast : assert (dut.last_q == only(last_q, has_picked_q));
        InvariantOrder :
        assert (!is_ordered_q || watched != other &&
                dut.elders_q[watched][other] == other_is_elder_q &&
                dut.elders_q[other][watched] == !other_is_elder_q);
        ElderIsPreferred :
        cover (is_ordered_q && !stays && eligible_i[watched] && pick[other] && other > watched);
      end
    end
  end
endmodule
