// Evaluates a parabola from the tables that sfu_tables.py writes, and adds a whole number to it.
// Latency 5.
//
//   Lookup     reads the segment's coefficients
//   Square     sfu_squarer, which began in Lookup, squares the offset within the segment
//   Multiply   slope * offset, and curve * square: the partial products
//   Combine    their sums
//   Sum        adds both to the base, and takes the magnitude
module sfu_interpolator
  import fp_pkg::*;
  import sfu_tables_pkg::*;
  import sfu_pkg::*;
(
  input  logic              clk_i,
  input  logic [Sum:Lookup] enable_i,
  input  argument_t         argument_i,
  input  whole_t            whole_i,
  input  head_t             head_i,
  output head_t             head_o,
  output magnitude_t        magnitude_o
);
  typedef logic [$bits(magnitude_t):0] total_t;
  typedef logic [SfuBaseBits-1:0] base_t;

  // The places that each product has beyond the base's.
  localparam int LinearExcess = SfuSlopePlaces + SfuOffsetBits - SfuBasePlaces;
  localparam int QuadraticExcess = SfuCurvePlaces + SfuSquareBits - SfuBasePlaces;

  // What waits for the Sum stage.
  typedef struct packed {
    head_t head;
    whole_t whole;
    logic falls, bends_down;
  } rest_t;

  sfu_row_t read_q, row_q;
  logic [SfuOffsetBits-1:0] offset_q;
  logic [SfuSquareBits-1:0] square_q;
  logic [SfuSlopeBits+SfuOffsetBits-1:0] linear_q;
  logic [SfuCurveBits+SfuSquareBits-1:0] quadratic_q;
  base_t base_q;
  rest_t rest_q;

  always_ff @(posedge clk_i) begin
    if (enable_i[Lookup]) read_q <= SfuRows[{argument_i.table_name, argument_i.segment}];
  end

  always_ff @(posedge clk_i) if (enable_i[Square]) row_q <= read_q;

  sfu_squarer #(.Width(SfuSquareBits)) squarer (
    .clk_i,
    .enable_i(enable_i[Square:Lookup]),
    .x_i     (argument_i.offset[SfuOffsetBits-1-:SfuSquareBits]),
    .square_o(square_q)
  );

  delay_line #(.data_t(logic [SfuOffsetBits-1:0]), .Stages(2)) offset_wait (
    .clk_i,
    .enable_i(enable_i[Square:Lookup]),
    .data_i  (argument_i.offset),
    .data_o  (offset_q)
  );

  multiplier #(
    .WidthA(SfuSlopeBits),
    .WidthB(SfuOffsetBits),
    .PieceA(7),
    .PieceB(SfuOffsetBits)
  ) linear (
    .clk_i,
    .multiply_i(enable_i[Multiply]),
    .combine_i (enable_i[Combine]),
    .a_i       (row_q.slope),
    .b_i       (offset_q),
    .product_o (linear_q)
  );

  multiplier #(
    .WidthA(SfuCurveBits),
    .WidthB(SfuSquareBits),
    .PieceA(6),
    .PieceB(SfuSquareBits)
  ) quadratic (
    .clk_i,
    .multiply_i(enable_i[Multiply]),
    .combine_i (enable_i[Combine]),
    .a_i       (row_q.curve),
    .b_i       (square_q),
    .product_o (quadratic_q)
  );

  delay_line #(.data_t(base_t), .Stages(2)) base_wait (
    .clk_i,
    .enable_i(enable_i[Combine:Multiply]),
    .data_i  (row_q.base),
    .data_o  (base_q)
  );

  delay_line #(.data_t(rest_t), .Stages(4)) rest_wait (
    .clk_i,
    .enable_i(enable_i[Combine:Lookup]),
    .data_i  ('{
      head: head_i,
      whole: whole_i,
      falls: SfuFalling[5'(argument_i.table_name)],
      bends_down: SfuBendingDown[5'(argument_i.table_name)]
    }),
    .data_o  (rest_q)
  );

  always_ff @(posedge clk_i) begin
    if (enable_i[Sum]) begin
      automatic total_t first = total_t'(linear_q) >> LinearExcess;
      automatic total_t second = total_t'(quadratic_q) >> QuadraticExcess;
      automatic total_t total = {rest_q.whole, SfuBasePlaces'(0)} + total_t'(base_q) +
          (rest_q.falls ? ~first : first) + total_t'(rest_q.falls) +
          (rest_q.bends_down ? ~second : second) + total_t'(rest_q.bends_down);
      automatic logic below_zero = total[$high(total)];
      automatic head_t head = rest_q.head;
      if (head.kind == Finite) head.negative ^= below_zero;
      head_o <= head;
      // The ones' complement is short by a place that lies below the tables' error.
      magnitude_o <= magnitude_t'(below_zero ? ~total : total);
    end
  end
endmodule
