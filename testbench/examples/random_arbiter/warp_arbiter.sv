// An example of RTL of your own: an arbiter that starts its search at a pseudo-random slot,
// whatever the policy. Its timing differs from the twin's, so verify it with `--check results`.
module warp_arbiter
  import scheduler_pkg::*;
(
  input  logic    clk_i,
  input  logic    rst_ni,
  input  policy_e policy_i,
  input  logic    launch_i,
  input  slot_t   launch_slot_i,
  input  slots_t  eligible_i,
  output slots_t  pick_o
);
  logic [15:0] lfsr_q;
  slots_t from_start, searched;

  assign from_start = eligible_i & ('1 << lfsr_q[SlotBits-1:0]);
  assign searched = from_start != '0 ? from_start : eligible_i;
  assign pick_o = searched & -searched;

  // The LFSR steps only with a pick: a quiet scheduler is not clocked, and must not change.
  always_ff @(posedge clk_i) begin
    if (!rst_ni) lfsr_q <= 16'hace1;
    else if (eligible_i != '0) lfsr_q <= {lfsr_q[14:0], ^(lfsr_q & 16'hb400)};
  end

  logic unused;
  assign unused = ^{policy_i, launch_i, launch_slot_i};
endmodule
