// What every arithmetic block and its neighbours promise at its ports. It is bound from outside, to
// the module that ALU_BLOCK names, so it also holds a block that replaces one of ours.
// verilator coverage_off
// Waveforms leave it out, as they have those ports already.
// verilator tracing_off
module alu_port_checks
  import alu_pkg::*;
#(
  parameter int unsigned ResultBits = 32
) (
  input logic                  clk_i,
  input logic                  rst_ni,
  input logic                  in_valid_i,
  input logic                  in_ready_i,
  input tag_t                  in_tag_i,
  input logic                  out_valid_i,
  input logic                  out_ready_i,
  input tag_t                  out_tag_i,
  input logic [ResultBits-1:0] out_result_i,
  input logic                  quiet_i
);
  // As properties, these would have a simulator copy the wide result on every clock.
  logic refused_q, taken_q, stalled_q, idle_q;
  tag_t refused_tag_q, stalled_tag_q;
  logic [ResultBits-1:0] stalled_result_q;

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (refused_q) OfferedBeatHolds: assert (in_valid_i && in_tag_i == refused_tag_q);
      if (stalled_q) StalledTagHolds: assert (out_valid_i && out_tag_i == stalled_tag_q);
      if (stalled_q) StalledResultHolds: assert (out_result_i == stalled_result_q);
      if (taken_q) TakenBeatEndsQuiet: assert (!quiet_i);
      if (idle_q) QuietLastsUntilAnOffer: assert (quiet_i);
      if (quiet_i) QuietBlockHasNoResult: assert (!out_valid_i);
    end
    refused_q <= rst_ni && in_valid_i && !in_ready_i;
    taken_q <= rst_ni && in_valid_i && in_ready_i;
    stalled_q <= rst_ni && out_valid_i && !out_ready_i;
    idle_q <= rst_ni && quiet_i && !in_valid_i;
    if (!in_ready_i) refused_tag_q <= in_tag_i;
    if (!out_ready_i) stalled_tag_q <= out_tag_i;
    if (!out_ready_i) stalled_result_q <= out_result_i;
  end
endmodule
// verilator coverage_on

`ifdef VERILATOR
// Waveforms show each stage's registers, and not the temporaries of the blocks that load them.
`verilator_config
tracing_off -scope "*unnamedblk*"
`verilog
`endif

bind `ALU_BLOCK alu_port_checks #(
  .ResultBits($bits(out_result_o))
) port_checks (
  .clk_i,
  .rst_ni,
  .in_valid_i,
  .in_ready_i  (in_ready_o),
  .in_tag_i,
  .out_valid_i (out_valid_o),
  .out_ready_i,
  .out_tag_i   (out_tag_o),
  .out_result_i(out_result_o),
  .quiet_i     (quiet_o)
);
