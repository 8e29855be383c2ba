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
  always_ff @(posedge clk_i) {rst_n, block, number} <= {1'b1, block, number};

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

  // The rule is applied as the event is in the find stage, and its result is due a clock later.
  logic ours, launches, exits, arrives, syncs, running, complete, opens, opened_q;
  warps_t warp, live_q, live, waiting_q, waiting, released_q;
  count_t exited_q, exited, arrivals_q, arrivals, expected_q, expected;
  votes_t votes_q, votes, released_votes_q;

  assign ours = dut.find_q.block == block;
  assign warp = warps_t'(1) << dut.find_q.warp;
  assign launches = ours && dut.find_event_q == BlockLaunches;
  assign exits = ours && dut.find_event_q == WarpExits;
  assign arrives = ours && dut.find_q.barrier == number &&
      dut.find_event_q inside {WarpSyncs, WarpArrives};
  assign syncs = arrives && dut.find_event_q == WarpSyncs;

  assign live = exits ? live_q & ~warp : live_q;
  assign exited = exited_q + count_t'(exits);
  assign waiting = syncs ? waiting_q | warp : waiting_q;
  assign arrivals = arrivals_q + count_t'(arrives);
  assign expected = arrives ? dut.find_q.expected : expected_q;
  assign votes = arrives ? votes_q + votes_t'(dut.find_q.votes) : votes_q;
  assign complete = expected != '0 && arrivals >= expected ||
      live != '0 && waiting == live && 7'(arrivals) + 7'(exited) >= 7'(expected);
  assign opens = (arrives || exits) && complete;

  always_ff @(posedge clk_i) begin
    running <= rst_n && (running || launches);
    live_q <= launches ? dut.launched_q : live;
    exited_q <= launches ? '0 : exited;
    {waiting_q, arrivals_q, expected_q, votes_q} <=
        launches || opens ? '0 : {waiting, arrivals, expected, votes};
    opened_q <= running && opens;
    released_q <= dut.find_event_q == WarpArrives ? waiting | warp : waiting;
    released_votes_q <= votes;
  end

  // What the unit holds of this barrier, once the count stage has had its turn.
  warps_t stored_live, stored_waiting;
  count_t stored_exited;
  logic [Barriers-1:0] stored_used;
  logic [2*$bits(count_t)+$bits(votes_t)-1:0] stored_tally;

  assign {stored_live, stored_exited, stored_used} = dut.u_records.u_ram.words_q[block];

  always_comb begin
    stored_tally = stored_used[number] ? dut.u_tallies.u_ram.words_q[{block, number}] : '0;
    if (dut.u_tallies.write_i && dut.u_tallies.write_address_i == {block, number}) begin
      stored_tally = dut.u_tallies.write_word_i;
    end
    stored_waiting = dut.u_waiters.waiting_q & ~released & live_q;
    for (int i = 0; i < $bits(barrier_t); i++) begin
      stored_waiting &= dut.u_waiters.numbers_q[i] ^ {Warps{!number[i]}};
    end
  end

  always_comb begin
    assume (event_i <= WarpExits && dut.find_event_q <= WarpExits);
    if (rst_n && running) begin
      // A warp belongs to one block, and does nothing while it waits.
      if (dut.finds) begin
        assume ((live_q & warp) != '0 == ours && (dut.u_waiters.waiting_q & warp) == '0);
      end
      if (dut.find_event_q != NoEvent && !ours) assume ((dut.record.live & live_q) == '0);

      OpensWhenComplete :
      assert (!opened_q || released == released_q && released_votes == released_votes_q);
      HoldsUntilComplete : assert ((released & waiting_q) == '0);
      InvariantBlock : assert (stored_live == live_q && stored_exited == exited_q);
      InvariantTally : assert (stored_tally == {arrivals_q, expected_q, votes_q});
      InvariantWaiters : assert (stored_waiting == waiting_q);
      InvariantCountIsShort : assert (expected_q == '0 || arrivals_q < expected_q);

      ExitOpensIt : cover (opens && exits);
      CountOpensIt : cover (opens && expected == 2 && waiting != live);
    end
  end
endmodule
