// What any barrier unit promises at its pins, and what the SM promises in return. It is bound to
// the module named barrier_unit, and so to a user's own as well.
// verilator coverage_off
module barrier_contract
  import barrier_pkg::*;
(
  input logic   clk_i,
  input logic   rst_ni,
  input event_e event_i,
  input block_t block_i,
  input warps_t block_warps_i,
  input warp_t  warp_i,
  input warps_t released_i,
  input logic   quiet_i
);
  warps_t live_q[Blocks];
  warps_t arrived_q;
  logic arrives, warp_is_live;

  assign arrives = event_i == WarpSyncs || event_i == WarpArrives;
  assign warp_is_live = live_q[block_i][warp_i];

  always_ff @(posedge clk_i) begin
    arrived_q <= rst_ni ? arrived_q & ~released_i | warps_t'(arrives) << warp_i : '0;
    if (event_i == BlockLaunches) live_q[block_i] <= block_warps_i;
    if (event_i == WarpExits) live_q[block_i][warp_i] <= 1'b0;
  end

  EventsComeFromLiveWarps: assert property (@(posedge clk_i) disable iff (!rst_ni)
      !(arrives || event_i == WarpExits) || warp_is_live);
  OnlyArrivedWarpsAreReleased: assert property (@(posedge clk_i) disable iff (!rst_ni)
      (released_i & ~arrived_q) == '0);
  QuietReleasesNobody: assert property (@(posedge clk_i) disable iff (!rst_ni)
      !quiet_i || released_i == '0);
endmodule
// verilator coverage_on

bind barrier_unit barrier_contract u_contract (
  .clk_i,
  .rst_ni,
  .event_i,
  .block_i,
  .block_warps_i,
  .warp_i,
  .released_i(released_o),
  .quiet_i   (quiet_o)
);
