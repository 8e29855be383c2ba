// A stack for each warp, of which one is pushed, popped or cleared a clock. The top Entries of each
// stay on chip, in a ring. A push onto a full ring spills the entry that it overwrites; a pop from
// an empty ring asks for a fill, and the entry comes back to the flow unit, not to the ring.
module reconvergence_stack
  import scheduler_pkg::*;
#(
  parameter int unsigned Entries = 8
) (
  input  logic           clk_i,
  input  logic           rst_ni,
  // From the flow unit and back
  input  slot_t          slot_i,
  input  logic           clear_i,
  input  logic           push_i,
  input  entry_t         push_entry_i,
  input  logic           pop_i,
  output logic           empty_o,
  output logic           top_on_chip_o,
  output entry_t         top_o,
  // To memory
  output stack_request_e request_o,
  output depth_t         request_index_o,
  output entry_t         spill_entry_o
);
  localparam int unsigned RingBits = $clog2(Entries);
  typedef logic [RingBits:0] count_t;

  entry_t entries_q[Slots*Entries];
  depth_t depth_q[Slots];
  count_t on_chip_q[Slots];

  depth_t depth, top_index;
  count_t on_chip;
  logic full;

  assign depth = depth_q[slot_i];
  assign on_chip = on_chip_q[slot_i];
  assign top_index = depth - depth_t'(1);
  assign full = on_chip == count_t'(Entries);

  assign empty_o = depth == '0;
  assign top_on_chip_o = on_chip != '0;
  assign top_o = entries_q[{slot_i, top_index[RingBits-1:0]}];

  assign request_o = push_i && full ? SpillRequest :
      pop_i && !top_on_chip_o ? FillRequest : NoRequest;
  assign request_index_o = push_i ? depth - depth_t'(Entries) : top_index;
  assign spill_entry_o = entries_q[{slot_i, depth[RingBits-1:0]}];

  always_ff @(posedge clk_i) begin
    if (clear_i) begin
      depth_q[slot_i]   <= '0;
      on_chip_q[slot_i] <= '0;
    end else if (push_i) begin
      entries_q[{slot_i, depth[RingBits-1:0]}] <= push_entry_i;
      depth_q[slot_i] <= depth + depth_t'(1);
      on_chip_q[slot_i] <= on_chip + count_t'(!full);
    end else if (pop_i) begin
      depth_q[slot_i]   <= top_index;
      on_chip_q[slot_i] <= on_chip - count_t'(top_on_chip_o);
    end
  end

  NoPopWhenEmpty: assert property (@(posedge clk_i) disable iff (!rst_ni) !(pop_i && empty_o));
  DepthNeverWraps: assert property (@(posedge clk_i) disable iff (!rst_ni) !(push_i && &depth));

  StackSpills: cover property (@(posedge clk_i) request_o == SpillRequest);
  StackFills: cover property (@(posedge clk_i) request_o == FillRequest);
  PushAboveSpilledEntries: cover property (@(posedge clk_i) push_i && !empty_o && !top_on_chip_o);
endmodule
