// The scoreboard stage and the issue window hold back every instruction that names a register or
// predicate whose result is still owed, as a warp's first instruction and as the second of a pair,
// whatever the other warps do. The proof follows one entry of one warp, and one name.
module scoreboard_proof
  import isa_pkg::*;
  import scheduler_pkg::*;
(
  input logic                              clk_i,
  input logic                              fetched_i,
  input slot_t                             fetched_slot_i,
  input logic                              takes_two_i,
  input instruction_t [1:0]                instructions_i,
  input slots_t                            pick_i,
  input units_t                            units_i,
  input logic         [WriteBackPorts-1:0] valids_i,
  input slot_t        [WriteBackPorts-1:0] slots_i,
  input tag_t         [WriteBackPorts-1:0] tags_i
);
  logic rst_n = 1'b0;
  // These hold whatever they power up with, so the proof is of every value.
  slot_t slot;
  logic [3:0] entry;
  logic [7:0] name;  // 128 and up are predicates
  always_ff @(posedge clk_i) {rst_n, slot, entry, name} <= {1'b1, slot, entry, name};

  logic [1:0] pass;
  slot_t pass_slot;
  always_ff @(posedge clk_i) begin
    pass <= rst_n && fetched_i ? {takes_two_i, 1'b1} : '0;
    pass_slot <= fetched_slot_i;
  end

  tag_t busy, tags[2];
  waiter_t waiters[2];
  slots_t unblocked, paired, has_room, owed;

  scoreboard dut (
    .clk_i,
    .next_valid_i  (fetched_i),
    .next_slot_i   (fetched_slot_i),
    .valid_i       (pass),
    .slot_i        (pass_slot),
    .instructions_i('{instructions_i[0], instructions_i[1]}),
    .busy_i        (busy),
    .tags_o        (tags),
    .waiters_o     (waiters)
  );

  issue_window dut_window (
    .clk_i,
    .rst_ni               (rst_n),
    .push_i               (pass),
    .push_slot_i          (pass_slot),
    .waiters_i            (waiters),
    .tags_i               (tags),
    .busy_o               (busy),
    .write_back_valid_i   ('{valids_i[0], valids_i[1], valids_i[2]}),
    .write_back_slot_i    ('{slots_i[0], slots_i[1], slots_i[2]}),
    .write_back_tag_i     ('{tags_i[0], tags_i[1], tags_i[2]}),
    .unblocked_o          (unblocked),
    .unit_bits_o          (),
    .pick_i,
    .dual_issue_i         (1'b1),
    .units_ready_i        (units_i),
    .units_ready_for_two_i(units_i),
    .paired_o             (paired),
    .has_room_o           (has_room),
    .has_first_o          (),
    .owed_o               (owed)
  );

  function automatic logic in_quad(quad_t quad);
    return !name[7] && quad.index == name[6:2] && quad.mask[name[1:0]];
  endfunction

  function automatic logic writes(result_t result);
    return in_quad(result.registers) || name[7] && 3'(~result.predicate_n) == name[2:0];
  endfunction

  function automatic logic names(operands_t operands);
    return in_quad(operands.quads[0]) || in_quad(operands.quads[1]) ||
        in_quad(operands.quads[2]) || in_quad(operands.quads[3]) ||
        name[7] && operands.predicates[name[2:0]];
  endfunction

  // The entry is owed a result for the name, and these of the queued instructions must wait for it.
  logic [1:0] ours, takes, must_wait;
  logic pending_q, returns, picked_q, second_waited_q;
  logic [QueueEntries-1:0] hazards_q, hazards, seen_waiting[Slots], seen_valid[Slots];
  logic [3:0] queued_q, queued, popped;

  for (genvar each = 0; each < Slots; each++) begin : g_slot
    assign seen_valid[each] = dut_window.g_slot[each].valid_q;
    for (genvar i = 0; i < QueueEntries; i++) begin : g_position
      assign seen_waiting[each][i] = dut_window.g_slot[each].queue_q[i].waits_for[entry];
    end
  end

  assign ours = pass_slot == slot ? pass : '0;
  assign takes[0] = ours[0] && tags[0][entry] && writes(instructions_i[0].result);
  assign takes[1] = ours[1] && tags[1][entry] && writes(instructions_i[1].result);
  assign must_wait[0] = ours[0] && pending_q && names(instructions_i[0].operands);
  assign must_wait[1] = ours[1] && (pending_q || takes[0]) && names(instructions_i[1].operands);

  // How many left at the last edge shows only now.
  assign popped = picked_q ? (paired[slot] ? 2 : 1) : 0;
  assign queued = queued_q - popped;
  assign hazards = hazards_q >> popped;

  always_comb begin
    returns = 1'b0;
    for (int port = 0; port < WriteBackPorts; port++) begin
      returns |= valids_i[port] && slots_i[port] == slot && tags_i[port][entry];
    end
  end

  always_ff @(posedge clk_i) begin
    pending_q <= rst_n && (pending_q || takes != '0) && !returns;
    picked_q <= rst_n && pick_i[slot];
    second_waited_q <= hazards[1];
    queued_q <= rst_n ? queued + 4'(ours[0]) + 4'(ours[1]) : '0;
    hazards_q <= rst_n && !returns ? hazards | QueueEntries'(must_wait) << queued : '0;
  end

  function automatic logic is_tagged_rightly(logic i);
    return !ours[i] || (tags[i] & (busy | tags[!i])) == '0 &&
        $countones(tags[i]) == int'(instructions_i[i].result != '0);
  endfunction

  result_t [ScoreboardEntries-1:0] stored;
  assign stored = dut.u_entries.words_q[slot];

  always_comb begin
    assume (name < 8'd135 && entry < ScoreboardEntries);
    // The fetch stage starts one pass of a warp at a time, and only if there is room.
    assume (!(fetched_i && pass[0] && fetched_slot_i == pass_slot));
    assume (!ours[0] || has_room[slot]);
    assume (!pick_i[slot] || unblocked[slot]);
    if (rst_n) begin
      HazardBlocks : assert (!(hazards[0] && unblocked[slot]));
      HazardBlocksPartner : assert (!(picked_q && paired[slot] && second_waited_q));
      ResultHoldsBackExit : assert (!pending_q || owed[slot]);
      EachResultGetsAFreeEntry : assert (is_tagged_rightly(0) && is_tagged_rightly(1));
      InvariantEntry :
      assert (!pending_q || dut_window.busy_q[slot][entry] && writes(stored[entry]));
      InvariantQueue :
      assert (queued <= QueueEntries && seen_valid[slot] == ~('1 << queued) &&
              (hazards & ~(seen_waiting[slot] & seen_valid[slot])) == '0 &&
              (hazards == '0 || pending_q));
      InvariantFlags :
      assert ((!unblocked[slot] || seen_valid[slot][0] && !seen_waiting[slot][0]) &&
              (!has_room[slot] || queued + 2 <= QueueEntries &&
               $countones(~dut_window.busy_q[slot]) >= 2));

      SecondIsHeldBack : cover (picked_q && second_waited_q);
      PairLeaves : cover (picked_q && paired[slot]);
    end
  end
endmodule
