// No thread is lost or doubled by any one step of the flow unit, from any state at all, and so at
// any depth. A transfer sends each active lane to exactly one place, with the PC that is its own,
// and moves no other lane. A pop wakes just those of its lanes that have nothing else to wait for.
// reconvergence_stack_proof shows that an entry comes back as it was pushed.
module flow_step_proof
  import isa_pkg::*;
  import scheduler_pkg::*;
(
  input logic       clk_i,
  input logic [4:0] lane_i,
  input command_e   command_i,
  input slot_t      slot_i,
  input lanes_t     lanes_i,
  input pc_t        target_i,
  input entry_t     entry_i,
  input pass_t      pass_i,
  input word_t      word_i,
  input slots_t     slots_i
);
  // Its registers and the words that it has read power up with any value.
  flow_unit dut (
    .clk_i,
    .rst_ni          (1'b1),
    .command_i,
    .command_slot_i  (slot_i),
    .command_lanes_i (lanes_i),
    .command_target_i(target_i),
    .command_entry_i (entry_i),
    .pass_i,
    .words_i         ('{word_i, word_i}),
    .ends_path_i     (slots_i),
    .owed_i          (slots_i)
  );

  opcode_e opcode;
  pc_t pc, own_pc, target;
  path_t was, now;
  logic branches, taken, leaves, runs, is_pushed, is_at_join;

  assign {opcode, pc, target} = {dut.transfer.opcode, dut.transfer.pc, dut.transfer.target};
  assign {was, now} = {dut.path, dut.planned_path};
  assign branches = opcode inside {OpBra, OpBrx};
  assign taken = dut.plan_lanes_q[lane_i];
  assign leaves = taken && opcode inside {OpRet, OpBrk, OpExit};
  assign own_pc = opcode == OpCal || opcode == OpBra && taken ? target :
      opcode == OpBrx && dut.plan_lanes_q != '0 ? (taken ? dut.plan_target_q : pc) : pc + 1'b1;

  assign runs = now.active[lane_i];
  assign is_pushed = branches && dut.push && dut.pushed.lanes[lane_i];
  assign is_at_join = branches && !runs && !dut.push && own_pc == now.join_pc;

  always_comb begin
    if (dut.plan_step_q == ResolveStep) begin
      assume (opcode inside {OpBra, OpBrx, OpCal, OpRet, OpPbk, OpBrk, OpExit});
      assume ((dut.plan_lanes_q & ~was.active) == '0);
      LanesLeaveAsTheyAsked :
      assert (now.live[lane_i] == (was.live[lane_i] && !(taken && opcode == OpExit)) &&
              now.broken[lane_i] == (was.broken[lane_i] || taken && opcode == OpBrk) &&
              now.returned[lane_i] == (was.returned[lane_i] || taken && opcode == OpRet));
      if (dut.repeats || opcode inside {OpCal, OpPbk}) begin
        MeetingPointHoldsAllLanes :
        assert (dut.push && now.active == was.active && dut.pushed == entry_t'{
          kind: branches ? PathEntry : opcode == OpCal ? CallEntry : BreakEntry,
          join_pc: was.join_pc,
          pc: branches ? dut.transfer.meeting : opcode == OpCal ? pc + 1'b1 : target,
          lanes: was.active
        });
      end
      if (!dut.repeats) begin
        LaneGoesToOnePlace :
        assert (3'(runs) + 3'(is_pushed) + 3'(is_at_join) + 3'(leaves) == 3'(was.active[lane_i]) ||
                is_at_join && !was.active[lane_i]);
        LaneKeepsItsPc :
        assert ((!runs || dut.planned_pc == own_pc) && (!is_pushed || dut.pushed.pc == own_pc));
        SideIsPushed : cover (is_pushed);
        SideWaitsAtTheJoin : cover (was.active[lane_i] && is_at_join);
      end
    end
  end

  entry_t entry;
  path_t parked, woken;
  logic is_free;

  assign {parked, woken} = {dut.commit_path_q, dut.new_path};
  assign entry = dut.commit_step_q == FillStep ? dut.commit_entry_q : dut.stack_entry_o;
  assign is_free = parked.live[lane_i] && (!parked.broken[lane_i] || entry.kind == BreakEntry) &&
      (!parked.returned[lane_i] || entry.kind == CallEntry);

  always_comb begin
    if (dut.planned_q == Run && dut.commit_step_q inside {PopStep, FillStep}) begin
      PopWakesItsFreeLanes :
      assert (woken.active[lane_i] == (entry.lanes[lane_i] && is_free) &&
              dut.new_pc == entry.pc && woken.join_pc == entry.join_pc &&
              woken.live == parked.live);
      ReturnedLaneResumes : cover (woken.active[lane_i] && parked.returned[lane_i]);
    end
  end
endmodule
