// At any depth, a pop yields the entry that was last pushed at that depth for that warp: from the
// chip, or by a fill from the place to which it was spilled.
module reconvergence_stack_proof
  import scheduler_pkg::*;
(
  input logic   clk_i,
  input slot_t  slot_i,
  input logic   clear_i,
  input logic   push_i,
  input entry_t entry_i,
  input logic   pop_i
);
  logic rst_n = 1'b0;
  // These hold whatever they power up with, so the proof is of every value.
  slot_t slot;
  depth_t index;
  always_ff @(posedge clk_i) {rst_n, slot, index} <= {1'b1, slot, index};

  logic empty, top_on_chip;
  entry_t top, spill_entry;
  stack_request_e request;
  depth_t request_index;

  reconvergence_stack dut (
    .clk_i,
    .rst_ni         (rst_n),
    .slot_i,
    .clear_i,
    .push_i,
    .push_entry_i   (entry_i),
    .pop_i,
    .empty_o        (empty),
    .top_on_chip_o  (top_on_chip),
    .top_o          (top),
    .request_o      (request),
    .request_index_o(request_index),
    .spill_entry_o  (spill_entry)
  );

  logic chosen, cleared, pops_it;
  depth_t depth, on_chip;
  entry_t pushed, in_memory;

  assign chosen = slot_i == slot;
  assign pops_it = cleared && chosen && pop_i && depth == index + 1'b1;
  assign on_chip = depth_t'(dut.on_chip_q[slot]);

  always_ff @(posedge clk_i) begin
    cleared <= rst_n && (cleared || chosen && clear_i);
    if (chosen) begin
      depth <= clear_i ? '0 : depth + depth_t'(push_i) - depth_t'(pop_i);
      if (push_i && depth == index) pushed <= entry_i;
      if (request == SpillRequest && request_index == index) in_memory <= spill_entry;
    end
  end

  always_comb begin
    assume ($countones({clear_i, push_i, pop_i}) <= 1);
    assume (!(pop_i && empty) && !(chosen && push_i && &depth));
    if (rst_n && cleared) begin
      KnowsWhenEmpty : assert (!chosen || empty == (depth == '0));
      PopYieldsWhatWasPushed :
      assert (!pops_it || (top_on_chip ? top == pushed :
              request == FillRequest && request_index == index && in_memory == pushed));
      InvariantDepth : assert (dut.depth_q[slot] == depth && on_chip <= 8 && on_chip <= depth);
      InvariantEntryIsKept :
      assert (index >= depth || pushed ==
              (index >= depth - on_chip ? dut.entries_q[{slot, index[2:0]}] : in_memory));

      EntryIsPopped : cover (pops_it && index != '0);
      EntryIsSpilled : cover (index < depth - on_chip);
    end
  end
endmodule
