// Unpacks the operands of an add, a multiply or a multiply-add into the two terms of a sum, and
// settles infinities and NaNs. The factors' significands go to the multiplier beside it. Subnormals
// are not normalised. An add multiplies by one, and a multiply adds a zero of the product's sign.
// Latency 1.
module fp_fma_terms
  import fp_pkg::*;
#(
  parameter format_e Format = Single,
  localparam int Width = bits_of(Format),
  localparam int Precision = fraction_bits(Format) + 1
) (
  input  logic                 clk_i,
  input  logic                 enable_i,
  input  fma_control_t         control_i,
  input  logic [Width-1:0]     a_i,
  input  logic [Width-1:0]     b_i,
  input  logic [Width-1:0]     c_i,
  output terms_t               terms_o,
  output logic [Precision-1:0] addend_o  // its significand
);
  localparam int ExponentBits = exponent_bits(Format);
  localparam int FractionBits = fraction_bits(Format);
  localparam int Bias = bias_of(Format);

  typedef struct packed {
    logic negative;
    logic [ExponentBits-1:0] exponent;
    logic [FractionBits-1:0] fraction;
  } float_t;

  typedef struct packed {
    logic [Precision-1:0] addend;
    terms_t terms;
  } unpacked_t;

  localparam float_t One = '{negative: 0, exponent: ExponentBits'(Bias), fraction: 0};
  localparam float_t Infinity = '{negative: 0, exponent: '1, fraction: 0};
  localparam float_t SignBit = '{negative: 1, default: 0};
  localparam float_t QuietBit = float_t'(1) << (FractionBits - 1);

  // These read only the fields that they need.
  // verilator lint_off UNUSEDSIGNAL
  function automatic logic is_zero(float_t x);
    return (x & (control_i.flush ? Infinity : ~SignBit)) == 0;
  endfunction

  function automatic logic is_finite(float_t x);
    return x.exponent != '1;
  endfunction

  function automatic logic is_nan(float_t x);
    return !is_finite(x) && x.fraction != 0;
  endfunction

  function automatic exponent_t exponent_of(float_t x);
    return x.exponent == 0 ? LowestExponent : exponent_t'(x.exponent);
  endfunction

  function automatic unpacked_t finite_terms(float_t a, float_t b, float_t c, logic subtracts,
                                             logic addend_negative);
    logic has_product = !is_zero(a) && !is_zero(b);
    logic has_addend = !is_zero(c);
    unpacked_t out = '0;
    out.terms.product.subtracts = subtracts;
    out.terms.product.exists = has_product;
    out.terms.product_exponent =
        has_product ? exponent_of(a) + exponent_of(b) - exponent_t'(Bias - 1) : LowestExponent;
    out.terms.addend.negative = addend_negative;
    out.terms.addend.exponent = exponent_of(c);
    if (has_addend) out.addend = {c.exponent != 0, c.fraction};
    if (control_i.cuts_product) begin
      out.terms.product.is_cut = has_addend;
      // The 1.x mad adds a zero to the rounded product, and -0 + +0 is +0.
      out.terms.addend.zero_is_positive = !has_addend && !addend_negative;
    end
    return out;
  endfunction

  function automatic unpacked_t beyond_finite(float_t a, float_t b, float_t c, logic subtracts,
                                              logic addend_negative);
    logic infinite_product = !is_finite(a) || !is_finite(b);
    logic invalid = infinite_product && (is_zero(a) || is_zero(b) || !is_finite(c) && subtracts);
    logic nan = invalid || is_nan(a) || is_nan(b) || is_nan(c);
    float_t result = addend_negative ^ (infinite_product && subtracts) ? SignBit : '0;
    unpacked_t out = '0;
    // FP32 has just one NaN. FP64 passes an operand's on, without its modifiers.
    if (nan && Format != Double) result = ~SignBit;
    else if (nan) result = QuietBit | (is_nan(b) ? b : is_nan(c) ? c : is_nan(a) ? a : SignBit);
    out.terms.product_exponent = LowestExponent;
    out.terms.addend.kind = nan ? Nan : Infinite;
    out.terms.addend.negative = result.negative;
    out.terms.addend.exponent = HighestExponent;
    out.addend = {1'b1, result.fraction};
    return out;
  endfunction
  // verilator lint_on UNUSEDSIGNAL

  function automatic unpacked_t unpacked();
    float_t a = a_i;
    float_t b = control_i.multiplies ? b_i : One;
    float_t c = control_i.adds_c ? c_i : control_i.multiplies ? '0 : b_i;
    logic product_negative = (a.negative && !control_i.abs_a) ^ control_i.negate_a ^ b.negative;
    logic addend_negative = control_i.multiplies && !control_i.adds_c ?
        product_negative : (c.negative && !control_i.abs_addend) ^ control_i.negate_addend;
    logic subtracts = product_negative != addend_negative;
    if (is_finite(a) && is_finite(b) && is_finite(c))
      unpacked = finite_terms(a, b, c, subtracts, addend_negative);
    else unpacked = beyond_finite(a, b, c, subtracts, addend_negative);
  endfunction

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      automatic unpacked_t next = unpacked();
      terms_o  <= next.terms;
      addend_o <= next.addend;
    end
  end
endmodule
