// No thread is lost or doubled. The proof follows one lane of a warp with a PC of its own, under
// any transfers at all. Whenever the lane is active, the warp is at that PC; a lane that has exited
// is never active; and the warp ends only when the lane has exited, or has left by a return or
// break for which there is no entry. Where such a lane resumes is not checked.
module flow_unit_proof
  import isa_pkg::*;
  import scheduler_pkg::*;
(
  input logic   clk_i,
  input lanes_t lanes_i,
  input pc_t    target_i,
  input word_t  word_i
);
  // flow_step_proof is of every slot and lane.
  localparam slot_t Slot = 21;
  localparam int unsigned Lane = 13;

  logic rst_n = 1'b0, offered_launch = 1'b0, launched = 1'b0, ended = 1'b0, unwinding = 1'b0;
  logic launch;
  lanes_t active, live;
  outcome_e outcome;
  pc_t pc, next_pc;
  word_t word;

  // A resolution is on offer at every edge. Which lanes it may name is assumed once it acts.
  command_e command;
  assign command = !offered_launch ? Launch : outcome inside {Run, Idle} ? Resolve : NoCommand;

  flow_unit dut (
    .clk_i,
    .rst_ni          (rst_n),
    .command_i       (ended ? NoCommand : command),
    .command_ready_o (),
    .command_slot_i  (Slot),
    .command_lanes_i (lanes_i),
    .command_target_i(target_i),
    .command_entry_i ('0),
    .unwinding_i     (only(Slot, unwinding)),
    .slot_o          (),
    .pc_i            (pc),
    .word_i          (word),
    .launch_o        (launch),
    .outcome_o       (outcome),
    .pc_o            (next_pc),
    .issue_slot_i    (Slot),
    .issue_join_o    (),
    .issue_active_o  (active),
    .issue_live_o    (live),
    .exit_slot_i     (Slot),
    .exit_live_o     (),
    .stack_request_o (),
    .stack_index_o   (),
    .stack_entry_o   ()
  );

  opcode_e opcode;
  pc_t own_pc;
  logic resolves, runs, taken, exited, left;
  logic resumed = 1'b0;

  assign opcode = opcode_e'(word[OpcodeLsb+:OpcodeBits]);
  assign resolves = rst_n && dut.command_q == Resolve && outcome != Repeat;
  assign runs = resolves && active[Lane];
  assign taken = dut.lanes_q[Lane];

  always_ff @(posedge clk_i) begin
    rst_n <= 1'b1;
    if (rst_n) begin
      offered_launch <= 1'b1;
      launched <= launched || launch;
      ended <= ended || outcome == End;
      unwinding <= outcome == Unwind;
      if (outcome != Idle) pc <= next_pc;
      if (outcome != Repeat) word <= word_i;
    end
    if (launched && dut.pop && !active[Lane] && dut.active_d[Lane]) resumed <= 1'b1;
    if (launch) begin
      own_pc <= dut.target_q;
      exited <= !taken;
      left   <= 1'b0;
    end else if (runs) begin
      exited <= opcode == OpExit && taken;
      left   <= (opcode == OpRet || opcode == OpBrk) && taken;
      if (opcode == OpCal || opcode == OpBra && taken) own_pc <= word[TargetLsb+:TargetBits];
      else if (opcode == OpBrx && taken) own_pc <= dut.target_q;
      else if (opcode == OpBrx && dut.lanes_q != '0) own_pc <= pc;
      else own_pc <= pc + 1'b1;
    end
  end

  always_comb begin
    assume (opcode inside {OpBra, OpBrx, OpCal, OpRet, OpPbk, OpBrk, OpExit});
    // No code lies at the PC that means "no join".
    assume (!(&pc[TargetBits-1:1]) && target_i != NoJoin && word[TargetLsb+:TargetBits] != NoJoin);
    if (rst_n && dut.command_q == Resolve) assume ((dut.lanes_q & ~active) == '0);
    if (launched) begin
      LaneRunsItsOwnPath : assert (!runs || left || pc == own_pc);
      ExitedLaneStaysOut : assert (!(runs && exited) && live[Lane] == !exited);
      NoLaneIsLost : assert (!ended || exited || left);

      LaneResumesFromTheStack : cover (runs && dut.u_stack.depth == 1 && resumed);
      WarpEndsAfterDiverging : cover (ended && resumed && exited);
    end
  end
endmodule
