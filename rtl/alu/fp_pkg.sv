// Binary floating-point formats: classifying, unpacking and rounding. Values of every format are
// carried in 64 bits, so one function serves them all; synthesis trims it where a format is fixed.

// A function reads only the fields of a format that it needs.
// verilator lint_off UNUSEDSIGNAL
package fp_pkg;
  import isa_pkg::*;

  typedef struct packed {
    logic [7:0] exponent_bits;
    logic [7:0] fraction_bits;
  } format_t;

  localparam format_t Half = '{exponent_bits: 5, fraction_bits: 10};
  localparam format_t Single = '{exponent_bits: 8, fraction_bits: 23};
  localparam format_t Double = '{exponent_bits: 11, fraction_bits: 52};

  function automatic int bias(format_t format);
    return (1 << (format.exponent_bits - 1)) - 1;
  endfunction

  function automatic logic [63:0] smallest_normal(format_t format);
    return 64'd1 << format.fraction_bits;
  endfunction

  function automatic logic [63:0] sign_bit(format_t format);
    return smallest_normal(format) << format.exponent_bits;
  endfunction

  function automatic logic [63:0] infinity(format_t format);
    return sign_bit(format) - smallest_normal(format);
  endfunction

  function automatic logic [63:0] one(format_t format);
    return 64'(bias(format)) << format.fraction_bits;
  endfunction

  function automatic logic [63:0] quiet_bit(format_t format);
    return smallest_normal(format) >> 1;
  endfunction

  function automatic logic [63:0] magnitude_of(format_t format, logic [63:0] value);
    return value & (sign_bit(format) - 1);
  endfunction

  function automatic logic is_negative(format_t format, logic [63:0] value);
    return |(value & sign_bit(format));
  endfunction

  function automatic logic is_finite(format_t format, logic [63:0] value);
    return (value & infinity(format)) != infinity(format);
  endfunction

  function automatic logic is_nan(format_t format, logic [63:0] value);
    return magnitude_of(format, value) > infinity(format);
  endfunction

  // FP64 passes an operand's NaN on; the narrower formats have just one.
  function automatic logic [63:0] nan_from(format_t format, logic [63:0] operand);
    return format == Double ? operand | quiet_bit(format) : sign_bit(format) - 1;
  endfunction

  // The operand modifiers, in the order that they apply. They leave a NaN alone.
  function automatic logic [63:0] modify(format_t format, logic [63:0] value, logic flush,
                                         logic absolute, logic negate);
    if (flush && (value & infinity(format)) == 0) value &= sign_bit(format);
    if ((absolute || negate) && !is_nan(format, value)) begin
      if (absolute) value &= ~sign_bit(format);
      if (negate) value ^= sign_bit(format);
    end
    return value;
  endfunction

  // Clamps to [+0, 1]. NaNs and negative numbers both lie above infinity as unsigned integers.
  function automatic logic [63:0] saturate(format_t format, logic [63:0] value);
    return value > infinity(format) ? 0 : alu_pkg::least(value, one(format));
  endfunction

  // Finds the leading nibble, then the bit within it. Zero gives 63.
  function automatic int leading_zeros(logic [63:0] value);
    int count = 0;
    if (value[63:60] == 0) begin
      for (int step = 32; step >= 4; step >>= 1) begin
        if (value >> (64 - step) == 0) begin
          count += step;
          value <<= step;
        end
      end
    end
    return count + int'(value[63:61] == 0) + int'(value[63:62] == 0) + int'(!value[63]);
  endfunction

  // A non-zero finite value is significand_of * 2^(exponent_of - 63), with bit 63 set.
  function automatic logic [63:0] significand_of(format_t format, logic [63:0] value);
    logic [63:0] fraction = magnitude_of(format, value) << (63 - format.fraction_bits);
    if ((value & infinity(format)) != 0) significand_of = fraction | 64'd1 << 63;
    else significand_of = fraction << leading_zeros(fraction);
  endfunction

  function automatic int exponent_of(format_t format, logic [63:0] value);
    int biased = int'(magnitude_of(format, value) >> format.fraction_bits);
    if (biased == 0)
      biased = 1 - leading_zeros(magnitude_of(format, value) << (63 - format.fraction_bits));
    return biased - bias(format);
  endfunction

  // Any one that is shifted out sticks in bit 0, which is all that rounding needs to know of it.
  function automatic logic [63:0] shift_right_sticky(logic [63:0] value, int distance);
    logic [63:0] shifted = value >> distance;
    return shifted | 64'(shifted << distance != value);
  endfunction

  function automatic logic points_outward(rounding_e rounding, logic negative);
    return rounding == (negative ? RoundingRm : RoundingRp);
  endfunction

  // Whether to add one to a magnitude. `dropped` is the part cut from it, aligned to the left.
  function automatic logic rounds_up(rounding_e rounding, logic negative, logic odd,
                                     logic [63:0] dropped);
    if (rounding == RoundingRn) rounds_up = (dropped | 64'(odd)) > 64'd1 << 63;
    else rounds_up = dropped != 0 && points_outward(rounding, negative);
  endfunction

  // Rounds significand * 2^(exponent - 63), whose bit 63 is set. With `flush`, it rounds as if the
  // exponent had no lower limit and then gives zero for anything below the normal range.
  function automatic logic [63:0] round(format_t format, logic negative, int exponent,
                                        logic [63:0] significand, rounding_e rounding, logic flush);
    int above_subnormal = exponent + bias(format) - 1;
    int biased;
    logic [63:0] kept, magnitude;
    if (above_subnormal[31] && !flush) begin
      significand = shift_right_sticky(significand, -above_subnormal);
      above_subnormal = 0;
    end
    kept = significand >> (63 - format.fraction_bits);
    kept += 64'(rounds_up(rounding, negative, kept[0], significand << (format.fraction_bits + 1)));
    // Above the fraction stands 0 for a subnormal, 1 as a rule, and 2 after a carry.
    biased = above_subnormal + int'(kept >> format.fraction_bits);
    if (biased < 1 && flush) begin
      magnitude = 0;
    end else if (biased > 2 * bias(format)) begin
      magnitude = infinity(format);
      if (rounding != RoundingRn && !points_outward(rounding, negative)) magnitude -= 1;
    end else begin
      magnitude = 64'(biased) << format.fraction_bits | kept & (smallest_normal(format) - 1);
    end
    return magnitude | 64'(negative) << (format.exponent_bits + format.fraction_bits);
  endfunction

  // Rounds magnitude * 2^scale, for any magnitude. A zero is positive.
  function automatic logic [63:0] round_scaled(format_t format, logic negative, int scale,
                                               logic [63:0] magnitude, rounding_e rounding,
                                               logic flush);
    int zeros = leading_zeros(magnitude);
    if (magnitude == 0) round_scaled = 0;
    else
      round_scaled = round(
          format, negative, scale + 63 - zeros, magnitude << zeros, rounding, flush);
  endfunction
endpackage
