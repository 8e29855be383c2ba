// One of the SFU's eight lanes: an FP32 multiplier, whose last three stages also normalise and
// round the value of a function.
//
//   Decode                 takes the operands, which then wait for three stages
//   Multiply               fp_fma_terms unpacks them
//   Combine, Sum           multiplier
//   Normalise              fp_normaliser, of the product or of the function's value
//   Denormalise, Round     sfu_denormaliser and fp_rounder
module sfu_lane
  import alu_pkg::*;
  import fp_pkg::*;
  import sfu_pkg::*;
(
  input  logic                           clk_i,
  // From the SFU's control, for the beat in each stage
  input  logic         [Round:Decode]    multiplies_i,
  input  logic         [Round:Normalise] finishes_function_i,
  // Each stage reads only its own part.
  // verilator lint_off UNUSEDSIGNAL
  // verilator tracing_off
  input  sfu_control_t [Round:Reduce]    control_i,
  // verilator tracing_on
  // verilator lint_on UNUSEDSIGNAL
  // Into Decode
  input  logic                           active_i,
  input  word_t                          a_i,
  input  word_t                          b_i,
  // Into Normalise, from sfu_interpolator
  input  head_t                          function_head_i,
  input  magnitude_t                     function_i,
  // Out of Round
  output word_t                          result_o
);
  typedef logic [23:0] factor_t;
  localparam int Window = 1 + 2 * $bits(factor_t);
  localparam int Spare = Window - 1 - $bits(magnitude_t);

  logic [63:0] taken_q;
  word_t a_q, b_q;
  factor_t first_factor_q, second_factor_q, unused_addend;
  // A product alone is no sum, and most of this is not read.
  // verilator lint_off UNUSEDSIGNAL
  terms_t terms_q;
  // verilator lint_on UNUSEDSIGNAL
  logic [Window-2:0] product_q;
  head_t product_head_q, normal_head_q, head_q;
  logic [25:0] normal_q, significand_q;

  always_ff @(posedge clk_i) if (multiplies_i[Decode] && active_i) taken_q <= {a_i, b_i};

  delay_line #(.data_t(logic [63:0]), .Stages(3)) operands_wait (
    .clk_i,
    .enable_i(multiplies_i[Square:Reduce]),
    .data_i  (taken_q),
    .data_o  ({a_q, b_q})
  );

  fp_fma_terms #(.Format(Single)) terms (
    .clk_i,
    .enable_i (multiplies_i[Multiply]),
    .control_i('{
      multiplies: 1,
      flush: control_i[Multiply].flush,
      negate_a: control_i[Multiply].negate,
      default: 0
    }),
    .a_i      (a_q),
    .b_i      (b_q),
    .c_i      ('0),
    .terms_o  (terms_q),
    .addend_o (unused_addend)
  );

  always_ff @(posedge clk_i) begin
    if (multiplies_i[Multiply]) begin
      first_factor_q  <= {a_q[30:23] != 0, a_q[22:0]};
      second_factor_q <= {b_q[30:23] != 0, b_q[22:0]};
    end
  end

  multiplier #(.WidthA(24), .WidthB(24), .PieceA(24), .PieceB(6)) multiplier (
    .clk_i,
    .multiply_i(multiplies_i[Combine]),
    .combine_i (multiplies_i[Sum]),
    .a_i       (first_factor_q),
    .b_i       (second_factor_q),
    .product_o (product_q)
  );

  delay_line #(.data_t(head_t), .Stages(2)) head_wait (
    .clk_i,
    .enable_i(multiplies_i[Sum:Combine]),
    .data_i  ('{
      kind: terms_q.addend.kind == Finite && !terms_q.product.exists ? Zero : terms_q.addend.kind,
      negative: terms_q.addend.negative,  // a multiply adds a zero of the product's sign
      zero_is_positive: 0,
      exponent: terms_q.product_exponent
    }),
    .data_o  (product_head_q)
  );

  fp_normaliser #(.Window(Window), .Precision(24)) normaliser (
    .clk_i,
    .enable_i     (multiplies_i[Normalise] || finishes_function_i[Normalise]),
    .limit_i      ('0),
    .head_i       (multiplies_i[Normalise] ? product_head_q : function_head_i),
    .magnitude_i  ({1'b0, multiplies_i[Normalise] ? product_q : {function_i, Spare'(0)}}),
    .head_o       (normal_head_q),
    .significand_o(normal_q)
  );

  sfu_denormaliser denormaliser (
    .clk_i,
    .enable_i     (multiplies_i[Denormalise] || finishes_function_i[Denormalise]),
    .flush_i      (control_i[Denormalise].flush),
    .head_i       (normal_head_q),
    .significand_i(normal_q),
    .head_o       (head_q),
    .significand_o(significand_q)
  );

  fp_rounder #(.Format(Single), .Second(UpperDouble)) rounder (
    .clk_i,
    .enable_i     (multiplies_i[Round] || finishes_function_i[Round]),
    .format_i     (control_i[Round].format),
    .rounding_i   (control_i[Round].rounding),
    .flush_i      (control_i[Round].flush),
    .saturate_i   (control_i[Round].saturate),
    .head_i       (head_q),
    .significand_i(significand_q),
    .result_o
  );
endmodule
