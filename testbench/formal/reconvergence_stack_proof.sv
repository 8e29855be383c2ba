// At any depth, a pop yields the entry that was last pushed at that depth for that warp: from the
// chip, or by a fill from the place to which it was spilled.
module reconvergence_stack_proof
  import scheduler_pkg::*;
(
  input logic   clk_i,
  input slot_t  choose_slot_i,
  input logic   clear_i,
  input logic   push_i,
  input entry_t entry_i,
  input logic   pop_i
);
  localparam int unsigned RingBits = $clog2(StackEntries);

  logic rst_n = 1'b0;
  // These hold whatever they power up with, so the proof is of every value.
  slot_t slot;
  depth_t index;
  always_ff @(posedge clk_i) {rst_n, slot, index} <= {1'b1, slot, index};

  slot_t plan_slot;
  logic empty, top_on_chip;
  entry_t entry;
  stack_request_e request;
  depth_t request_index;

  reconvergence_stack dut (
    .clk_i,
    .rst_ni         (rst_n),
    .choose_i       (1'b1),
    .choose_slot_i,
    .slot_i         (plan_slot),
    .empty_o        (empty),
    .top_on_chip_o  (top_on_chip),
    .clear_i,
    .push_i,
    .pop_i,
    .pushed_i       (entry_i),
    .entry_o        (entry),
    .request_o      (request),
    .request_index_o(request_index)
  );

  logic ours, cleared, commits, pushes_it, pops_it, was_on_chip;
  depth_t depth, stored_depth, on_chip;
  entry_t pushed, in_memory_q, in_memory, in_ring;
  logic [RingBits:0] stored_on_chip;
  (* keep *) logic [SlotBits+RingBits-1:0] address;

  assign ours = plan_slot == slot;
  assign {stored_depth, stored_on_chip} = dut.u_levels.u_ram.words_q[slot];
  assign on_chip = depth_t'(stored_on_chip);
  assign address = {slot, index[RingBits-1:0]};
  assign in_ring = dut.u_entries.words_q[address];
  assign in_memory = commits && request == SpillRequest && request_index == index ? entry :
      in_memory_q;

  always_ff @(posedge clk_i) begin
    plan_slot <= choose_slot_i;
    cleared <= rst_n && (cleared || ours && clear_i);
    if (ours) depth <= clear_i ? '0 : depth + depth_t'(push_i) - depth_t'(pop_i);
    commits <= ours;
    pushes_it <= cleared && ours && push_i && depth == index;
    pops_it <= cleared && ours && pop_i && depth == index + 1'b1;
    was_on_chip <= top_on_chip;
    if (pushes_it) pushed <= entry_i;
    in_memory_q <= in_memory;
  end

  always_comb begin
    assume ($countones({clear_i, push_i, pop_i}) <= 1 && (rst_n || !(clear_i || push_i || pop_i)));
    assume (!(pop_i && empty) && !(ours && push_i && &depth));
    assume (!(ours && pop_i && commits && dut.writes_q));
    if (rst_n && cleared) begin
      KnowsWhenEmpty : assert (!ours || empty == (depth == '0));
      PopYieldsWhatWasPushed :
      assert (!pops_it || (was_on_chip ? entry == pushed :
              request == FillRequest && request_index == index && in_memory == pushed));
      InvariantDepth :
      assert (stored_depth == depth && on_chip <= StackEntries && on_chip <= depth);
      InvariantEntryIsKept :
      assert (index >= depth || pushes_it ||
              pushed == (index >= depth - on_chip ? in_ring : in_memory));

      EntryIsPopped : cover (pops_it && index != '0);
      EntryIsSpilled : cover (index < depth - on_chip);
    end
  end
endmodule
