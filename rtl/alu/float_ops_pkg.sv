// One lane's floating-point comparisons and conversions, for the slice and the FP64 unit.

// Modifier structs have spare bits, which no function reads.
// verilator lint_off UNUSEDSIGNAL
package float_ops_pkg;
  import isa_pkg::*;
  import alu_pkg::*;
  import fp_pkg::*;

  // A signed integer that orders as the value does, with both zeros at 0.
  function automatic longint rank(format_t format, logic [63:0] value);
    return is_negative(format, value) ? -magnitude_of(format, value) : value;
  endfunction

  function automatic logic compare(format_t format, logic [3:0] relations, logic [63:0] a,
                                   logic [63:0] b);
    ComparesBothZeros: cover ((a ^ b) == sign_bit(format) && magnitude_of(format, a) == 0);
    if (is_nan(format, a) || is_nan(format, b)) compare = relations[3];
    else compare = satisfies(relations[2:0], rank(format, a), rank(format, b));
  endfunction

  function automatic logic [63:0] extreme(format_t format, logic max, logic [63:0] a,
                                          logic [63:0] b);
    logic a_less = rank(format, a) < rank(format, b) ||
        is_negative(format, a) && !is_negative(format, b);
    ExtremeOfBothZeros: cover ((a ^ b) == sign_bit(format) && magnitude_of(format, a) == 0);
    ExtremeOfOneNan: cover (is_nan(format, a) != is_nan(format, b));
    if (is_nan(format, a)) extreme = is_nan(format, b) ? nan_from(format, b) : b;
    else extreme = is_nan(format, b) || a_less != max ? a : b;
  endfunction

  // Integer types come in pairs of one size, the unsigned one first.
  function automatic int bits_of_type(logic [2:0] kind);
    return 8 << kind[2:1];
  endfunction

  function automatic logic is_signed_type(logic [2:0] kind);
    return kind[0];
  endfunction

  function automatic longint read_integer(logic [2:0] kind, logic [63:0] value);
    if (bits_of_type(kind) == 64) read_integer = value;
    else read_integer = extend(word_t'(value), bits_of_type(kind), is_signed_type(kind));
  endfunction

  function automatic logic [63:0] from_whole(format_t format, logic negative,
                                             logic [63:0] magnitude, rounding_e rounding);
    return round_scaled(format, negative, 0, magnitude, rounding, 1'b0);
  endfunction

  function automatic logic [63:0] from_integer(format_t format, logic [2:0] kind,
                                               logic [63:0] value, rounding_e rounding);
    longint number = read_integer(kind, value);
    logic negative = is_signed_type(kind) && number[63];
    return from_whole(format, negative, negative ? -number : number, rounding);
  endfunction

  // The magnitude rounded to a whole number, or all ones if that needs more than 64 bits.
  function automatic logic [63:0] whole_magnitude(format_t format, logic [63:0] value,
                                                  rounding_e rounding);
    logic [63:0] significand = significand_of(format, value);
    int exponent = exponent_of(format, value);
    logic [63:0] kept = significand >> (63 - exponent);
    logic [63:0] dropped = exponent >= 0 ? significand << (exponent + 1) :
        shift_right_sticky(significand, -1 - exponent);
    logic up = rounds_up(rounding, is_negative(format, value), kept[0], dropped);
    return exponent > 63 ? '1 : kept + 64'(up);
  endfunction

  // Clamps. A NaN gives zero, or the top bit alone if either side has 64 bits, as on silicon.
  function automatic logic [63:0] to_integer(format_t format, logic [2:0] kind, logic [63:0] value,
                                             rounding_e rounding);
    logic [63:0] top = 64'd1 << (bits_of_type(kind) - 1);
    logic [63:0] magnitude = whole_magnitude(format, value, rounding);
    logic negative = is_negative(format, value);
    logic [63:0] limit;
    if (is_signed_type(kind)) limit = negative ? top : top - 1;
    else limit = negative ? 0 : (top << 1) - 1;
    if (is_nan(format, value)) begin
      to_integer = format == Double || top[63] ? read_integer(kind, top) : 0;
    end else begin
      IntegerClampsHigh: cover (magnitude > limit && !negative);
      IntegerClampsLow: cover (magnitude > limit && negative);
      LowestIntegerFits: cover (magnitude == top && limit == top);
      if (magnitude > limit) magnitude = limit;
      to_integer = negative ? -magnitude : magnitude;
    end
  endfunction

  function automatic logic [63:0] to_whole(format_t format, logic [63:0] value,
                                           rounding_e rounding);
    if (exponent_of(format, value) >= int'(format.fraction_bits)) to_whole = value;
    else
      to_whole = value & sign_bit(format) |
          from_whole(format, 1'b0, whole_magnitude(format, value, rounding), rounding);
  endfunction

  // A NaN keeps its sign and leading bits if either format is FP64.
  function automatic logic [63:0] convert(format_t to, format_t from, logic [63:0] value,
                                          rounding_e rounding, logic flush);
    logic negative = is_negative(from, value);
    logic [63:0] sign = negative ? sign_bit(to) : 0;
    logic [63:0] payload = value << (64 - from.fraction_bits) >> (64 - to.fraction_bits);
    if (is_nan(from, value)) begin
      if (to != Double && from != Double) convert = nan_from(to, value);
      else convert = sign | infinity(to) | quiet_bit(to) | payload;
    end else if (magnitude_of(from, value) == infinity(from)) begin
      convert = sign | infinity(to);
    end else if (magnitude_of(from, value) == 0) begin
      convert = sign;
    end else begin
      convert = round(
          to, negative, exponent_of(from, value), significand_of(from, value), rounding, flush);
      NarrowingOverflows: cover (!is_finite(to, convert));
      NarrowingGivesSubnormal: cover (to != from && magnitude_of(to, convert) != 0 &&
                                      (convert & infinity(to)) == 0);
      WideningNormalises: cover ((value & infinity(from)) == 0 && (convert & infinity(to)) != 0);
    end
  endfunction

  function automatic format_t format_of(float_type_e kind);
    return kind == FloatTypeF16 ? Half : Single;
  endfunction

  function automatic logic [63:0] flushed(word_t value, logic flush);
    return modify(Single, 64'(value), flush, 1'b0, 1'b0);
  endfunction

  function automatic word_t fmnmx(fmnmx_modifiers_t m, word_t a, word_t b);
    return word_t'(extreme(Single, m.max_m, flushed(a, m.ftz_m), flushed(b, m.ftz_m)));
  endfunction

  function automatic logic fsetp(fsetp_modifiers_t m, word_t a, word_t b, logic ps);
    logic holds = compare(Single, m.compare_m, flushed(a, m.ftz_m), flushed(b, m.ftz_m));
    return combine(m.combine_m, holds, ps);
  endfunction

  function automatic word_t i2i(i2i_modifiers_t m, word_t b);
    longint number = read_integer(m.from_m, 64'(b));
    if (m.sat_m) number = clamp(number, bits_of_type(m.to_m), is_signed_type(m.to_m));
    return word_t'(read_integer(m.to_m, number));
  endfunction

  function automatic word_t i2f(i2f_modifiers_t m, word_t b);
    return word_t'(from_integer(Single, m.from_m, 64'(b), m.rounding_m));
  endfunction

  function automatic word_t f2i(f2i_modifiers_t m, word_t b);
    return word_t'(to_integer(Single, m.to_m, flushed(b, m.ftz_m), m.rounding_m));
  endfunction

  function automatic word_t f2f(f2f_modifiers_t m, word_t b);
    format_t from = format_of(m.from_m);
    logic [63:0] value = from == Half ? 64'(b[15:0]) : flushed(b, m.ftz_m);
    if (m.integral_m) value = to_whole(from, value, m.rounding_m);
    value = convert(format_of(m.to_m), from, value, m.rounding_m, 1'b0);
    return word_t'(m.sat_m ? saturate(format_of(m.to_m), value) : value);
  endfunction
endpackage
