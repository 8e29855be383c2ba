// Unpacks the operands of an add, a multiply or a multiply-add into the two terms of a sum, and
// settles infinities and NaNs. The factors' significands go to the multiplier beside it. Subnormals
// are not normalised. An add multiplies by one, and a multiply adds a zero of the product's sign.
// Latency 1.
module fp_fma_terms
  import fp_pkg::*;
#(
  parameter format_e Format = Single,
  localparam int Width = bits_of(Format)
) (
  input  logic             clk_i,
  input  logic             enable_i,
  input  fma_control_t     control_i,
  input  logic [Width-1:0] a_i,
  input  logic [Width-1:0] b_i,
  input  logic [Width-1:0] c_i,
  output terms_t           terms_o,
  output logic [Width-1:0] addend_o  // its significand, aligned to the left
);
  localparam int ExponentBits = exponent_bits(Format);
  localparam int FractionBits = fraction_bits(Format);
  localparam int Bias = bias_of(Format);

  typedef struct packed {
    logic negative;
    logic [ExponentBits-1:0] exponent;
    logic [FractionBits-1:0] fraction;
  } float_t;

  localparam float_t One = '{negative: 0, exponent: ExponentBits'(Bias), fraction: 0};
  localparam float_t Infinity = '{negative: 0, exponent: '1, fraction: 0};
  localparam float_t MinusInfinity = '{negative: 1, exponent: '1, fraction: 0};
  localparam float_t QuietBit = float_t'(1) << (FractionBits - 1);

  // These read only the fields that they need.
  // verilator lint_off UNUSEDSIGNAL
  function automatic logic is_zero(float_t x);
    return x.exponent == 0 && (control_i.flush || x.fraction == 0);
  endfunction

  function automatic logic is_finite(float_t x);
    return x.exponent != '1;
  endfunction

  function automatic logic is_nan(float_t x);
    return !is_finite(x) && x.fraction != 0;
  endfunction

  function automatic exponent_t exponent_of(float_t x);
    return exponent_t'(x.exponent) | exponent_t'(x.exponent == 0);
  endfunction
  // verilator lint_on UNUSEDSIGNAL

  // FP32 has just one NaN. FP64 passes an operand's on, without its modifiers.
  function automatic float_t nan_from(float_t a, float_t b, float_t c);
    if (Format != Double) nan_from = '{negative: 0, default: '1};
    else nan_from = QuietBit | (is_nan(b) ? b : is_nan(c) ? c : is_nan(a) ? a : MinusInfinity);
  endfunction

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      automatic float_t a = a_i;
      automatic float_t b = control_i.multiplies ? b_i : One;
      automatic float_t c = control_i.adds_c ? c_i : control_i.multiplies ? '0 : b_i;
      automatic logic product_negative =
          (a.negative && !control_i.abs_a) ^ control_i.negate_a ^ b.negative;
      automatic logic addend_negative = control_i.multiplies && !control_i.adds_c ?
          product_negative : (c.negative && !control_i.abs_addend) ^ control_i.negate_addend;
      automatic logic has_product = !is_zero(a) && !is_zero(b);
      automatic logic has_addend = !is_zero(c);

      if (is_finite(a) && is_finite(b) && is_finite(c)) begin
        automatic exponent_t product_exponent =
            exponent_of(a) + exponent_of(b) - exponent_t'(Bias - 1);
        terms_o <= '{
          kind: Finite,
          // The 1.x mad adds a zero to the rounded product, and -0 + +0 is +0.
          zero_is_positive: control_i.cuts_product && !has_addend && !addend_negative,
          has_product: has_product,
          cuts_product: control_i.cuts_product && has_addend,
          product_negative: product_negative,
          addend_negative: addend_negative,
          product_exponent: has_product ? product_exponent : LowestExponent,
          addend_exponent: exponent_of(c)
        };
        addend_o <= has_addend ? {c.exponent != 0, c.fraction, ExponentBits'(0)} : '0;
      end else begin
        automatic logic infinite_product = !is_finite(a) || !is_finite(b);
        automatic logic invalid = infinite_product &&
            (!has_product || !is_finite(c) && addend_negative != product_negative);
        automatic logic nan = invalid || is_nan(a) || is_nan(b) || is_nan(c);
        automatic float_t result = nan ? nan_from(a, b, c) :
            (infinite_product ? product_negative : addend_negative) ? MinusInfinity : Infinity;
        terms_o <= '{
          kind: nan ? Nan : Infinite,
          product_negative: result.negative,
          addend_negative: result.negative,
          product_exponent: LowestExponent,
          addend_exponent: HighestExponent,
          default: '0
        };
        addend_o <= {result.exponent != 0, result.fraction, ExponentBits'(0)};
      end
    end
  end
endmodule
