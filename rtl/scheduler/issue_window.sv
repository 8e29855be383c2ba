// For each warp, what its queued instructions still wait for, and which scoreboard entries are
// busy. This is in flip-flops, because one edge may bring a warp a pass, a pick and three
// write-backs. The words of the instructions lie in the issue stage's RAM.
//
// Every output is a register. So a warp whose write-back is taken at one edge can be picked at the
// next, and one warp can be picked at every edge.
module issue_window
  import isa_pkg::*;
  import scheduler_pkg::*;
(
  input  logic       clk_i,
  input  logic       rst_ni,
  // From the scoreboard stage and back
  input  logic [1:0] push_i,
  input  slot_t      push_slot_i,
  input  waiter_t    waiters_i         [2],
  input  tag_t       tags_i            [2],
  output tag_t       busy_o,
  // From the units
  input  logic       write_back_valid_i[WriteBackPorts],
  input  slot_t      write_back_slot_i [WriteBackPorts],
  input  tag_t       write_back_tag_i  [WriteBackPorts],
  // To the pick stage: the warps' first instructions
  output slots_t     unblocked_o,
  output unit_bits_t unit_bits_o,
  // From the pick stage, and what decides whether the second instruction goes along
  input  slots_t     pick_i,
  input  logic       dual_issue_i,
  input  units_t     units_ready_i,
  input  units_t     units_ready_for_two_i,
  // To the issue stage: of a warp that was just picked, whether two instructions left
  output slots_t     paired_o,
  // Warps that could take another pass, have a first instruction, and are owed a result
  output slots_t     has_room_o,
  output slots_t     has_first_o,
  output slots_t     owed_o
);
  // Position 0 issues next, and the valid positions are the lowest.
  typedef waiter_t [QueueEntries-1:0] queue_t;
  typedef logic [QueueEntries-1:0] positions_t;

  // If the second instruction needed the first one's result, it would wait for that entry.
  function automatic logic may_pair(unit_e first, waiter_t second);
    units_t room;
    room = first == second.unit ? units_ready_for_two_i : units_ready_i;
    return dual_issue_i && second.waits_for == '0 && (room & units_t'(1) << second.unit) != '0 &&
        !issues_alone(first) && !issues_alone(second.unit);
  endfunction

  function automatic logic has_two(tag_t some);
    return (some & (some - tag_t'(1))) != '0;
  endfunction

  tag_t [Slots-1:0] busy_q;
  slots_t pushed, written[WriteBackPorts], touched;

  assign busy_o = busy_q[push_slot_i];
  assign pushed = only(push_slot_i, push_i[0]);

  always_comb begin
    touched = rst_ni ? pushed | pick_i : '1;
    for (int port = 0; port < WriteBackPorts; port++) begin
      written[port] = only(write_back_slot_i[port], write_back_valid_i[port]);
      touched |= written[port];
    end
  end

  for (genvar slot = 0; slot < Slots; slot++) begin : g_slot
    queue_t queue_q;
    positions_t valid_q;

    always_ff @(posedge clk_i) begin
      if (touched[slot]) begin : update
        queue_t queue;
        positions_t valid, tail;
        tag_t busy;
        logic pairs;

        queue = queue_q;
        valid = valid_q;
        busy = busy_q[slot];
        pairs = 1'b0;

        tail = pushed[slot] ? ~valid & (valid << 1 | positions_t'(1)) : '0;
        for (int i = 0; i < QueueEntries - 1; i++) begin
          if (tail[i]) queue[i+:2] = {waiters_i[1], waiters_i[0]};
        end
        valid |= tail | (push_i[1] ? tail << 1 : '0);
        busy |= pushed[slot] ? tags_i[0] | tags_i[1] : '0;

        if (pick_i[slot]) begin
          pairs = valid_q[1] && may_pair(queue_q[0].unit, queue_q[1]);
          queue = pairs ? queue >> 2 * $bits(waiter_t) : queue >> $bits(waiter_t);
          valid = pairs ? valid >> 2 : valid >> 1;
        end

        for (int port = 0; port < WriteBackPorts; port++) begin
          busy &= ~(written[port][slot] ? write_back_tag_i[port] : '0);
        end
        for (int i = 0; i < QueueEntries; i++) queue[i].waits_for &= busy;

        if (!rst_ni) {valid, busy} = '0;

        queue_q <= queue;
        valid_q <= valid;
        busy_q[slot] <= busy;
        paired_o[slot] <= pairs;
        has_first_o[slot] <= valid[0];
        unblocked_o[slot] <= valid[0] && queue[0].waits_for == '0;
        for (int i = 0; i < $bits(unit_e); i++) unit_bits_o[i][slot] <= queue[0].unit[i];
        has_room_o[slot] <= !valid[QueueEntries-2] && has_two(~busy);
        owed_o[slot] <= busy != '0;
      end
    end
  end

  // verilator coverage_off
  // As a property, this would have a simulator copy the busy bits on every clock.
  for (genvar port = 0; port < WriteBackPorts; port++) begin : g_port
    always_ff @(posedge clk_i) begin
      if (rst_ni && write_back_valid_i[port]) begin
        OnlyOwedResultsComeBack:
        assert ((write_back_tag_i[port] & ~busy_q[write_back_slot_i[port]]) == '0);
      end
    end
  end
  // verilator coverage_on

`ifdef COVERAGE
  // verilator coverage_off
  AllWriteBackPortsBusy: cover property (@(posedge clk_i) write_back_valid_i[WriteBackPorts-1]);
  TwoWriteBacksToOneWarp: cover property (@(posedge clk_i) (written[0] & written[1]) != '0);
  PassPickAndWriteBackMeet: cover property (@(posedge clk_i)
      (pushed & pick_i & written[0]) != '0);
  for (genvar slot = 0; slot < Slots; slot++) begin : g_covered_slot
    SlotPairs: cover property (@(posedge clk_i) paired_o[slot]);
    SlotWaits: cover property (@(posedge clk_i) has_first_o[slot] && !unblocked_o[slot]);
    SlotFillsScoreboard: cover property (@(posedge clk_i) &busy_q[slot]);
  end
  // verilator coverage_on
`endif
endmodule
