// No thread is lost or doubled by any one step of the flow unit, from any state at all, and so at
// any depth. A transfer sends each active lane to exactly one place, with the PC that is its own,
// and moves no other lane. A pop wakes just those of its lanes that have nothing else to wait for.
// reconvergence_stack_proof shows that an entry comes back as it was pushed.
module flow_step_proof
  import isa_pkg::*;
  import scheduler_pkg::*;
(
  input logic       clk_i,
  input command_e   command_i,
  input slot_t      command_slot_i,
  input lanes_t     command_lanes_i,
  input pc_t        command_target_i,
  input entry_t     command_entry_i,
  input slots_t     unwinding_i,
  input pc_t        pc_i,
  input word_t      word_i,
  input logic [4:0] lane_i
);
  slot_t slot, watched;
  outcome_e outcome;
  pc_t next_pc;

  flow_unit dut (
    .clk_i,
    .rst_ni          (1'b1),
    .command_i,
    .command_ready_o (),
    .command_slot_i,
    .command_lanes_i,
    .command_target_i,
    .command_entry_i,
    .unwinding_i,
    .slot_o          (slot),
    .pc_i,
    .word_i,
    .launch_o        (),
    .outcome_o       (outcome),
    .pc_o            (next_pc),
    .issue_slot_i    (watched),
    .issue_join_o    (),
    .issue_active_o  (),
    .issue_live_o    (),
    .exit_slot_i     (watched),
    .exit_live_o     (),
    .stack_request_o (),
    .stack_index_o   (),
    .stack_entry_o   ()
  );

  typedef struct packed {
    pc_t    join_pc;
    lanes_t active, live, broken, returned;
  } path_t;

  function automatic path_t path_of(slot_t of);
    return '{dut.joins_q[of], dut.active_q[of], dut.live_q[of], dut.broken_q[of],
             dut.returned_q[of]};
  endfunction

  path_t was, now, expected;
  logic started = 1'b0;

  assign was = path_of(slot);
  assign now = '{dut.join_d, dut.active_d, dut.live_d, dut.broken_d, dut.returned_d};

  always_ff @(posedge clk_i) begin
    {started, watched} <= {1'b1, watched};
    expected <= slot == watched && outcome != Idle ? now : path_of(watched);
  end

  opcode_e opcode;
  pc_t own_pc, target;
  entry_t entry;
  logic resolves, enters, branches, taken, leaves, runs, is_pushed, is_at_join, is_free;

  assign opcode = opcode_e'(word_i[OpcodeLsb+:OpcodeBits]);
  assign target = word_i[TargetLsb+:TargetBits];
  assign resolves = dut.command_q == Resolve;
  assign branches = opcode inside {OpBra, OpBrx};
  assign taken = dut.lanes_q[lane_i];
  assign leaves = taken && opcode inside {OpRet, OpBrk, OpExit};
  assign own_pc = opcode == OpCal || opcode == OpBra && taken ? target :
      opcode == OpBrx && dut.lanes_q != '0 ? (taken ? dut.target_q : pc_i) : pc_i + 1'b1;

  assign runs = now.active[lane_i];
  assign is_pushed = branches && dut.push && dut.pushed.lanes[lane_i];
  assign is_at_join = branches && !runs && !dut.push && own_pc == now.join_pc;

  assign enters = dut.command_q == Fill || dut.pop && dut.top_on_chip;
  assign entry = dut.command_q == Fill ? dut.filled_q : dut.top;
  assign is_free = was.live[lane_i] && (!was.broken[lane_i] || entry.kind == BreakEntry) &&
      (!was.returned[lane_i] || entry.kind == CallEntry);

  always_comb begin
    if (started) EachWarpKeepsItsOwnPath: assert (path_of(watched) == expected);

    if (resolves) begin
      assume (opcode inside {OpBra, OpBrx, OpCal, OpRet, OpPbk, OpBrk, OpExit});
      assume ((dut.lanes_q & ~was.active) == '0);
      LanesLeaveAsTheyAsked:
      assert (now.live[lane_i] == (was.live[lane_i] && !(taken && opcode == OpExit)) &&
              now.broken[lane_i] == (was.broken[lane_i] || taken && opcode == OpBrk) &&
              now.returned[lane_i] == (was.returned[lane_i] || taken && opcode == OpRet));
      if (outcome == Repeat || opcode inside {OpCal, OpPbk}) begin
        MeetingPointHoldsAllLanes:
        assert (dut.push && dut.pushed.lanes == was.active && now.active == was.active &&
                dut.pushed.join_pc == was.join_pc &&
                dut.pushed.kind == (branches ? PathEntry : opcode == OpCal ? CallEntry : BreakEntry) &&
                dut.pushed.pc == (branches ? now.join_pc : opcode == OpCal ? pc_i + 1'b1 : target));
      end
      if (outcome != Repeat) begin
        LaneGoesToOnePlace:
        assert (3'(runs) + 3'(is_pushed) + 3'(is_at_join) + 3'(leaves) == 3'(was.active[lane_i]) ||
                is_at_join && !was.active[lane_i]);
        LaneKeepsItsPc:
        assert ((!runs || next_pc == own_pc) && (!is_pushed || dut.pushed.pc == own_pc));
        SideIsPushed: cover (is_pushed);
        SideWaitsAtTheJoin: cover (was.active[lane_i] && is_at_join);
      end
    end

    if (enters) begin
      PopWakesItsFreeLanes:
      assert (runs == (entry.lanes[lane_i] && is_free) && next_pc == entry.pc &&
              now.join_pc == entry.join_pc && now.live == was.live);
      ReturnedLaneResumes: cover (runs && was.returned[lane_i]);
    end
  end
endmodule
