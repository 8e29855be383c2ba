// The 16 barriers of each of an SM's 16 blocks. It takes one event a clock and never refuses one;
// the warps that an event releases show in the next clock.
//
// Barriers count warps. One opens when the expected number have arrived, or when all live warps of
// the block wait at it and the exited ones make up the number; with none expected, that is just
// when all wait. A warp that arrives without waiting is released at once. Opening empties it.
module barrier_unit
  import barrier_pkg::*;
(
  input  logic     clk_i,
  input  logic     rst_ni,
  // From the SM
  input  event_e   event_i,
  input  block_t   block_i,
  input  warps_t   block_warps_i,
  input  warp_t    warp_i,
  input  barrier_t barrier_i,
  input  count_t   expected_i,
  input  count_t   votes_i,
  // To the schedulers
  output warps_t   released_o,
  output votes_t   votes_o,
  output logic     quiet_o
);
  typedef struct packed {
    count_t arrivals;
    count_t expected;
    votes_t votes;
  } tally_t;

  event_e event_q;
  block_t block_q;
  warps_t block_warps_q;
  warp_t warp_q;
  barrier_t barrier_q;
  count_t expected_q, votes_q;

  always_ff @(posedge clk_i) begin
    event_q <= rst_ni ? event_i : NoEvent;
    if (event_i != NoEvent) begin
      block_q <= block_i;
      block_warps_q <= block_warps_i;
      warp_q <= warp_i;
      barrier_q <= barrier_i;
      expected_q <= expected_i;
      votes_q <= votes_i;
    end
  end

  warps_t live_q[Blocks];
  count_t exited_q[Blocks];
  // A barrier that is not in use counts as empty, so that a launch need not write all 16.
  logic [Barriers-1:0] in_use_q[Blocks];
  warps_t waiting_q[Blocks*Barriers];
  tally_t tallies_q[Blocks*Barriers];
  barrier_t last_barrier_q[Warps];

  function automatic warp_t lowest_warp(warps_t warps);
    for (int i = $bits(warp_t) - 1; i >= 0; i--) begin
      lowest_warp[i] = warps << (Warps - (1 << i)) == '0;
      if (lowest_warp[i]) warps >>= 1 << i;
    end
  endfunction

  logic arrives, exits, counted_in, nobody_left, opens;
  warps_t warp, live, waiting;
  count_t exited;
  barrier_t barrier;
  tally_t tally;
  logic [Barriers-1:0] in_use;

  assign arrives = event_q == WarpSyncs || event_q == WarpArrives;
  assign exits = event_q == WarpExits;
  assign warp = warps_t'(1) << warp_q;
  assign live = live_q[block_q] & ~(exits ? warp : '0);
  assign in_use = in_use_q[block_q];
  assign exited = exited_q[block_q] + count_t'(exits);
  // An exit opens a barrier only if all who remain wait there, so any of them names it.
  assign barrier = exits ? last_barrier_q[lowest_warp(live)] : barrier_q;

  always_comb begin
    waiting = '0;
    tally   = '0;
    if (in_use[barrier]) begin
      waiting = waiting_q[{block_q, barrier}];
      tally   = tallies_q[{block_q, barrier}];
    end
    if (event_q == WarpSyncs) waiting |= warp;
    if (arrives) begin
      tally.arrivals += count_t'(1);
      tally.votes += votes_t'(votes_q);
      tally.expected = expected_q;
    end
  end

  assign counted_in = tally.expected != '0 && tally.arrivals >= tally.expected;
  assign nobody_left = waiting == live && 7'(tally.arrivals) + 7'(exited) >= 7'(tally.expected);
  assign opens = (arrives || exits && live != '0) && (counted_in || nobody_left);

  assign released_o = (opens ? waiting : '0) | (event_q == WarpArrives ? warp : '0);
  assign votes_o = opens ? tally.votes : '0;
  assign quiet_o = event_q == NoEvent;

  always_ff @(posedge clk_i) begin
    if (event_q == BlockLaunches) begin
      live_q[block_q] <= block_warps_q;
      exited_q[block_q] <= '0;
      in_use_q[block_q] <= '0;
    end
    if (exits) begin
      live_q[block_q]   <= live;
      exited_q[block_q] <= exited;
    end
    if (arrives) begin
      waiting_q[{block_q, barrier}] <= waiting;
      tallies_q[{block_q, barrier}] <= tally;
      last_barrier_q[warp_q] <= barrier;
    end
    if (arrives || opens) in_use_q[block_q][barrier] <= !opens;
  end

`ifdef COVERAGE
  // verilator coverage_off
  logic [Blocks-1:0] occupied_q;
  always_ff @(posedge clk_i) begin
    if (!rst_ni) occupied_q <= '0;
    else if (event_q == BlockLaunches || exits) occupied_q[block_q] <= !exits || live != '0;
  end

  AllWarpsMeet: cover property (@(posedge clk_i)
      opens && tally.expected == '0 && $countones(live) > 1);
  CountedWarpsMeet: cover property (@(posedge clk_i) opens && counted_in && waiting != live);
  ArrivalOpensWithoutWaiting: cover property (@(posedge clk_i)
      opens && event_q == WarpArrives && waiting != '0);
  ExitOpensBarrier: cover property (@(posedge clk_i) opens && exits);
  VotesOfSeveralWarps: cover property (@(posedge clk_i) votes_o > votes_t'(32));
  TwoBarriersInUse: cover property (@(posedge clk_i) arrives && in_use != '0 && !in_use[barrier]);
  AllBlockSlotsFull: cover property (@(posedge clk_i) &occupied_q);
  for (genvar block = 0; block < Blocks; block++) begin : g_block
    BlockSlotOpens: cover property (@(posedge clk_i) opens && block_q == block_t'(block));
  end
  for (genvar number = 0; number < Barriers; number++) begin : g_barrier
    BarrierOpens: cover property (@(posedge clk_i) opens && barrier == barrier_t'(number));
  end
  // verilator coverage_on
`endif
endmodule
