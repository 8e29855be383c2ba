// What any scheduler promises at its pins, and what the SM promises in return. It is bound to the
// module named scheduler, and so to a user's own as well.
// verilator coverage_off
module scheduler_contract
  import isa_pkg::*;
  import scheduler_pkg::*;
(
  input logic           clk_i,
  input logic           rst_ni,
  input logic           dual_issue_i,
  input command_e       command_i,
  input logic           command_ready_i,
  input slot_t          command_slot_i,
  input logic           fetch_valid_i,
  input slot_t          fetch_slot_i,
  input pc_t            fetch_pc_i,
  input logic           line_valid_i,
  input slot_t          line_slot_i,
  input units_t         units_ready_i,
  input logic [1:0]     issue_count_i,
  input slot_t          issue_slot_i,
  input lanes_t         issue_active_i,
  input lanes_t         issue_live_i,
  input stack_request_e stack_request_i,
  input logic           exit_valid_i,
  input slot_t          exit_slot_i,
  input slots_t         ready_slots_i,
  input units_t         units_wanted_i,
  input logic           quiet_i
);
  slots_t fetching_q, was_ready_q;
  logic had_room_q;
  command_e refused_q;
  slot_t refused_slot_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      fetching_q <= '0;
      had_room_q <= 1'b0;
    end else begin
      fetching_q <= (fetching_q | only(fetch_slot_i, fetch_valid_i)) &
          ~only(line_slot_i, line_valid_i);
      had_room_q <= (units_wanted_i & units_ready_i) != '0;
    end
    was_ready_q <= ready_slots_i;
    if (rst_ni && refused_q != NoCommand)
      RefusedCommandHolds: assert (command_i == refused_q && command_slot_i == refused_slot_q);
    refused_q <= rst_ni && !command_ready_i ? command_i : NoCommand;
    refused_slot_q <= command_slot_i;
  end

  OnlyReadyWarpsIssue: assert property (@(posedge clk_i) disable iff (!rst_ni)
      issue_count_i == '0 || had_room_q && was_ready_q[issue_slot_i]);
  PairsNeedTheStrap: assert property (@(posedge clk_i) disable iff (!rst_ni)
      issue_count_i <= 2'd1 + 2'(dual_issue_i));
  IssueHasLiveLanes: assert property (@(posedge clk_i) disable iff (!rst_ni)
      issue_count_i == '0 || issue_active_i != '0 && (issue_active_i & ~issue_live_i) == '0);
  OneAlignedFetchAWarp: assert property (@(posedge clk_i) disable iff (!rst_ni)
      !fetch_valid_i || !fetching_q[fetch_slot_i] && fetch_pc_i % pc_t'(LineWords) == '0);
  LineWasAskedFor: assert property (@(posedge clk_i) disable iff (!rst_ni)
      !line_valid_i || fetching_q[line_slot_i] || fetch_valid_i && fetch_slot_i == line_slot_i);
  ExitLeavesNoFetch: assert property (@(posedge clk_i) disable iff (!rst_ni)
      !(exit_valid_i && fetching_q[exit_slot_i]));
  QuietMeansSilent: assert property (@(posedge clk_i) disable iff (!rst_ni)
      !quiet_i || {issue_count_i, fetch_valid_i, exit_valid_i, stack_request_i} == '0);
endmodule
// verilator coverage_on

bind scheduler scheduler_contract u_contract (
  .clk_i,
  .rst_ni,
  .dual_issue_i,
  .command_i,
  .command_ready_i(command_ready_o),
  .command_slot_i,
  .fetch_valid_i  (fetch_valid_o),
  .fetch_slot_i   (fetch_slot_o),
  .fetch_pc_i     (fetch_pc_o),
  .line_valid_i,
  .line_slot_i,
  .units_ready_i,
  .issue_count_i  (issue_count_o),
  .issue_slot_i   (issue_slot_o),
  .issue_active_i (issue_active_o),
  .issue_live_i   (issue_live_o),
  .stack_request_i(stack_request_o),
  .exit_valid_i   (exit_valid_o),
  .exit_slot_i    (exit_slot_o),
  .ready_slots_i  (states_o[scheduler_pkg::StateReady]),
  .units_wanted_i (units_wanted_o),
  .quiet_i        (quiet_o)
);
