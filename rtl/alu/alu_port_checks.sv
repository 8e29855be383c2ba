// What every arithmetic block and its neighbours promise at its ports. It is bound from outside, to
// the module that ALU_BLOCK names, so it also holds a block that replaces one of ours.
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
  // Written without $stable, which would copy the wide result on every clock of a simulation.
  logic stalled_q;
  logic [ResultBits-1:0] stalled_result_q;
  always_ff @(posedge clk_i) begin
    if (rst_ni && stalled_q) StalledResultHolds : assert (out_result_i == stalled_result_q);
    stalled_q <= rst_ni && out_valid_i && !out_ready_i;
    if (!out_ready_i) stalled_result_q <= out_result_i;
  end

  OfferedBeatHolds :
  assert property (@(posedge clk_i) disable iff (!rst_ni)
      in_valid_i && !in_ready_i |=> in_valid_i && $stable(in_tag_i));

  StalledTagHolds :
  assert property (@(posedge clk_i) disable iff (!rst_ni)
      out_valid_i && !out_ready_i |=> out_valid_i && $stable(out_tag_i));

  TakenBeatEndsQuiet :
  assert property (@(posedge clk_i) disable iff (!rst_ni) in_valid_i && in_ready_i |=> !quiet_i);

  QuietBlockHasNoResult :
  assert property (@(posedge clk_i) disable iff (!rst_ni) quiet_i |-> !out_valid_i);

  QuietLastsUntilAnOffer :
  assert property (@(posedge clk_i) disable iff (!rst_ni) quiet_i && !in_valid_i |=> quiet_i);
endmodule

bind `ALU_BLOCK alu_port_checks #(
    .ResultBits($bits(out_result_o))
) port_checks (
    .clk_i       (clk_i),
    .rst_ni      (rst_ni),
    .in_valid_i  (in_valid_i),
    .in_ready_i  (in_ready_o),
    .in_tag_i    (in_tag_i),
    .out_valid_i (out_valid_o),
    .out_ready_i (out_ready_i),
    .out_tag_i   (out_tag_o),
    .out_result_i(out_result_o),
    .quiet_i     (quiet_o)
);
