// One lane's floating-point arithmetic and conversions, for FP32 or FP64. Every instruction is a
// sum of two terms, a product and an addend, and is rounded once. The multiplier lies outside,
// because a slice shares it with integers.
//
//   Prepare     fp_fma_terms or fp_conversion_terms
//   Multiply    fp_exponents
//   Combine     waits for the product
//   Align       fp_aligner
//   Add         fp_adder
//   Normalise   fp_normaliser, or fp_to_integer
//   Round       fp_rounder
module fp_datapath
  import fp_pkg::*;
  import lane_pkg::*;
#(
  parameter format_e Format = Single,
  localparam int Width = bits_of(Format),
  localparam int Precision = fraction_bits(Format) + 1
) (
  input  logic                        clk_i,
  // Each stage reads only its own part of these.
  // verilator lint_off UNUSEDSIGNAL
  // verilator tracing_off
  input  enables_t                    enable_i,
  input  fp_control_t [Round:Prepare] control_i,
  // verilator tracing_on
  // verilator lint_on UNUSEDSIGNAL
  // Into Prepare
  input  fma_control_t                fma_i,
  input  conversion_control_t         conversion_i,
  input  logic [Width-1:0]            a_i,
  input  logic [Width-1:0]            b_i,
  input  logic [Width-1:0]            c_i,
  // Into Align: the product of the factors' significands
  input  logic [2*Precision-1:0]      product_i,
  // Out of Normalise
  output logic [Width-1:0]            integer_o,
  // Out of Round
  output logic [Width-1:0]            float_o
);
  localparam int Window = window_bits(Format);

  typedef logic [Width-1:0] addend_t;
  typedef logic [Window-1:0] window_t;

  terms_t fma_terms_q, conversion_terms_q;
  logic [Precision-1:0] fma_addend_q;
  addend_t conversion_addend_q, addend_q;
  alignment_t compared_q, alignment_q;
  head_t aligned_head_q, sum_head_q, normal_head_q;
  logic subtracts_q;
  window_t leading_q, trailing_q, sum_q, limit_q;
  logic [Precision+1:0] significand_q;

  fp_fma_terms #(.Format(Format)) fma_terms (
    .clk_i,
    .enable_i (enable_i.floating[Prepare] && !control_i[Prepare].converts),
    .control_i(fma_i),
    .a_i,
    .b_i,
    .c_i,
    .terms_o  (fma_terms_q),
    .addend_o (fma_addend_q)
  );

  fp_conversion_terms #(.Format(Format)) conversion_terms (
    .clk_i,
    .enable_i (enable_i.floating[Prepare] && control_i[Prepare].converts),
    .control_i(conversion_i),
    .operand_i(b_i),
    .terms_o  (conversion_terms_q),
    .addend_o (conversion_addend_q)
  );

  fp_exponents exponents (
    .clk_i,
    .enable_i   (enable_i.floating[Multiply]),
    .terms_i    (control_i[Multiply].converts ? conversion_terms_q : fma_terms_q),
    .alignment_o(compared_q)
  );

  always_ff @(posedge clk_i) if (enable_i.floating[Combine]) alignment_q <= compared_q;

  delay_line #(.data_t(addend_t), .Stages(2)) addend (
    .clk_i,
    .enable_i(enable_i.floating[Combine:Multiply]),
    .data_i  (control_i[Multiply].converts ? conversion_addend_q :
                                             {fma_addend_q, (Width - Precision)'(0)}),
    .data_o  (addend_q)
  );

  fp_aligner #(.Format(Format)) aligner (
    .clk_i,
    .enable_i   (enable_i.floating[Align]),
    .alignment_i(alignment_q),
    .product_i,
    .addend_i   (addend_q),
    .head_o     (aligned_head_q),
    .subtracts_o(subtracts_q),
    .leading_o  (leading_q),
    .trailing_o (trailing_q)
  );

  fp_adder #(.Format(Format)) adder (
    .clk_i,
    .enable_i   (enable_i.floating[Add]),
    .to_whole_i (control_i[Add].to_whole),
    .rounding_i (control_i[Add].rounding),
    .head_i     (aligned_head_q),
    .subtracts_i(subtracts_q),
    .leading_i  (leading_q),
    .trailing_i (trailing_q),
    .head_o     (sum_head_q),
    .magnitude_o(sum_q)
  );

  // The normaliser must stop at the lowest exponent, which leaves a subnormal as it should be. A
  // result that may be flushed is rounded as if the exponent had no limit. It goes one place
  // further, as only that binade can still round up to a normal number.
  always_ff @(posedge clk_i) begin
    if (enable_i.rounder[Add]) begin
      limit_q <= {!control_i[Add].flush, control_i[Add].flush, (Window - 2)'(0)} >>
          aligned_head_q.exponent;
    end
  end

  fp_to_integer #(.Format(Format)) to_integer (
    .clk_i,
    .enable_i   (enable_i.to_integer[Normalise]),
    .type_i     (control_i[Normalise].integer_type),
    .to_power_i (control_i[Normalise].to_power),
    .kind_i     (sum_head_q.kind),
    .negative_i (sum_head_q.negative),
    .exponent_i (sum_head_q.exponent),
    .magnitude_i(sum_q[Window-1-:Width+1]),
    .result_o   (integer_o)
  );

  fp_normaliser #(.Window(Window), .Precision(Precision)) normaliser (
    .clk_i,
    .enable_i     (enable_i.rounder[Normalise]),
    .head_i       (sum_head_q),
    .magnitude_i  (sum_q),
    .limit_i      (limit_q),
    .head_o       (normal_head_q),
    .significand_o(significand_q)
  );

  fp_rounder #(
    .Format(Format),
    .Second(Half),
    .Third (Format == Double ? Single : Half)
  ) rounder (
    .clk_i,
    .enable_i     (enable_i.rounder[Round]),
    .format_i     (control_i[Round].format),
    .rounding_i   (control_i[Round].rounding),
    .flush_i      (control_i[Round].flush),
    .saturate_i   (control_i[Round].saturate),
    .head_i       (normal_head_q),
    .significand_i(significand_q),
    .result_o     (float_o)
  );

`ifdef COVERAGE
  fp_coverpoints #(.Format(Format)) coverpoints (
    .clk_i,
    .takes_i      (enable_i.floating[Prepare] && !control_i[Prepare].converts),
    .a_i          (a_i[Width-2:0]),
    .rounds_i     (enable_i.rounder[Round] && !control_i[Round].converts),
    .rounding_i   (control_i[Round].rounding),
    .flush_i      (control_i[Round].flush),
    .head_i       (normal_head_q),
    .significand_i(significand_q)
  );

  always_ff @(posedge clk_i) begin
    if (enable_i.floating[Add] && subtracts_q) begin
      MostBitsCancel: cover (leading_q[Window-2] && leading_q != trailing_q &&
                             (leading_q ^ trailing_q) >> (Window - Precision / 2) == 0);
    end
  end
`endif
endmodule
