// One warp scheduler: 32 warps, one instruction or one pair a clock. docs/rtl.md gives each port.
//
// Every output comes from state alone, and is valid for one clock: the SM cannot refuse an issue, a
// request or an exit. It holds issue back with units_ready_i instead, which is sampled on the edge
// before the issue shows. Only commands wait for a ready signal.
module scheduler
  import isa_pkg::*;
  import scheduler_pkg::*;
(
  input  logic           clk_i,
  input  logic           rst_ni,
  // Straps
  input  logic           dual_issue_i,
  input  policy_e        policy_i,
  // Launches, resolved transfers and filled stack entries
  input  command_e       command_i,
  output logic           command_ready_o,
  input  slot_t          command_slot_i,
  input  lanes_t         command_lanes_i,
  input  pc_t            command_target_i,
  input  entry_t         command_entry_i,
  // Instruction fetch
  output logic           fetch_valid_o,
  output slot_t          fetch_slot_o,
  output pc_t            fetch_pc_o,
  input  logic           line_valid_i,
  input  slot_t          line_slot_i,
  input  word_t          line_i               [LineWords],
  // Issue
  output units_t         units_wanted_o,
  input  units_t         units_ready_i,
  input  units_t         units_ready_for_two_i,
  output logic [1:0]     issue_count_o,
  output slot_t          issue_slot_o,
  output logic           issue_illegal_o,
  output pc_t            issue_pc_o,
  output lanes_t         issue_active_o,
  output lanes_t         issue_live_o,
  output word_t          issue_word_o         [2],
  output tag_t           issue_tag_o          [2],
  // Write-back, and the end of barriers
  input  logic           write_back_valid_i   [WriteBackPorts],
  input  slot_t          write_back_slot_i    [WriteBackPorts],
  input  tag_t           write_back_tag_i     [WriteBackPorts],
  input  slots_t         resume_i,
  // The stack's memory
  output stack_request_e stack_request_o,
  output slot_t          stack_slot_o,
  output depth_t         stack_index_o,
  output entry_t         stack_entry_o,
  // Exit
  output logic           exit_valid_o,
  output slot_t          exit_slot_o,
  output lanes_t         exit_stranded_o,
  // Status
  output slots_t         states_o             [StateFaulted+1],
  output logic           quiet_o
);
  // Straps hold still after reset. Taken through a register, they are on no path from a pin.
  logic dual_issue_q;
  always_ff @(posedge clk_i) dual_issue_q <= dual_issue_i;

  slots_t eligible, unwinding, running, moved, fetching, blocked, owed;
  logic table_quiet, buffer_quiet, scoreboard_quiet;

  logic grant, partner_blocked, advances, next_at_join, next_valid;
  word_t issue_words[3];
  logic issue_present[3];
  head_t head, next_head;
  tag_t first_tag, second_tag;
  operands_t partner_operands, next_operands;
  pc_t issue_join, next_pc, fetch_slot_pc;

  slot_t wake_slot;
  pc_t wake_pc;
  word_t wake_word;
  logic wake_present, wake_valid;
  head_t wake_head;
  operands_t wake_operands;

  slot_t flow_slot;
  word_t flow_word;
  logic launch;
  outcome_e outcome;
  pc_t flow_pc, flow_next_pc;

  warp_arbiter u_arbiter (
    .clk_i,
    .rst_ni,
    .policy_i,
    .launch_i     (launch),
    .launch_slot_i(flow_slot),
    .eligible_i   (eligible),
    .grant_o      (grant),
    .grant_slot_o (issue_slot_o)
  );

  issue_stage u_issue (
    .clk_i,
    .dual_issue_i      (dual_issue_q),
    .units_ready_i,
    .units_ready_for_two_i,
    .grant_i           (grant),
    .head_i            (head),
    .pc_i              (issue_pc_o),
    .join_i            (issue_join),
    .words_i           (issue_words),
    .present_i         (issue_present),
    .first_tag_o       (first_tag),
    .partner_operands_o(partner_operands),
    .partner_blocked_i (partner_blocked),
    .second_tag_o      (second_tag),
    .next_operands_o   (next_operands),
    .count_o           (issue_count_o),
    .advances_o        (advances),
    .next_pc_o         (next_pc),
    .next_at_join_o    (next_at_join),
    .next_valid_o      (next_valid),
    .next_head_o       (next_head)
  );

  warp_table u_table (
    .clk_i,
    .rst_ni,
    .issue_i        (grant),
    .issue_slot_i   (issue_slot_o),
    .issue_pc_o,
    .issue_head_o   (head),
    .advances_i     (advances),
    .next_pc_i      (next_pc),
    .next_at_join_i (next_at_join),
    .next_valid_i   (next_valid),
    .next_head_i    (next_head),
    .wake_slot_o    (wake_slot),
    .wake_pc_o      (wake_pc),
    .wake_present_i (wake_present),
    .wake_valid_o   (wake_valid),
    .wake_head_i    (wake_head),
    .unwinding_o    (unwinding),
    .flow_slot_i    (flow_slot),
    .launch_i       (launch),
    .outcome_i      (outcome),
    .flow_pc_o      (flow_pc),
    .flow_next_pc_i (flow_next_pc),
    .running_o      (running),
    .moved_o        (moved),
    .fetch_slot_i   (fetch_slot_o),
    .fetch_slot_pc_o(fetch_slot_pc),
    .fetching_i     (fetching),
    .line_valid_i,
    .line_slot_i,
    .blocked_i      (blocked),
    .owed_i         (owed),
    .units_ready_i,
    .units_wanted_o,
    .eligible_o     (eligible),
    .resume_i,
    .exit_valid_o,
    .exit_slot_o,
    .states_o,
    .quiet_o        (table_quiet)
  );

  instruction_buffer u_buffer (
    .clk_i,
    .rst_ni,
    .running_i      (running),
    .moved_i        (moved),
    .launch_i       (launch),
    .launch_slot_i  (flow_slot),
    .fetching_o     (fetching),
    .issue_slot_i   (issue_slot_o),
    .issue_pc_i     (issue_pc_o),
    .issue_words_o  (issue_words),
    .issue_present_o(issue_present),
    .wake_slot_i    (wake_slot),
    .wake_pc_i      (wake_pc),
    .wake_word_o    (wake_word),
    .wake_present_o (wake_present),
    .flow_slot_i    (flow_slot),
    .flow_pc_i      (flow_pc),
    .flow_word_o    (flow_word),
    .fetch_slot_pc_i(fetch_slot_pc),
    .fetch_valid_o,
    .fetch_slot_o,
    .fetch_pc_o,
    .line_valid_i,
    .line_slot_i,
    .line_i,
    .quiet_o        (buffer_quiet)
  );

  instruction_decoder u_wake_decoder (
    .valid_i   (wake_valid),
    .word_i    (wake_word),
    .head_o    (wake_head),
    .operands_o(wake_operands)
  );

  scoreboard u_scoreboard (
    .clk_i,
    .rst_ni,
    .launch_i         (launch),
    .launch_slot_i    (flow_slot),
    .issue_i          (grant),
    .issue_slot_i     (issue_slot_o),
    .first_tag_i      (first_tag),
    .partner_i        (partner_operands),
    .partner_blocked_o(partner_blocked),
    .second_tag_i     (second_tag),
    .next_valid_i     (next_valid),
    .next_i           (next_operands),
    .wake_valid_i     (wake_valid),
    .wake_slot_i      (wake_slot),
    .wake_i           (wake_operands),
    .write_back_valid_i,
    .write_back_slot_i,
    .write_back_tag_i,
    .blocked_o        (blocked),
    .owed_o           (owed),
    .quiet_o          (scoreboard_quiet)
  );

  flow_unit u_flow (
    .clk_i,
    .rst_ni,
    .command_i,
    .command_ready_o,
    .command_slot_i,
    .command_lanes_i,
    .command_target_i,
    .command_entry_i,
    .unwinding_i (unwinding),
    .slot_o      (flow_slot),
    .pc_i        (flow_pc),
    .word_i      (flow_word),
    .launch_o    (launch),
    .outcome_o   (outcome),
    .pc_o        (flow_next_pc),
    .issue_slot_i(issue_slot_o),
    .issue_join_o(issue_join),
    .issue_active_o,
    .issue_live_o,
    .exit_slot_i (exit_slot_o),
    .exit_live_o (exit_stranded_o),
    .stack_request_o,
    .stack_index_o,
    .stack_entry_o
  );

  assign issue_illegal_o = head.effect == Illegal;
  assign issue_word_o[0] = issue_words[0];
  assign issue_word_o[1] = issue_words[1];
  assign issue_tag_o[0] = first_tag;
  assign issue_tag_o[1] = second_tag;
  assign stack_slot_o = flow_slot;
  assign quiet_o = !grant && outcome == Idle && table_quiet && buffer_quiet && scoreboard_quiet;
endmodule
