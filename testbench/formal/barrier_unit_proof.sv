// Any barrier of any block slot opens exactly when its rule is met, and then releases exactly
// the warps that wait at it, with the sum of their votes, whatever happens at the others.
module barrier_unit_proof
  import barrier_pkg::*;
(
  input logic     clk_i,
  input event_e   event_i,
  input block_t   block_i,
  input warps_t   block_warps_i,
  input warp_t    warp_i,
  input barrier_t barrier_i,
  input count_t   expected_i,
  input count_t   votes_i
);
  logic rst_n = 1'b0;
  // These hold whatever they power up with, so the proof is of every value.
  block_t block;
  barrier_t number;
  warp_t waiter;
  always_ff @(posedge clk_i) {rst_n, block, number, waiter} <= {1'b1, block, number, waiter};

  warps_t released;
  votes_t released_votes;

  barrier_unit dut (
    .clk_i,
    .rst_ni    (rst_n),
    .event_i,
    .block_i,
    .block_warps_i,
    .warp_i,
    .barrier_i,
    .expected_i,
    .votes_i,
    .released_o(released),
    .votes_o   (released_votes),
    .quiet_o   ()
  );

  logic ours, launches, exits, arrives, syncs, running, complete, opens;
  warps_t warp, live_q, live, waiting_q, waiting;
  count_t exited_q, exited, arrivals_q, arrivals, expected_q, expected;
  votes_t votes_q, votes;

  assign ours = dut.block_q == block;
  assign warp = warps_t'(1) << dut.warp_q;
  assign launches = ours && dut.event_q == BlockLaunches;
  assign exits = ours && dut.event_q == WarpExits;
  assign arrives = ours && dut.barrier_q == number && dut.event_q inside {WarpSyncs, WarpArrives};
  assign syncs = arrives && dut.event_q == WarpSyncs;

  assign live = exits ? live_q & ~warp : live_q;
  assign exited = exited_q + count_t'(exits);
  assign waiting = syncs ? waiting_q | warp : waiting_q;
  assign arrivals = arrivals_q + count_t'(arrives);
  assign expected = arrives ? dut.expected_q : expected_q;
  assign votes = arrives ? votes_q + votes_t'(dut.votes_q) : votes_q;
  assign complete = expected != '0 && arrivals >= expected ||
      live != '0 && waiting == live && 7'(arrivals) + 7'(exited) >= 7'(expected);
  assign opens = (arrives || exits) && complete;

  always_ff @(posedge clk_i) begin
    running <= rst_n && (running || launches);
    live_q <= launches ? dut.block_warps_q : live;
    exited_q <= launches ? '0 : exited;
    {waiting_q, arrivals_q, expected_q, votes_q} <=
        launches || opens ? '0 : {waiting, arrivals, expected, votes};
  end

  logic in_use;
  assign in_use = dut.in_use_q[block][number];

  function automatic logic names_it(warp_t which);
    return !waiting_q[which] || dut.last_barrier_q[which] == number;
  endfunction

  always_comb begin
    assume (dut.event_q <= WarpExits);
    if (rst_n && running) begin
      // A warp belongs to one block, and does nothing while it waits.
      if (dut.event_q inside {WarpSyncs, WarpArrives, WarpExits}) begin
        assume ((live_q & warp) != '0 == ours && (waiting_q & warp) == '0);
      end

      OpensWhenComplete :
      assert (!opens || released_votes == votes &&
              released == (dut.event_q == WarpArrives ? waiting | warp : waiting));
      HoldsUntilComplete :
      assert (opens || !(ours && dut.barrier == number) || (released & waiting) == '0);
      InvariantBlock : assert (dut.live_q[block] == live_q && dut.exited_q[block] == exited_q);
      InvariantBarrier :
      assert ({waiting_q, arrivals_q, expected_q, votes_q} ==
              (in_use ? {dut.waiting_q[{block, number}], dut.tallies_q[{block, number}]} : '0));
      InvariantWaiters : assert (names_it(waiter) && (waiting_q & ~live_q) == '0);
      // That is shown of any warp, so an exit may use it of the one that it looks up.
      if (exits) assume (names_it(dut.lowest_warp(live)));
      InvariantCountIsShort : assert (expected_q == '0 || arrivals_q < expected_q);

      ExitOpensIt : cover (opens && exits);
      CountOpensIt : cover (opens && expected == 2 && waiting != live);
    end
  end
endmodule
