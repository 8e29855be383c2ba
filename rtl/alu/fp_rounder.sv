// Packs a normalised number into one of up to three formats, and rounds it. The exponent lies above
// the fraction, so one incrementer also takes care of a carry into it, be that from a subnormal or
// to infinity. Latency 1.
module fp_rounder
  import isa_pkg::*;
  import fp_pkg::*;
#(
  parameter format_e Format = Single,  // the widest
  parameter format_e Second = Half,
  parameter format_e Third = Second,
  localparam int Width = bits_of(Format),
  localparam int Precision = fraction_bits(Format) + 1
) (
  input  logic                 clk_i,
  input  logic                 enable_i,
  input  format_e              format_i,
  input  rounding_e            rounding_i,
  input  logic                 flush_i,
  input  logic                 saturate_i,     // to [+0, 1]
  input  head_t                head_i,
  input  logic [Precision+1:0] significand_i,  // with a bit for the half, and a sticky one
  output logic [Width-1:0]     result_o
);
  typedef logic [Width-1:0] bits_t;

  localparam int WidestFraction = fraction_bits(Format), WidestBias = bias_of(Format);
  localparam int SecondFraction = fraction_bits(Second), SecondBias = bias_of(Second);
  localparam int ThirdFraction = fraction_bits(Third), ThirdBias = bias_of(Third);

  // The number cut to a format, and that format's landmarks. The first two arguments are constants,
  // so this is only wiring and an OR.
  function automatic void cut(int fraction, int bias, exponent_t exponent, output bits_t truncated,
                              output logic half, output logic sticky, output bits_t one,
                              output bits_t sign_bit, output exponent_t all_ones);
    logic [Precision:0] dropped = significand_i[Precision:0] << fraction;
    truncated = bits_t'(exponent) << fraction |
        bits_t'(significand_i[Precision:0]) >> (Precision + 1 - fraction);
    {half, sticky} = {dropped[Precision], dropped[Precision-1:0] != 0};
    one = bits_t'(bias) << fraction;
    sign_bit = (bits_t'(bias) + 1) << (fraction + 1);
    all_ones = exponent_t'(2 * bias + 1);
  endfunction

  function automatic bits_t rounded();
    logic normal = significand_i[Precision+1];
    exponent_t exponent = normal ? head_i.exponent : '0;
    logic negative = head_i.negative;
    bits_t truncated, one, sign_bit, infinity, magnitude;
    exponent_t all_ones;
    logic half, sticky;

    if (format_i == Format)
      cut(WidestFraction, WidestBias, exponent, truncated, half, sticky, one, sign_bit, all_ones);
    else if (format_i == Second || Third == Second)
      cut(SecondFraction, SecondBias, exponent, truncated, half, sticky, one, sign_bit, all_ones);
    else
      cut(ThirdFraction, ThirdBias, exponent, truncated, half, sticky, one, sign_bit, all_ones);
    infinity = one | one << 1;

    magnitude = truncated + bits_t'(rounds_up(rounding_i, negative, truncated[0], half, sticky));
    if (exponent >= all_ones) begin
      logic outward = rounding_i == RoundingRn || points_outward(rounding_i, negative);
      if (head_i.kind != Finite) magnitude = truncated & (sign_bit - 1) | infinity;
      else magnitude = outward ? infinity : infinity - 1;
      NarrowingOverflows: cover (head_i.kind == Finite && format_i != Format);
    end else if (exponent == 0 && flush_i && (!normal || (magnitude & infinity) == 0)) begin
      magnitude = '0;
      if (head_i.zero_is_positive) negative = 1'b0;
    end
    NarrowingGivesSubnormal: cover (format_i != Format && exponent == 0 && magnitude != 0);
    RoundsUpOutOfAFlush: cover (flush_i && exponent == 0 && magnitude != 0);

    if (saturate_i && (negative || head_i.kind == Nan)) rounded = '0;
    else if (saturate_i && exponent >= all_ones >> 1) rounded = one;
    else rounded = negative ? magnitude | sign_bit : magnitude;
  endfunction

  always_ff @(posedge clk_i) if (enable_i) result_o <= rounded();
endmodule
