// Stage 1, fetch. Starts a pass of one warp through the front end, by reading its place and its
// line of code. The decode stage has them in the next clock.
//
// Warps take turns. One may start a pass when it has its line, its queue and scoreboard have room
// for two more instructions, and its last pass has ended; so no stage ever stalls or forwards. A
// warp that the flow unit sends to a new place goes first, and needs neither line nor room.
module fetch_stage
  import isa_pkg::*;
  import scheduler_pkg::*;
(
  input  logic   clk_i,
  input  logic   rst_ni,
  // From the flow unit. It has the stage whenever it steps, as the outcome is known late.
  input  logic   flow_steps_i,
  input  slot_t  flow_slot_i,
  input  logic   redirect_i,
  input  logic   launch_i,
  input  place_t redirect_place_i,
  // From the issue window
  input  slots_t has_room_i,
  // From the instruction cache
  input  logic   line_valid_i,
  input  slot_t  line_slot_i,
  input  word_t  line_i          [LineWords],
  // To the decode stage
  output logic   valid_o,
  output slot_t  slot_o,
  output place_t place_o,
  output logic   has_line_o,
  output logic   has_room_o,
  output word_t  words_o         [2],
  // From the decode stage: where that warp goes on, and whether it asks for a line
  input  pc_t    next_pc_i,
  input  logic   requests_i,
  input  slots_t pass_ends_i,
  output logic   quiet_o
);
  slots_t between_passes_q, awaits_line_q;
  slots_t candidates, turn;
  logic starts;
  slot_t slot;

  assign candidates = between_passes_q & has_room_i & ~awaits_line_q;
  assign starts = flow_steps_i || candidates != '0;
  assign slot = flow_steps_i ? flow_slot_i : number_of(turn);
  assign quiet_o = candidates == '0 && !valid_o;

  round_robin #(.Width(Slots)) u_turns (
    .clk_i,
    .rst_ni,
    .requests_i(flow_steps_i ? '0 : candidates),
    .grant_o   (turn)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      valid_o <= 1'b0;
      between_passes_q <= '0;
      awaits_line_q <= '0;
    end else begin
      valid_o <= redirect_i || turn != '0;
      between_passes_q <= between_passes_q & ~turn | pass_ends_i;
      awaits_line_q <= (awaits_line_q | only(slot_o, requests_i)) &
          ~only(line_slot_i, line_valid_i);
    end
  end

  logic redirected_q, launched_q;
  place_t stored, redirect_place_q;

  always_ff @(posedge clk_i) begin
    if (starts) begin
      slot_o <= slot;
      has_room_o <= !flow_steps_i || has_room_i[flow_slot_i];
      redirected_q <= flow_steps_i;
    end
    if (flow_steps_i) begin
      launched_q <= launch_i;
      redirect_place_q <= redirect_place_i;
    end
  end

  ram #(.Words(Slots), .word_t(place_t)) u_places (
    .clk_i,
    .write_i        (valid_o),
    .write_address_i(slot_o),
    .write_word_i   ('{pc: next_pc_i, join_pc: place_o.join_pc}),
    .read_i         (starts),
    .read_address_i (slot),
    .read_word_o    (stored)
  );

  line_buffer u_lines (
    .clk_i,
    .write_i     (line_valid_i),
    .write_slot_i(line_slot_i),
    .line_i,
    .read_i      (starts),
    .read_slot_i (slot),
    .offset_i    (place_o.pc[LineLsb-1:0]),
    .words_o
  );

  // The stored PC always lies in the buffered line, and so serves as its tag.
  assign place_o = redirected_q ? redirect_place_q : stored;
  assign has_line_o = !redirected_q ||
      !launched_q && redirect_place_q.pc >> LineLsb == stored.pc >> LineLsb;

`ifdef COVERAGE
  // verilator coverage_off
  LineAnswersAtOnce: cover property (@(posedge clk_i)
      requests_i && line_valid_i && line_slot_i == slot_o);
  SeveralWarpsToFetch: cover property (@(posedge clk_i) $countones(candidates) > 1);
  FlowUnitTakesTheTurn: cover property (@(posedge clk_i) flow_steps_i && candidates != '0);
  BranchStaysInItsLine: cover property (@(posedge clk_i) valid_o && redirected_q && has_line_o);
  BranchFindsScoreboardFull: cover property (@(posedge clk_i) valid_o && !has_room_o);
  // verilator coverage_on
`endif
endmodule
