// A stack for each warp. The top StackEntries of each stay on chip, in a ring. A push onto a full
// ring spills the entry that it overwrites; a pop from an empty ring asks for a fill, and the entry
// comes back to the flow unit, not to the ring.
//
// It takes one operation a clock, in step with the flow unit's three stages:
//
//   choose   reads the warp's level
//   plan     clears, pushes or pops, and reads the entry that is popped or overwritten
//   commit   shows that entry and any request, and writes the pushed one
//
// A warp's pop must not come in the clock after its push.
module reconvergence_stack
  import scheduler_pkg::*;
(
  input  logic           clk_i,
  input  logic           rst_ni,
  // Choose
  input  logic           choose_i,
  input  slot_t          choose_slot_i,
  // Plan
  input  slot_t          slot_i,
  output logic           empty_o,
  output logic           top_on_chip_o,
  input  logic           clear_i,
  input  logic           push_i,
  input  logic           pop_i,
  // Commit
  input  entry_t         pushed_i,
  output entry_t         entry_o,
  output stack_request_e request_o,
  output depth_t         request_index_o
);
  localparam int unsigned RingBits = $clog2(StackEntries);
  typedef logic [RingBits:0] count_t;
  typedef logic [SlotBits+RingBits-1:0] address_t;

  typedef struct packed {
    depth_t depth;
    count_t on_chip;
  } level_t;

  level_t level, level_d;
  depth_t top_index;
  address_t address, address_q;
  logic full, writes_q;

  write_through_ram #(.Words(Slots), .word_t(level_t)) u_levels (
    .clk_i,
    .write_i        (clear_i || push_i || pop_i),
    .write_address_i(slot_i),
    .write_word_i   (level_d),
    .read_i         (choose_i),
    .read_address_i (choose_slot_i),
    .read_word_o    (level)
  );

  assign empty_o = level.depth == '0;
  assign top_on_chip_o = level.on_chip != '0;
  assign full = level.on_chip == count_t'(StackEntries);
  assign top_index = level.depth - depth_t'(1);
  assign address = {slot_i, RingBits'(pop_i ? top_index : level.depth)};

  always_comb begin
    if (clear_i) level_d = '0;
    else if (pop_i) level_d = '{top_index, level.on_chip - count_t'(top_on_chip_o)};
    else level_d = '{level.depth + depth_t'(1), level.on_chip + count_t'(!full)};
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) request_o <= NoRequest;
    else if (push_i && full) request_o <= SpillRequest;
    else if (pop_i && !top_on_chip_o) request_o <= FillRequest;
    else request_o <= NoRequest;

    writes_q <= push_i;
    if (push_i || pop_i) begin
      address_q <= address;
      request_index_o <= pop_i ? top_index : level.depth - depth_t'(StackEntries);
    end
  end

  ram #(.Words(Slots * StackEntries), .word_t(entry_t)) u_entries (
    .clk_i,
    .write_i        (writes_q),
    .write_address_i(address_q),
    .write_word_i   (pushed_i),
    .read_i         (push_i || pop_i),
    .read_address_i (address),
    .read_word_o    (entry_o)
  );

  NoPopWhenEmpty: assert property (@(posedge clk_i) disable iff (!rst_ni) !(pop_i && empty_o));
  DepthNeverWraps: assert property (@(posedge clk_i) disable iff (!rst_ni)
      !(push_i && &level.depth));

`ifdef COVERAGE
  // verilator coverage_off
  StackSpills: cover property (@(posedge clk_i) request_o == SpillRequest);
  StackFills: cover property (@(posedge clk_i) request_o == FillRequest);
  StackIsDeep: cover property (@(posedge clk_i) request_o == FillRequest && request_index_o > 255);
  PushAboveSpilledEntries: cover property (@(posedge clk_i) push_i && !empty_o && !top_on_chip_o);
  // verilator coverage_on
`endif
endmodule
