// The barriers of each of an SM's blocks. It takes one event a clock and never refuses one; the
// warps that an event releases show two edges later. An event goes through two stages:
//
//   find    updates the block's record, and finds the barrier concerned
//   count   updates that barrier's tally, and opens it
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
    warps_t              live;
    count_t              exited;
    // Any other barrier counts as empty, so that a launch need not write all their tallies.
    logic [Barriers-1:0] used;
  } record_t;

  typedef struct packed {
    count_t arrivals;
    count_t expected;
    votes_t votes;
  } tally_t;

  typedef struct packed {
    block_t   block;
    warp_t    warp;
    barrier_t barrier;
    count_t   expected;
    count_t   votes;
  } details_t;

  function automatic logic is_arrival(event_e kind);
    return kind == WarpSyncs || kind == WarpArrives;
  endfunction

  // ---- Find

  event_e find_event_q;
  details_t find_q;
  warps_t launched_q, find_warp;
  record_t stored_record, record;
  barrier_t barrier, barrier_of_live;
  logic finds;

  always_ff @(posedge clk_i) begin
    find_event_q <= rst_ni ? event_i : NoEvent;
    if (event_i != NoEvent) find_q <= '{block_i, warp_i, barrier_i, expected_i, votes_i};
    if (event_i == BlockLaunches) launched_q <= block_warps_i;
  end

  write_through_ram #(.Words(Blocks), .word_t(record_t)) u_records (
    .clk_i,
    .write_i        (find_event_q != NoEvent),
    .write_address_i(find_q.block),
    .write_word_i   (record),
    .read_i         (event_i != NoEvent),
    .read_address_i (block_i),
    .read_word_o    (stored_record)
  );

  assign find_warp = warps_t'(1) << find_q.warp;
  assign finds = is_arrival(find_event_q) || find_event_q == WarpExits;
  // An exit opens a barrier only if all who remain wait there.
  assign barrier = find_event_q == WarpExits ? barrier_of_live : find_q.barrier;

  always_comb begin
    record = stored_record;
    if (find_event_q == BlockLaunches) record = '{live: launched_q, exited: '0, used: '0};
    if (is_arrival(find_event_q)) record.used[find_q.barrier] = 1'b1;
    if (find_event_q == WarpExits) begin
      record.live &= ~find_warp;
      record.exited += count_t'(1);
    end
  end

  // ---- Count

  event_e count_event_q;
  details_t count_q;
  warps_t live_q, at_barrier, waiting;
  count_t exited_q;
  tally_t stored_tally, tally;
  logic used_q, arrives, counted_in, nobody_left, opens;

  always_ff @(posedge clk_i) begin
    count_event_q <= rst_ni && finds ? find_event_q : NoEvent;
    if (finds) begin
      count_q <= '{find_q.block, find_q.warp, barrier, find_q.expected, find_q.votes};
      live_q <= record.live;
      exited_q <= record.exited;
      used_q <= stored_record.used[barrier];
    end
  end

  write_through_ram #(.Words(Blocks * Barriers), .word_t(tally_t)) u_tallies (
    .clk_i,
    .write_i        (arrives || opens),
    .write_address_i({count_q.block, count_q.barrier}),
    .write_word_i   (opens ? '0 : tally),
    .read_i         (finds),
    .read_address_i ({find_q.block, barrier}),
    .read_word_o    (stored_tally)
  );

  barrier_waiters u_waiters (
    .clk_i,
    .start_i        (find_event_q == WarpSyncs ? find_warp : '0),
    .start_barrier_i(find_q.barrier),
    .stop_i         (released_o | (find_event_q == BlockLaunches ? launched_q : '0)),
    .warps_i        (record.live),
    .their_barrier_o(barrier_of_live),
    .barrier_i      (count_q.barrier),
    .its_warps_o    (at_barrier)
  );

  assign arrives = is_arrival(count_event_q);
  assign waiting = at_barrier & live_q;

  always_comb begin
    tally = used_q ? stored_tally : '0;
    if (arrives) begin
      tally.arrivals += count_t'(1);
      tally.votes += votes_t'(count_q.votes);
      tally.expected = count_q.expected;
    end
  end

  assign counted_in = tally.expected != '0 && tally.arrivals >= tally.expected;
  assign nobody_left = live_q != '0 && waiting == live_q &&
      7'(tally.arrivals) + 7'(exited_q) >= 7'(tally.expected);
  assign opens = count_event_q != NoEvent && (counted_in || nobody_left);

  assign released_o = (opens ? waiting : '0) |
      (count_event_q == WarpArrives ? warps_t'(1) << count_q.warp : '0);
  assign votes_o = opens ? tally.votes : '0;
  assign quiet_o = find_event_q == NoEvent && count_event_q == NoEvent;

`ifdef COVERAGE
  // verilator coverage_off
  logic [Blocks-1:0] occupied_q;
  always_ff @(posedge clk_i) begin
    if (!rst_ni) occupied_q <= '0;
    else if (find_event_q != NoEvent) occupied_q[find_q.block] <= record.live != '0;
  end

  AllWarpsMeet: cover property (@(posedge clk_i)
      opens && tally.expected == '0 && $countones(live_q) > 1);
  CountedWarpsMeet: cover property (@(posedge clk_i) opens && counted_in && waiting != live_q);
  ArrivalOpensWithoutWaiting: cover property (@(posedge clk_i)
      opens && count_event_q == WarpArrives && waiting != '0);
  ExitOpensBarrier: cover property (@(posedge clk_i) opens && count_event_q == WarpExits);
  VotesOfSeveralWarps: cover property (@(posedge clk_i) votes_o > votes_t'(32));
  TwoBarriersInUse: cover property (@(posedge clk_i) finds && $countones(record.used) > 1);
  ArrivalFollowsOpening: cover property (@(posedge clk_i) opens && is_arrival(find_event_q) &&
      find_q.block == count_q.block && barrier == count_q.barrier);
  AllBlockSlotsFull: cover property (@(posedge clk_i) &occupied_q);
  for (genvar block = 0; block < Blocks; block++) begin : g_block
    BlockSlotOpens: cover property (@(posedge clk_i) opens && count_q.block == block_t'(block));
  end
  for (genvar number = 0; number < Barriers; number++) begin : g_barrier
    BarrierOpens: cover property (@(posedge clk_i) opens && count_q.barrier == barrier_t'(number));
  end
  // verilator coverage_on
`endif
endmodule
