// The arbiter grants only eligible slots, and always one if there is one. Round-robin passes over a
// slot that stays eligible at most 31 times. Greedy-then-oldest never leaves a slot for one that
// has an eligible elder.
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

  logic  grant;
  slot_t slot;

  warp_arbiter dut (
    .clk_i,
    .rst_ni      (rst_n),
    .policy_i    (policy),
    .launch_i,
    .launch_slot_i,
    .eligible_i,
    .grant_o     (grant),
    .grant_slot_o(slot)
  );

  slots_t offered;
  logic [SlotBits:0] passed_before, passed;
  logic other_is_elder, must_prefer_other;

  assign passed = offered[watched] && slot != watched ? passed_before + 1'b1 : '0;

  always_ff @(posedge clk_i) begin
    offered <= rst_n ? eligible_i : '0;
    passed_before <= passed;
    if (!rst_n || launch_i && launch_slot_i == other) other_is_elder <= 1'b0;
    else if (launch_i && launch_slot_i == watched) other_is_elder <= 1'b1;
    must_prefer_other <= rst_n && other_is_elder && eligible_i[other] && !eligible_i[slot];
  end

  function automatic slot_t age(slot_t of);
    for (int i = 0; i < SlotBits; i++) age[i] = dut.ages_q[i][of];
  endfunction

  function automatic logic ages_differ(slot_t one, slot_t another);
    return one == another || age(one) != age(another);
  endfunction

  slot_t still_ahead;
  assign still_ahead = watched - slot - 1'b1;

  always_comb begin
    if (rst_n) begin
      GrantsWheneverItCan : assert (grant == (offered != '0));
      GrantsAnEligibleSlot : assert (!grant || offered[slot]);
      if (policy == LooseRoundRobin) begin
        NoStarvation : assert (7'(passed) + 7'(still_ahead) < 7'(Slots));
        WaitsForAllOthers : cover (passed == 6'(Slots - 1));
      end else begin
        OldestGoesFirst : assert (!(must_prefer_other && slot == watched));
        ElderIsPreferred : cover (must_prefer_other && offered[watched] && other > watched);
      end
      InvariantAgesDiffer : assert (ages_differ(watched, other));
      // That is shown of any two slots, so the step to the next clock may use it of these.
      if (launch_i) assume (ages_differ(watched, launch_slot_i));
      if (launch_i) assume (ages_differ(other, launch_slot_i));
      InvariantElderIsOlder : assert (!other_is_elder || age(other) > age(watched));
    end
  end
endmodule
