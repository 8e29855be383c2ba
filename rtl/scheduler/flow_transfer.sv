// What a branch, call, break or exit does to its warp, as docs/isa.md defines. Combinational, with
// at most one push: a branch that pushes its meeting point asks to be given again, for its sides.
module flow_transfer
  import isa_pkg::*;
  import scheduler_pkg::*;
(
  input  logic      valid_i,
  input  transfer_t transfer_i,
  input  lanes_t    taken_i,
  input  pc_t       indirect_target_i,
  input  path_t     path_i,
  output path_t     path_o,
  output pc_t       pc_o,
  output logic      push_o,
  output entry_t    pushed_o,
  output logic      repeats_o
);
  logic indirect, fall_first;
  pc_t following, target, second_pc;
  lanes_t staying;

  assign indirect = transfer_i.opcode == OpBrx;
  assign fall_first = !indirect && transfer_i.fall_first;
  assign following = transfer_i.pc + pc_t'(1);
  assign target = indirect ? indirect_target_i : transfer_i.target;
  // The lanes of a brx that go elsewhere meet the instruction again.
  assign second_pc = indirect ? transfer_i.pc : fall_first ? target : following;
  assign staying = path_i.active & ~taken_i;

  always_comb begin
    path_o = path_i;
    pc_o = following;
    push_o = 1'b0;
    pushed_o = '{PathEntry, path_i.join_pc, following, path_i.active};
    repeats_o = 1'b0;

    if (valid_i) begin
      case (transfer_i.opcode)
        OpCal: begin
          push_o = 1'b1;
          pushed_o.kind = CallEntry;
          path_o.join_pc = NoJoin;
          pc_o = target;
        end
        OpPbk: begin
          push_o = 1'b1;
          pushed_o.kind = BreakEntry;
          pushed_o.pc = target;
          path_o.join_pc = NoJoin;
        end
        OpBra, OpBrx: begin
          if (staying == '0) begin
            pc_o = target;
          end else if (taken_i != '0) begin
            // A loop's branch meets at the same place on every turn, so its stack does not grow.
            repeats_o = transfer_i.meeting != NoJoin && transfer_i.meeting != path_i.join_pc;
            if (repeats_o) begin
              push_o = 1'b1;
              pushed_o.pc = transfer_i.meeting;
            end else begin
              push_o = second_pc != path_i.join_pc;
              pushed_o.pc = second_pc;
              pushed_o.lanes = fall_first ? taken_i : staying;
              path_o.active = fall_first ? staying : taken_i;
              if (!fall_first) pc_o = target;
            end
          end
        end
        default: begin
          path_o.active = staying;
          if (transfer_i.opcode == OpRet) path_o.returned |= taken_i;
          if (transfer_i.opcode == OpBrk) path_o.broken |= taken_i;
          if (transfer_i.opcode == OpExit) path_o.live &= ~taken_i;
        end
      endcase
    end
  end
endmodule
