// Fused multiply-add in any binary format, over several lanes. The first stage multiplies, aligns
// and adds; the second normalises and rounds once. alu_pipeline says when each stage loads.
// A beat that is not selected is the block's own to compute, and shares only the result register.
module fma_pipe
  import isa_pkg::*;
  import alu_pkg::*;
  import fp_pkg::*;
  import fma_pkg::*;
#(
  parameter format_t Format = Single,
  parameter int unsigned Lanes = 8,
  localparam int Width = 1 + int'(Format.exponent_bits) + int'(Format.fraction_bits)
) (
  input  logic                                clk_i,
  // First stage
  input  logic                                load_first_i,
  input  logic                                selected_i,
  input  instruction_t                        instruction_i,
  input  logic         [Lanes-1:0]            active_i,
  input  logic         [Lanes-1:0][Width-1:0] a_i,
  input  logic         [Lanes-1:0][Width-1:0] b_i,
  input  logic         [Lanes-1:0][Width-1:0] c_i,
  // Second stage
  input  logic                                load_second_i,
  input  logic         [Lanes-1:0][Width-1:0] other_i,
  // verilator tracing_off
  output logic         [Lanes-1:0][Width-1:0] result_o  // waveforms have it as the block's own port
  // verilator tracing_on
);
  localparam int Precision = int'(Format.fraction_bits) + 1;
  // A carry, the exact product, and a sticky bit. That is enough: a term loses bits in alignment
  // only when it is so much the smaller that the sum cannot cancel by more than one place.
  localparam int SumBits = 2 * Precision + 2;

  // Twice the range of the format, subnormals included. The spare bit makes FP32's sum_t 64.
  typedef logic signed [Format.exponent_bits+2:0] exponent_t;
  typedef logic [Width-1:0] float_t;
  typedef logic [SumBits-1:0] magnitude_t;

  // What the first stage leaves: magnitude * 2^(exponent + 2 - SumBits), not yet normalised.
  typedef struct packed {
    logic is_final;  // the magnitude's low bits are the result: a NaN, an infinity or a zero
    logic negative;
    logic loses_sign_if_flushed;
    exponent_t exponent;
    magnitude_t magnitude;
  } sum_t;

  function automatic logic [Precision-1:0] significand(logic [63:0] value);
    return Precision'(significand_of(Format, value) >> (64 - Precision));
  endfunction

  function automatic magnitude_t align(magnitude_t term, int distance);
    magnitude_t shifted = term >> distance;
    return shifted | SumBits'(shifted << distance != term);
  endfunction

  function automatic sum_t final_sum(float_t result);
    return '{is_final: 1'b1, magnitude: SumBits'(result), default: '0};
  endfunction

  // The result when an operand is infinite or a NaN.
  function automatic float_t beyond_finite(logic [63:0] a, logic [63:0] b, logic [63:0] c);
    logic [63:0] invalid = nan_from(Format, sign_bit(Format) | infinity(Format));
    logic [63:0] product = (a ^ b) & sign_bit(Format) | infinity(Format);
    // verilator lint_off UNUSEDSIGNAL
    logic [63:0] result;
    // verilator lint_on UNUSEDSIGNAL
    if (is_nan(Format, b)) result = nan_from(Format, b);
    else if (is_nan(Format, c)) result = nan_from(Format, c);
    else if (is_nan(Format, a)) result = nan_from(Format, a);
    else if (is_finite(Format, a) && is_finite(Format, b)) result = c;
    else if (magnitude_of(Format, a) == 0 || magnitude_of(Format, b) == 0) result = invalid;
    else if (is_finite(Format, c) || c == product) result = product;
    else result = invalid;
    return Width'(result);
  endfunction

  // a * b + c, all finite.
  function automatic sum_t finite_sum(logic [63:0] a, logic [63:0] b, logic [63:0] c,
                                      logic cuts_product, rounding_e rounding);
    logic product_negative = is_negative(Format, a ^ b);
    logic subtracts = product_negative != is_negative(Format, c);
    // Both terms start just below the carry bit, and their exponents are that place's.
    magnitude_t product = SumBits'(significand(a)) * SumBits'(significand(b)) << 1;
    magnitude_t addend = SumBits'(significand(c)) << (Precision + 1);
    int product_exponent = exponent_of(Format, a) + exponent_of(Format, b) + 1;
    int addend_exponent = exponent_of(Format, c);
    int distance = product_exponent - addend_exponent;
    // A zero term has no exponent to speak of, and is always the one that is shifted.
    logic addend_leads = product == 0 || addend != 0 && distance[31];
    logic borrows;
    magnitude_t trailing, total;
    sum_t sum;

    if (cuts_product && addend != 0)
      product &= {SumBits{1'b1}} << (Precision + int'(product[SumBits-2]));
    trailing = align(addend_leads ? product : addend, addend_leads ? -distance : distance);

    total = addend_leads ? addend : product;
    total += (trailing ^ {SumBits{subtracts}}) + SumBits'(subtracts);
    borrows = subtracts & total[SumBits-1];
    sum.is_final = 1'b0;
    sum.negative = product_negative ^ (subtracts & addend_leads) ^ borrows;
    // The 1.x mad adds a zero to the rounded product, and -0 + +0 is +0.
    sum.loses_sign_if_flushed = cuts_product && c == 0;
    sum.exponent = exponent_t'(addend_leads ? addend_exponent : product_exponent);
    sum.magnitude = (total ^ {SumBits{borrows}}) + SumBits'(borrows);
    CancelsToZero: cover (total == 0 && product != 0);
    CancelsToMinusZero: cover (total == 0 && product != 0 && rounding == RoundingRm);
    if (total == 0)
      sum = final_sum({subtracts ? rounding == RoundingRm : product_negative, (Width - 1)'(0)});
    return sum;
  endfunction

  // An add multiplies by one, and a multiply adds a zero of the product's sign.
  // verilator lint_off UNUSEDSIGNAL
  function automatic sum_t multiply_add(fma_control_t control, float_t a_in, float_t b_in,
                                        float_t c_in);
    logic [63:0] a = modify(Format, 64'(a_in), control.flush, control.abs_a, control.negate_a);
    logic [63:0] b = one(Format);
    logic [63:0] c = 64'(b_in);
    if (control.multiplies) begin
      b = modify(Format, 64'(b_in), control.flush, 1'b0, 1'b0);
      c = control.adds_c ? 64'(c_in) : (a ^ b) & sign_bit(Format);
    end
    c = modify(Format, c, control.flush, control.abs_addend, control.negate_addend);
    if (is_finite(Format, a) && is_finite(Format, b) && is_finite(Format, c))
      multiply_add = finite_sum(a, b, c, control.cuts_product, control.rounding);
    else multiply_add = final_sum(beyond_finite(a, b, c));
  endfunction
  // verilator lint_on UNUSEDSIGNAL

  function automatic float_t normalise_and_round(sum_t sum, rounding_e rounding, logic flush);
    int exponent = int'(sum.exponent) + 1;
    logic [63:0] upper, lower;
    int zeros;
    float_t result;
    {upper, lower} = {sum.magnitude, (128 - SumBits)'(0)};
    if (Format == Double && upper == 0) begin
      upper = lower;
      lower = '0;
      exponent -= 64;
    end
    zeros = leading_zeros(upper);
    upper = upper << zeros | lower >> (64 - zeros) | 64'(lower << zeros != 0);
    result = Width'(round(Format, sum.negative, exponent - zeros, upper, rounding, flush));
    if (sum.is_final) result = sum.magnitude[Width-1:0];
    else if (sum.loses_sign_if_flushed && result[Width-2:0] == 0) result = '0;
    return result;
  endfunction

  sum_t [Lanes-1:0] sum_q;
  logic [Lanes-1:0] active_q;
  rounding_e rounding_q;
  logic selected_q, flush_q, saturate_q;

  // Waveforms leave out the temporaries below.
  // verilator tracing_off
  always_ff @(posedge clk_i) begin
    if (load_second_i && !selected_q) result_o <= other_i;
    if (load_second_i && selected_q) begin
      for (int lane = 0; lane < Lanes; lane++) begin
        if (active_q[lane]) begin
          automatic float_t result = normalise_and_round(sum_q[lane], rounding_q, flush_q);
          result_o[lane] <= saturate_q ? Width'(saturate(Format, 64'(result))) : result;
        end
      end
    end
    if (load_first_i) selected_q <= selected_i;
    if (load_first_i && selected_i) begin
      automatic fma_control_t control = fma_control(instruction_i);
      for (int lane = 0; lane < Lanes; lane++) begin
        if (active_i[lane]) sum_q[lane] <= multiply_add(control, a_i[lane], b_i[lane], c_i[lane]);
      end
      active_q   <= active_i;
      rounding_q <= control.rounding;
      flush_q    <= control.flush;
      saturate_q <= control.saturate;
    end
  end

`ifdef COVERAGE
  for (genvar lane = 0; lane < Lanes; lane++) begin : lanes
    fma_coverpoints #(.Format(Format)) u_coverpoints (
      .clk_i,
      .takes_i    (load_first_i && selected_i && active_i[lane]),
      .a_i        (64'(a_i[lane])),
      .rounds_i   (load_second_i && selected_q && active_q[lane] && !sum_q[lane].is_final),
      .negative_i (sum_q[lane].negative),
      .exponent_i (int'(sum_q[lane].exponent) + 1),
      .magnitude_i({sum_q[lane].magnitude, (128 - SumBits)'(0)}),
      .rounding_i (rounding_q),
      .flush_i    (flush_q)
    );
  end
`endif
endmodule
