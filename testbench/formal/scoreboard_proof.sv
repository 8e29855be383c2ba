// The scoreboard blocks every instruction that names a register or predicate whose result has been
// reserved and not written back, whatever the other warps do. That holds for a warp's next
// instruction and for the second of a pair.
module scoreboard_proof
  import scheduler_pkg::*;
(
  input logic                       clk_i,
  input logic                       launch_i,
  input slot_t                      launch_slot_i,
  input logic                       issue_i,
  input slot_t                      issue_slot_i,
  input tag_t                       first_tag_i,
  input tag_t                       second_tag_i,
  input operands_t                  partner_i,
  input logic                       next_valid_i,
  input operands_t                  next_i,
  input logic                       wake_valid_i,
  input slot_t                      wake_slot_i,
  input operands_t                  wake_i,
  input logic  [WriteBackPorts-1:0] valids_i,
  input slot_t [WriteBackPorts-1:0] slots_i,
  input tag_t  [WriteBackPorts-1:0] tags_i
);
  logic rst_n = 1'b0;
  slot_t slot;  // holds whatever it powers up with, so the proof is of every value
  always_ff @(posedge clk_i) {rst_n, slot} <= {1'b1, slot};

  logic write_back_valid[WriteBackPorts], partner_blocked;
  slot_t write_back_slot[WriteBackPorts];
  tag_t write_back_tag[WriteBackPorts];
  slots_t blocked, owed;

  for (genvar port = 0; port < WriteBackPorts; port++) begin : g_port
    assign write_back_valid[port] = valids_i[port];
    assign write_back_slot[port] = slots_i[port];
    assign write_back_tag[port] = tags_i[port];
  end

  scoreboard dut (
    .clk_i,
    .rst_ni            (rst_n),
    .launch_i,
    .launch_slot_i,
    .issue_i,
    .issue_slot_i,
    .first_tag_i,
    .partner_i,
    .partner_blocked_o (partner_blocked),
    .second_tag_i,
    .next_valid_i,
    .next_i,
    .wake_valid_i,
    .wake_slot_i,
    .wake_i,
    .write_back_valid_i(write_back_valid),
    .write_back_slot_i (write_back_slot),
    .write_back_tag_i  (write_back_tag),
    .blocked_o         (blocked),
    .owed_o            (owed),
    .quiet_o           ()
  );

  // The proof follows one register or predicate, which may be any: 128 and up are predicates.
  logic [7:0] name;
  always_ff @(posedge clk_i) name <= name;

  function automatic logic in_quad(quad_t quad);
    return !name[7] && quad.index == name[6:2] && quad.mask[name[1:0]];
  endfunction

  function automatic logic writes(tag_t tag);
    return in_quad(tag.registers) || name[7] && 3'(~tag.predicate_n) == name[2:0];
  endfunction

  function automatic logic names(operands_t operands);
    return in_quad(operands.quads[0]) || in_quad(operands.quads[1]) ||
        in_quad(operands.quads[2]) || in_quad(operands.quads[3]) ||
        name[7] && operands.predicates[name[2:0]];
  endfunction

  logic launches, issues, wakes, returns;
  logic resident, pending_q, pending, has_head_q, has_head;
  operands_t head_q, head;

  assign launches = launch_i && launch_slot_i == slot;
  assign issues = issue_i && issue_slot_i == slot;
  assign wakes = wake_valid_i && wake_slot_i == slot;
  assign pending = pending_q || issues && (writes(first_tag_i) || writes(second_tag_i));
  assign has_head = issues ? next_valid_i : has_head_q || wakes;
  assign head = issues ? next_i : wakes ? wake_i : head_q;

  always_comb begin
    returns = 1'b0;
    for (int port = 0; port < WriteBackPorts; port++) begin
      returns |= valids_i[port] && slots_i[port] == slot && writes(tags_i[port]);
    end
  end

  always_ff @(posedge clk_i) begin
    resident <= rst_n && (resident || launches);
    pending_q <= rst_n && pending && !returns;
    has_head_q <= rst_n && has_head;
    head_q <= head;
  end

  logic marked;
  assign marked = name[7] ? dut.predicates_q[slot][name[2:0]] :
      dut.registers_q[slot][name[6:0]];

  always_comb begin
    assume (name < 8'd135);
    assume (issue_i || !next_valid_i && first_tag_i == '0 && second_tag_i == '0);
    assume (!issues || has_head_q);
    assume (!wakes || resident && !has_head_q);
    assume (!launches || !has_head_q && !pending_q && !wakes);
    if (rst_n) begin
      HazardBlocks : assert (!(has_head && pending && names(head)) || blocked[slot]);
      HazardBlocksPartner :
      assert (!(issues && (pending_q || writes(first_tag_i)) && names(partner_i)) ||
              partner_blocked);
      ResultHoldsBackExit : assert (!pending || owed[slot]);
      InvariantMarks : assert (resident ? marked == pending_q : !pending_q && !has_head_q);
      InvariantWatchesHead : assert (!has_head_q || dut.watched_q[slot] == head_q);

      WriteBackUnblocks :
      cover (has_head && !issues && !wakes && names(head) && dut.blocked_q[slot] &&
             !blocked[slot]);
      PartnerIsBlocked : cover (issues && pending_q && names(partner_i));
    end
  end
endmodule
