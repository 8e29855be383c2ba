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
  output logic    grant_o,
  output slot_t   grant_slot_o
);
  logic [15:0] lfsr_q;
  slots_t from_start;

  assign from_start = eligible_i & ('1 << lfsr_q[SlotBits-1:0]);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      grant_o <= 1'b0;
      lfsr_q  <= 16'hace1;
    end else begin
      grant_o <= eligible_i != '0;
      // The LFSR steps only with a grant: a quiet scheduler is not clocked, and must not change.
      if (eligible_i != '0) begin
        grant_slot_o <= lowest(from_start != '0 ? from_start : eligible_i);
        lfsr_q <= {lfsr_q[14:0], ^(lfsr_q & 16'hb400)};
      end
    end
  end

  logic unused;
  assign unused = ^{policy_i, launch_i, launch_slot_i};
endmodule
