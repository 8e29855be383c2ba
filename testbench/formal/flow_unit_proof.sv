// No thread is lost or doubled. The proof follows one lane of a warp with a PC of its own, under
// any transfers at all. Whenever the lane is active, the warp is at that PC; a lane that has exited
// is never active; and the warp ends only when the lane has exited, or has left by a return or
// break for which there is no entry. Where such a lane resumes is not checked.
module flow_unit_proof
  import isa_pkg::*;
  import scheduler_pkg::*;
(
  input logic       clk_i,
  input logic [1:0] lanes_i,
  input logic [3:0] target_i,
  input logic [3:0] meeting_i,
  input opcode_e    opcode_i,
  input logic       fall_first_i
);
  // flow_step_proof is of all lanes and PCs. Here there are two lanes, and targets have four bits.
  localparam slot_t Slot = 1;

  logic rst_n = 1'b0, launched = 1'b0, resolves = 1'b0, ended = 1'b0, resumed = 1'b0;
  outcome_e outcome;
  place_t place;
  lanes_t active, live, taken;
  word_t word;
  // The transfer that the warp has come to
  opcode_e opcode;
  pc_t pc, target;
  lanes_t running;

  assign taken = lanes_t'(lanes_i) & (resolves ? running : '1);

  always_comb begin
    word = word_t'(opcode_i) << OpcodeLsb;
    word[TargetLsb+:TargetBits] = pc_t'(target_i);
    word[JoinLsb+:JoinBits] = &meeting_i ? NoJoin : pc_t'(meeting_i);
    word[ModifiersLsb] = fall_first_i;
  end

  // Every instruction is a transfer, which is resolved as soon as the warp comes to it.
  flow_unit dut (
    .clk_i,
    .rst_ni          (rst_n),
    .command_i       (!launched ? Launch : resolves ? Resolve : NoCommand),
    .command_slot_i  (Slot),
    .command_lanes_i (taken),
    .command_target_i(pc_t'(target_i)),
    .command_entry_i ('0),
    .pass_i          ('{{1'b0, outcome == Run}, Slot, place.pc, AtTransfer}),
    .words_i         ('{word, word}),
    .ends_path_i     ('0),
    .owed_i          ('0),
    .outcome_o       (outcome),
    .place_o         (place),
    .active_o        (active),
    .live_o          (live)
  );

  pc_t own_pc;
  logic exited, left;

  always_ff @(posedge clk_i) begin
    rst_n <= 1'b1;
    launched <= rst_n;
    resolves <= rst_n && outcome == Run;
    ended <= rst_n && (ended || outcome == End);
    if (outcome == Run) begin
      {opcode, pc, target, running} <= {opcode_i, place.pc, pc_t'(target_i), active};
    end
    if (rst_n && dut.enters && active[0] && !running[0]) resumed <= 1'b1;
    if (!launched) begin
      own_pc <= pc_t'(target_i);
      exited <= !taken[0];
      left   <= 1'b0;
    end else if (resolves && running[0]) begin
      exited <= opcode == OpExit && taken[0];
      left   <= opcode inside {OpRet, OpBrk} && taken[0];
      if (opcode == OpCal || opcode == OpBra && taken[0]) own_pc <= target;
      else if (opcode == OpBrx && taken[0]) own_pc <= pc_t'(target_i);
      else if (opcode == OpBrx && taken != '0) own_pc <= pc;
      else own_pc <= pc + 1'b1;
    end
  end

  always_comb begin
    assume (opcode_i inside {OpBra, OpBrx, OpCal, OpRet, OpPbk, OpBrk, OpExit});
    if (launched && outcome == Run) begin
      LaneRunsItsOwnPath : assert (!active[0] || left || place.pc == own_pc);
      ExitedLaneStaysOut : assert (!(active[0] && exited) && live[0] == !exited);
    end
    NoLaneIsLost : assert (!ended || exited || left);

    LaneResumesFromTheStack : cover (resumed && resolves);
    WarpEndsAfterDiverging : cover (ended && resumed && exited);
  end
endmodule
