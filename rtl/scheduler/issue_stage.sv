// Stage 5, issue. Keeps every warp's queued instructions and lanes in RAM, reads the picked warp's,
// and in the next clock shows its first instruction or pair.
//
// A queue holds consecutive words, so the low bits of an instruction's PC are its position, and
// each position is a RAM of its own.
module issue_stage
  import isa_pkg::*;
  import scheduler_pkg::*;
(
  input  logic         clk_i,
  input  logic         rst_ni,
  // From the flow unit, for a warp whose queue is empty
  input  logic         redirect_i,
  input  slot_t        redirect_slot_i,
  input  pc_t          redirect_pc_i,
  input  lanes_t       active_i,
  input  lanes_t       live_i,
  // From the scoreboard stage
  input  pass_t        pass_i,
  input  word_t        words_i        [2],
  input  instruction_t instructions_i [2],
  input  tag_t         tags_i         [2],
  // From the pick stage, and a clock later from the issue window
  input  logic         pick_valid_i,
  input  slot_t        pick_slot_i,
  input  slots_t       paired_i,
  // To the SM
  output logic [1:0]   count_o,
  output slot_t        slot_o,
  output pc_t          pc_o,
  output lanes_t       active_o,
  output lanes_t       live_o,
  output word_t        words_o        [2],
  output tag_t         tags_o         [2],
  // To the warp table and the flow unit. Without an issue they are Advance and 0.
  output effect_e      effect_o,
  output logic         ends_path_o
);
  typedef logic [$clog2(QueueEntries)-1:0] position_t;

  typedef struct packed {
    tag_t    tag;
    effect_e effect;
    logic    ends_path;
  } note_t;

  typedef struct packed {
    lanes_t active;
    lanes_t live;
  } masks_t;

  word_t words[QueueEntries];
  note_t notes[QueueEntries];
  masks_t masks;

  for (genvar position = 0; position < QueueEntries; position++) begin : g_position
    // Which instruction of the pass belongs here: 0, 1, or more if neither does.
    position_t which;
    logic writes, is_last;

    assign which = position_t'(position) - position_t'(pass_i.pc);
    assign writes = which >> 1 == '0 && pass_i.valid[which[0]];
    assign is_last = which[0] || !pass_i.valid[1];

    ram #(.Words(Slots), .word_t(word_t)) u_words (
      .clk_i,
      .write_i        (writes),
      .write_address_i(pass_i.slot),
      .write_word_i   (words_i[which[0]]),
      .read_i         (pick_valid_i),
      .read_address_i (pick_slot_i),
      .read_word_o    (words[position])
    );

    ram #(.Words(Slots), .word_t(note_t)) u_notes (
      .clk_i,
      .write_i        (writes),
      .write_address_i(pass_i.slot),
      .write_word_i   ('{
        tag: tags_i[which[0]],
        effect: instructions_i[which[0]].effect,
        ends_path: is_last && pass_i.stop == AtJoin
      }),
      .read_i         (pick_valid_i),
      .read_address_i (pick_slot_i),
      .read_word_o    (notes[position])
    );
  end

  ram #(.Words(Slots), .word_t(masks_t)) u_masks (
    .clk_i,
    .write_i        (redirect_i),
    .write_address_i(redirect_slot_i),
    .write_word_i   ('{active: active_i, live: live_i}),
    .read_i         (pick_valid_i),
    .read_address_i (pick_slot_i),
    .read_word_o    (masks)
  );

  logic valid_q, pairs;
  // One edge may move two warps, so these are flip-flops.
  pc_t [Slots-1:0] pcs_q;
  position_t first, second;

  always_ff @(posedge clk_i) begin
    valid_q <= rst_ni && pick_valid_i;
    if (pick_valid_i) slot_o <= pick_slot_i;
    if (valid_q) pcs_q[slot_o] <= pc_o + pc_t'(count_o);
    if (redirect_i) pcs_q[redirect_slot_i] <= redirect_pc_i;
  end

  assign pc_o = pcs_q[slot_o];
  assign first = position_t'(pc_o);
  assign second = first + position_t'(1);
  assign pairs = valid_q && paired_i[slot_o];

  assign count_o = {pairs, valid_q && !pairs};
  assign active_o = masks.active;
  assign live_o = masks.live;
  assign words_o[0] = words[first];
  assign words_o[1] = words[second];
  assign tags_o[0] = valid_q ? notes[first].tag : '0;
  assign tags_o[1] = pairs ? notes[second].tag : '0;
  assign effect_o = valid_q ? notes[first].effect : Advance;
  assign ends_path_o = valid_q && effect_o != Illegal && notes[pairs ? second : first].ends_path;

`ifdef COVERAGE
  // verilator coverage_off
  PairSpansLines: cover property (@(posedge clk_i) pairs && &pc_o[LineLsb-1:0]);
  PairEndsAtJoin: cover property (@(posedge clk_i) pairs && ends_path_o);
  BarrierEndsAtJoin: cover property (@(posedge clk_i) effect_o == Barrier && ends_path_o);
  OneWarpIssuesTwiceRunning: cover property (@(posedge clk_i)
      valid_q && pick_valid_i && pick_slot_i == slot_o);
  IllegalIssues: cover property (@(posedge clk_i) effect_o == Illegal);
  for (genvar slot = 0; slot < Slots; slot++) begin : g_slot
    SlotIssues: cover property (@(posedge clk_i) valid_q && slot_o == slot_t'(slot));
  end
  // verilator coverage_on
`endif
endmodule
