// Launches warps, steers them through transfers, pops their stacks, and lets them exit. It starts
// one such step a clock, and a step has three stages:
//
//   choose   takes a warp that must pop or may exit, or else the SM's command, and reads its state
//   plan     works out a transfer, and pushes or pops; or shows an exit
//   commit   enters a popped entry, writes the state back, and redirects the front end
//
// A warp has one step under way at most, so nothing is forwarded. A branch that pushes twice stays
// in plan for a second clock. No command is taken then, or while any warp must pop or may exit.
module flow_unit
  import isa_pkg::*;
  import scheduler_pkg::*;
(
  input  logic           clk_i,
  input  logic           rst_ni,
  // From the SM
  input  command_e       command_i,
  output logic           command_ready_o,
  input  slot_t          command_slot_i,
  input  lanes_t         command_lanes_i,
  input  pc_t            command_target_i,
  input  entry_t         command_entry_i,
  // From the scoreboard stage, whose pass may end in a transfer that is resolved later
  input  pass_t          pass_i,
  input  word_t          words_i         [2],
  // Warps whose path ends with this clock's issue, and those that are owed a result
  input  slots_t         ends_path_i,
  input  slots_t         owed_i,
  // The step that commits
  output outcome_e       outcome_o,
  output logic           steps_o,
  output logic           launch_o,
  output slot_t          slot_o,
  output place_t         place_o,
  output lanes_t         active_o,
  output lanes_t         live_o,
  // To memory, for the same warp
  output stack_request_e stack_request_o,
  output depth_t         stack_index_o,
  output entry_t         stack_entry_o,
  // Exit
  output slots_t         draining_o,
  output logic           exit_valid_o,
  output slot_t          exit_slot_o,
  output lanes_t         exit_stranded_o,
  output logic           quiet_o
);
  // ---- Choose

  slots_t unwinding_q, waiting, chosen;
  step_e step;
  slot_t slot;
  logic repeats, starts;

  assign waiting = unwinding_q | draining_o & ~owed_i;
  assign chosen = waiting & -waiting;
  assign command_ready_o = waiting == '0 && !repeats;
  assign slot = waiting != '0 ? number_of(chosen) : command_slot_i;
  assign starts = step != NoStep && !repeats;

  always_comb begin
    if (waiting != '0) step = (chosen & unwinding_q) != '0 ? PopStep : ExitStep;
    else if (command_i == Launch) step = LaunchStep;
    else if (command_i == Resolve) step = ResolveStep;
    else if (command_i == Fill) step = FillStep;
    else step = NoStep;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      unwinding_q <= '0;
      draining_o  <= '0;
    end else begin
      unwinding_q <= unwinding_q & ~(repeats ? '0 : chosen) | only(slot_o, outcome_o == Unwind) |
          ends_path_i;
      draining_o <= draining_o & ~(repeats ? '0 : chosen) | only(slot_o, outcome_o == End);
    end
  end

  step_e plan_step_q;
  slot_t plan_slot_q;
  lanes_t plan_lanes_q;
  pc_t plan_target_q;
  entry_t plan_filled_q;
  logic repeated_q, moves;
  transfer_t transfer;
  path_t stored_path, new_path;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) plan_step_q <= NoStep;
    else if (!repeats) plan_step_q <= step;
    repeated_q <= repeats;
    if (starts) begin
      plan_slot_q   <= slot;
      plan_lanes_q  <= command_lanes_i;
      plan_target_q <= command_target_i;
      plan_filled_q <= command_entry_i;
    end
  end

  function automatic transfer_t transfer_of(word_t word, pc_t pc);
    return '{
      opcode: opcode_e'(word[OpcodeLsb+:OpcodeBits]),
      fall_first: word[ModifiersLsb],
      pc: pc,
      target: pc_t'(word >> TargetLsb),
      meeting: pc_t'(word >> JoinLsb)
    };
  endfunction

  ram #(.Words(Slots), .word_t(transfer_t)) u_transfers (
    .clk_i,
    .write_i        (pass_i.valid[0] && pass_i.stop == AtTransfer),
    .write_address_i(pass_i.slot),
    .write_word_i   (transfer_of(words_i[pass_i.valid[1]], pass_i.pc + pc_t'(pass_i.valid[1]))),
    .read_i         (starts),
    .read_address_i (slot),
    .read_word_o    (transfer)
  );

  ram #(.Words(Slots), .word_t(path_t)) u_paths (
    .clk_i,
    .write_i        (moves),
    .write_address_i(slot_o),
    .write_word_i   (new_path),
    .read_i         (starts),
    .read_address_i (slot),
    .read_word_o    (stored_path)
  );

  // ---- Plan

  path_t path, planned_path;
  pc_t planned_pc;
  entry_t pushed, commit_entry_q;
  logic launches, push, pop, stack_empty, top_on_chip;
  outcome_e planned;

  assign launches = plan_step_q == LaunchStep;
  assign pop = plan_step_q == PopStep && !stack_empty;

  always_comb begin
    path = stored_path;
    if (repeated_q) path.join_pc = transfer.meeting;
  end

  flow_transfer u_transfer (
    .valid_i          (plan_step_q == ResolveStep),
    .transfer_i       (transfer),
    .taken_i          (plan_lanes_q),
    .indirect_target_i(plan_target_q),
    .path_i           (path),
    .path_o           (planned_path),
    .pc_o             (planned_pc),
    .push_o           (push),
    .pushed_o         (pushed),
    .repeats_o        (repeats)
  );

  reconvergence_stack u_stack (
    .clk_i,
    .rst_ni,
    .choose_i       (starts || repeats),
    .choose_slot_i  (repeats ? plan_slot_q : slot),
    .slot_i         (plan_slot_q),
    .empty_o        (stack_empty),
    .top_on_chip_o  (top_on_chip),
    .clear_i        (launches),
    .push_i         (push),
    .pop_i          (pop),
    .pushed_i       (commit_entry_q),
    .entry_o        (stack_entry_o),
    .request_o      (stack_request_o),
    .request_index_o(stack_index_o)
  );

  // Commit may yet turn Run into Unwind or End.
  always_comb begin
    case (plan_step_q)
      LaunchStep, FillStep: planned = Run;
      ResolveStep: planned = repeats ? Repeat : Run;
      PopStep: planned = stack_empty ? End : top_on_chip ? Run : AwaitFill;
      default: planned = Idle;
    endcase
  end

  assign exit_valid_o = plan_step_q == ExitStep;
  assign exit_slot_o = plan_slot_q;
  assign exit_stranded_o = stored_path.live;

  outcome_e planned_q;
  step_e commit_step_q;
  path_t commit_path_q;
  pc_t commit_pc_q;

  always_ff @(posedge clk_i) begin
    planned_q <= rst_ni ? planned : Idle;
    if (planned != Idle) begin
      commit_step_q <= plan_step_q;
      slot_o <= plan_slot_q;
      commit_pc_q <= launches ? plan_target_q : planned_pc;
      commit_path_q <= launches ? '{NoJoin, plan_lanes_q, plan_lanes_q, '0, '0} : planned_path;
      commit_entry_q <= plan_step_q == FillStep ? plan_filled_q : pushed;
    end
  end

  // ---- Commit

  entry_t entered;
  logic enters;
  pc_t new_pc;

  assign steps_o = planned_q != Idle;
  assign moves = planned_q == Run;
  assign launch_o = moves && commit_step_q == LaunchStep;
  assign enters = moves && (commit_step_q == PopStep || commit_step_q == FillStep);
  assign entered = commit_step_q == FillStep ? commit_entry_q : stack_entry_o;

  always_comb begin
    new_path = commit_path_q;
    new_pc = commit_pc_q;
    if (enters) begin
      if (entered.kind == BreakEntry) new_path.broken &= ~entered.lanes;
      if (entered.kind == CallEntry) new_path.returned &= ~entered.lanes;
      new_path.active = entered.lanes & new_path.live & ~new_path.broken & ~new_path.returned;
      new_path.join_pc = entered.join_pc;
      new_pc = entered.pc;
    end

    if (!moves) outcome_o = planned_q;
    else if (new_path.live == '0) outcome_o = End;
    else if (new_path.active == '0 || new_pc == new_path.join_pc) outcome_o = Unwind;
    else outcome_o = Run;
  end

  assign place_o = '{pc: new_pc, join_pc: new_path.join_pc};
  assign active_o = new_path.active;
  assign live_o = new_path.live;
  assign quiet_o = waiting == '0 && plan_step_q == NoStep && planned_q == Idle;

  OnlyActiveLanesTransfer: assert property (@(posedge clk_i) disable iff (!rst_ni)
      plan_step_q != ResolveStep || (plan_lanes_q & ~stored_path.active) == '0);
  ParkedLanesDoNotRun: assert property (@(posedge clk_i) disable iff (!rst_ni)
      outcome_o != Run ||
      (new_path.active & (new_path.broken | new_path.returned | ~new_path.live)) == '0);

`ifdef COVERAGE
  // verilator coverage_off
  logic resolves, splits, some_leave;
  assign resolves = plan_step_q == ResolveStep;
  assign splits = resolves && transfer.opcode inside {OpBra, OpBrx} &&
      planned_path.active != path.active;
  assign some_leave = resolves && plan_lanes_q != '0 && planned_path.active != '0;

  BranchPushesItsJoin: cover property (@(posedge clk_i) repeats);
  TakenSideFirst: cover property (@(posedge clk_i)
      splits && push && planned_path.active == plan_lanes_q);
  FallingSideFirst: cover property (@(posedge clk_i)
      splits && push && pushed.lanes == plan_lanes_q);
  SecondSideIsEmpty: cover property (@(posedge clk_i) splits && !push);
  FirstSideIsEmpty: cover property (@(posedge clk_i) splits && planned_pc == path.join_pc);
  SplitWithoutJoin: cover property (@(posedge clk_i) splits && transfer.meeting == NoJoin);
  IndirectBranchSplits: cover property (@(posedge clk_i) splits && transfer.opcode == OpBrx);
  SomeLanesReturn: cover property (@(posedge clk_i) some_leave && transfer.opcode == OpRet);
  SomeLanesBreak: cover property (@(posedge clk_i) some_leave && transfer.opcode == OpBrk);
  SomeLanesExit: cover property (@(posedge clk_i) some_leave && transfer.opcode == OpExit);
  OneSideExits: cover property (@(posedge clk_i) resolves && transfer.opcode == OpExit &&
      planned_path.active == '0 && planned_path.live != '0);
  PoppedEntryHasNoLanes: cover property (@(posedge clk_i) enters && new_path.active == '0);
  FilledEntryWakesLanes: cover property (@(posedge clk_i)
      enters && commit_step_q == FillStep && new_path.broken != commit_path_q.broken);
  CommandWaitsForPop: cover property (@(posedge clk_i) command_i != NoCommand && waiting != '0);
  SeveralWarpsToPop: cover property (@(posedge clk_i) $countones(unwinding_q) > 1);
  ExitWaitsForResult: cover property (@(posedge clk_i) (draining_o & owed_i) != '0);
  // verilator coverage_on
`endif
endmodule
