// Sends out the granted warp's instruction, with the following one if the two can pair, and decodes
// the one after in the same clock, so that one warp can issue on every clock. Combinational.
//
// Two instructions pair if they lie on one path, neither is a control or system instruction, the
// second waits for no result (the first's included), and the units had room for both.
module issue_stage
  import isa_pkg::*;
  import scheduler_pkg::*;
(
  input  logic       clk_i,
  input  logic       dual_issue_i,
  input  units_t     units_ready_i,
  input  units_t     units_ready_for_two_i,
  // The granted warp
  input  logic       grant_i,
  input  head_t      head_i,
  input  pc_t        pc_i,
  input  pc_t        join_i,
  input  word_t      words_i              [3],
  input  logic       present_i            [3],
  // To the scoreboard and back
  output tag_t       first_tag_o,
  output operands_t  partner_operands_o,
  input  logic       partner_blocked_i,
  output tag_t       second_tag_o,
  output operands_t  next_operands_o,
  // To the warp table
  output logic [1:0] count_o,
  output logic       advances_o,
  output pc_t        next_pc_o,
  output logic       next_at_join_o,
  output logic       next_valid_o,
  output head_t      next_head_o
);
  // As they stood when the warp was granted.
  units_t ready_q, ready_for_two_q;
  always_ff @(posedge clk_i) begin
    ready_q <= units_ready_i;
    ready_for_two_q <= units_ready_for_two_i;
  end

  function automatic logic may_pair(unit_e unit);
    return unit != UnitControl && unit != UnitSystem;
  endfunction

  logic would_pair, has_partner, has_room, pairs;
  head_t partner;

  assign would_pair = dual_issue_i && grant_i && may_pair(head_i.unit);
  assign has_partner = would_pair && present_i[1] && pc_i + pc_t'(1) != join_i;

  instruction_decoder u_partner_decoder (
    .valid_i   (has_partner),
    .word_i    (words_i[1]),
    .head_o    (partner),
    .operands_o(partner_operands_o)
  );

  assign has_room = ((partner.unit == head_i.unit ? ready_for_two_q : ready_q) &
                     units_t'(1) << partner.unit) != '0;
  assign pairs = partner.effect == Advance && may_pair(partner.unit) && has_room &&
      !partner_blocked_i;

  assign count_o = 2'(grant_i) + 2'(pairs);
  assign first_tag_o = grant_i ? head_i.tag : '0;
  assign second_tag_o = pairs ? partner.tag : '0;

  assign advances_o = grant_i && head_i.effect != Illegal && head_i.effect != Transfer;
  assign next_pc_o = pc_i + pc_t'(count_o);
  assign next_at_join_o = advances_o && next_pc_o == join_i;
  assign next_valid_o = advances_o && !next_at_join_o && present_i[count_o];

  instruction_decoder u_next_decoder (
    .valid_i   (next_valid_o),
    .word_i    (words_i[count_o]),
    .head_o    (next_head_o),
    .operands_o(next_operands_o)
  );

  PairToOneUnit: cover property (@(posedge clk_i) pairs && partner.unit == head_i.unit);
  PairToTwoUnits: cover property (@(posedge clk_i) pairs && partner.unit != head_i.unit);
  PairSpansLines: cover property (@(posedge clk_i) pairs && &pc_i[LineLsb-1:0]);
  PairRefusedForHazard: cover property (@(posedge clk_i) has_room && partner_blocked_i);
  PairRefusedForRoom: cover property (@(posedge clk_i) has_partner && !has_room);
  PairRefusedAtJoin: cover property (@(posedge clk_i) would_pair && next_at_join_o && !pairs);
  PairEndsAtJoin: cover property (@(posedge clk_i) pairs && next_at_join_o);
  BarrierEndsAtJoin: cover property (@(posedge clk_i) head_i.effect == Barrier && next_at_join_o);
  IssueOutrunsFetch: cover property (@(posedge clk_i)
      advances_o && !next_at_join_o && !next_valid_o);
  IllegalIssues: cover property (@(posedge clk_i) grant_i && head_i.effect == Illegal);
endmodule
