// Launches warps, steers them through branches, calls, breaks and exits, and pops their stacks, as
// docs/isa.md defines. It does one step a clock, with at most one push or pop: a branch that pushes
// both its meeting point and a side takes two.
//
// A command is taken when command_ready_o is set, and acts in the next clock. While any warp has
// to pop, no further command is taken.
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
  // The warp that is steered in this clock
  input  slots_t         unwinding_i,
  output slot_t          slot_o,
  input  pc_t            pc_i,
  input  word_t          word_i,
  output logic           launch_o,
  output outcome_e       outcome_o,
  output pc_t            pc_o,
  // The paths of the warps that issue and exit
  input  slot_t          issue_slot_i,
  output pc_t            issue_join_o,
  output lanes_t         issue_active_o,
  output lanes_t         issue_live_o,
  input  slot_t          exit_slot_i,
  output lanes_t         exit_live_o,
  // To memory
  output stack_request_e stack_request_o,
  output depth_t         stack_index_o,
  output entry_t         stack_entry_o
);
  command_e command_q;
  slot_t slot_q;
  lanes_t lanes_q;
  pc_t target_q;
  entry_t filled_q;

  pc_t joins_q[Slots];
  lanes_t active_q[Slots], live_q[Slots];
  // Lanes that wait for a break's or a call's entry to pop.
  lanes_t broken_q[Slots], returned_q[Slots];

  assign issue_join_o = joins_q[issue_slot_i];
  assign issue_active_o = active_q[issue_slot_i];
  assign issue_live_o = live_q[issue_slot_i];
  assign exit_live_o = live_q[exit_slot_i];

  assign slot_o = command_q != NoCommand ? slot_q : lowest(unwinding_i);
  assign launch_o = command_q == Launch;
  assign command_ready_o = unwinding_i == '0 && outcome_o != Repeat;

  logic push, pop, stack_empty, top_on_chip;
  entry_t pushed, top, entered;

  assign entered = command_q == Fill ? filled_q : top;
  assign pop = command_q == NoCommand && unwinding_i != '0 && !stack_empty;

  reconvergence_stack u_stack (
    .clk_i,
    .rst_ni,
    .slot_i         (slot_o),
    .clear_i        (launch_o),
    .push_i         (push),
    .push_entry_i   (pushed),
    .pop_i          (pop),
    .empty_o        (stack_empty),
    .top_on_chip_o  (top_on_chip),
    .top_o          (top),
    .request_o      (stack_request_o),
    .request_index_o(stack_index_o),
    .spill_entry_o  (stack_entry_o)
  );

  opcode_e opcode;
  pc_t following, target, meeting, second_pc;
  logic indirect, fall_first;

  assign opcode = opcode_e'(word_i[OpcodeLsb+:OpcodeBits]);
  assign indirect = opcode == OpBrx;
  assign following = pc_i + pc_t'(1);
  assign target = indirect ? target_q : pc_t'(word_i >> TargetLsb);
  assign meeting = pc_t'(word_i >> JoinLsb);
  assign fall_first = !indirect && word_i[ModifiersLsb];
  assign second_pc = indirect ? pc_i : fall_first ? target : following;

  pc_t join_d;
  lanes_t active, active_d, live_d, broken_d, returned_d;

  assign active = active_q[slot_o];

  always_comb begin
    outcome_o = Idle;
    pc_o = following;
    join_d = joins_q[slot_o];
    active_d = active;
    live_d = live_q[slot_o];
    broken_d = broken_q[slot_o];
    returned_d = returned_q[slot_o];
    push = 1'b0;
    pushed = '0;

    if (command_q == Launch) begin
      outcome_o = Run;
      pc_o = target_q;
      join_d = NoJoin;
      active_d = lanes_q;
      live_d = lanes_q;
      broken_d = '0;
      returned_d = '0;
    end else if (command_q == Resolve) begin
      outcome_o = Run;
      if (opcode == OpCal || opcode == OpPbk) begin
        push = 1'b1;
        if (opcode == OpCal) begin
          pushed = '{CallEntry, join_d, following, active_d};
          pc_o   = target;
        end else begin
          pushed = '{BreakEntry, join_d, target, active_d};
        end
        join_d = NoJoin;
      end else if (opcode != OpBra && !indirect) begin
        if (opcode == OpRet) returned_d |= lanes_q;
        if (opcode == OpBrk) broken_d |= lanes_q;
        if (opcode == OpExit) live_d &= ~lanes_q;
        active_d &= ~lanes_q;
      end else if (lanes_q == active_d) begin
        pc_o = target;
      end else if (lanes_q != '0) begin
        // A loop's branch meets at the same place on every turn, so its stack does not grow.
        if (meeting != NoJoin && meeting != join_d) begin
          outcome_o = Repeat;
          push = 1'b1;
          pushed = '{PathEntry, join_d, meeting, active_d};
          pc_o = pc_i;
          join_d = meeting;
        end else begin
          push = second_pc != join_d;
          pushed = '{PathEntry, join_d, second_pc, fall_first ? lanes_q : active_d & ~lanes_q};
          pc_o = fall_first ? following : target;
          active_d = fall_first ? active_d & ~lanes_q : lanes_q;
        end
      end
    end else if (command_q == Fill || pop && top_on_chip) begin
      outcome_o = Run;
      if (entered.kind == BreakEntry) broken_d &= ~entered.lanes;
      if (entered.kind == CallEntry) returned_d &= ~entered.lanes;
      pc_o = entered.pc;
      join_d = entered.join_pc;
      active_d = entered.lanes & live_d & ~broken_d & ~returned_d;
    end else if (unwinding_i != '0) begin
      outcome_o = stack_empty ? End : AwaitFill;
      pc_o = pc_i;
    end

    if (outcome_o == Run) begin
      if (live_d == '0) outcome_o = End;
      else if (active_d == '0 || pc_o == join_d) outcome_o = Unwind;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) command_q <= NoCommand;
    else if (outcome_o != Repeat) command_q <= command_ready_o ? command_i : NoCommand;
    if (command_ready_o && command_i != NoCommand) begin
      slot_q   <= command_slot_i;
      lanes_q  <= command_lanes_i;
      target_q <= command_target_i;
      filled_q <= command_entry_i;
    end
  end

  always_ff @(posedge clk_i) begin
    if (outcome_o != Idle) begin
      joins_q[slot_o] <= join_d;
      active_q[slot_o] <= active_d;
      live_q[slot_o] <= live_d;
      broken_q[slot_o] <= broken_d;
      returned_q[slot_o] <= returned_d;
    end
  end

  OnlyActiveLanesTransfer: assert property (@(posedge clk_i) disable iff (!rst_ni)
      command_q != Resolve || (lanes_q & ~active) == '0);
  ParkedLanesDoNotRun: assert property (@(posedge clk_i) disable iff (!rst_ni)
      outcome_o != Run || (active_d & (broken_d | returned_d | ~live_d)) == '0);

`ifdef COVERAGE
  // verilator coverage_off
  logic resolves, splits;
  assign resolves = command_q == Resolve;
  assign splits = resolves && (opcode == OpBra || indirect) && outcome_o != Repeat &&
      active_d != active;

  BranchPushesItsJoin: cover property (@(posedge clk_i) outcome_o == Repeat);
  TakenSideFirst: cover property (@(posedge clk_i) splits && push && !fall_first);
  FallingSideFirst: cover property (@(posedge clk_i) splits && push && fall_first);
  SecondSideIsEmpty: cover property (@(posedge clk_i) splits && !push);
  FirstSideIsEmpty: cover property (@(posedge clk_i) splits && outcome_o == Unwind);
  SplitWithoutJoin: cover property (@(posedge clk_i) splits && meeting == NoJoin);
  IndirectBranchSplits: cover property (@(posedge clk_i) splits && indirect);
  SomeLanesReturn: cover property (@(posedge clk_i)
      resolves && opcode == OpRet && lanes_q != '0 && active_d != '0);
  SomeLanesBreak: cover property (@(posedge clk_i)
      resolves && opcode == OpBrk && lanes_q != '0 && active_d != '0);
  SomeLanesExit: cover property (@(posedge clk_i)
      resolves && opcode == OpExit && lanes_q != '0 && active_d != '0);
  OneSideExits: cover property (@(posedge clk_i)
      resolves && opcode == OpExit && outcome_o == Unwind);
  PoppedEntryHasNoLanes: cover property (@(posedge clk_i) pop && top_on_chip && active_d == '0);
  CommandWaitsForPop: cover property (@(posedge clk_i) command_i != NoCommand && !command_ready_o);
  // verilator coverage_on
`endif
endmodule
