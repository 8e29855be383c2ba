// How each floating-point instruction drives fp_datapath and fp_comparator.

// Modifier structs have spare bits, which no function reads.
// verilator lint_off UNUSEDSIGNAL
package fp_decode_pkg;
  import isa_pkg::*;
  import fp_pkg::*;

  typedef struct packed {
    fma_control_t fma;
    conversion_control_t conversion;
    fp_control_t later;
  } fp_decoded_t;

  function automatic fp_decoded_t decode_arithmetic(opcode_e opcode, modifiers_t bits);
    fadd_modifiers_t fadd = bits;
    fmul_modifiers_t fmul = bits;
    ffma_modifiers_t ffma = bits;
    fmad_modifiers_t fmad = bits;
    dadd_modifiers_t dadd = bits;
    dmul_modifiers_t dmul = bits;
    dfma_modifiers_t dfma = bits;
    fma_control_t fma = '0;
    fp_control_t later = '0;
    case (opcode)
      OpFadd: begin
        {fma.abs_a, fma.negate_a} = {fadd.abs_a_m, fadd.neg_a_m};
        {fma.abs_addend, fma.negate_addend} = {fadd.abs_b_m, fadd.neg_b_m};
        {fma.flush, later.saturate, later.rounding} = {fadd.ftz_m, fadd.sat_m, fadd.rounding_m};
      end
      OpFmul: begin
        {fma.multiplies, fma.negate_a} = {1'b1, fmul.neg_m};
        {fma.flush, later.saturate, later.rounding} = {fmul.ftz_m, fmul.sat_m, fmul.rounding_m};
      end
      OpFfma: begin
        {fma.multiplies, fma.adds_c} = '1;
        {fma.negate_a, fma.negate_addend} = {ffma.neg_m, ffma.neg_c_m};
        {fma.flush, later.saturate, later.rounding} = {ffma.ftz_m, ffma.sat_m, ffma.rounding_m};
      end
      OpFmad: begin
        {fma.multiplies, fma.adds_c, fma.cuts_product, fma.flush} = '1;
        {fma.negate_a, fma.negate_addend, later.saturate} = {fmad.neg_m, fmad.neg_c_m, fmad.sat_m};
      end
      OpDadd: begin
        {fma.abs_a, fma.negate_a} = {dadd.abs_a_m, dadd.neg_a_m};
        {fma.abs_addend, fma.negate_addend} = {dadd.abs_b_m, dadd.neg_b_m};
        {later.format, later.rounding} = {Double, dadd.rounding_m};
      end
      OpDmul: begin
        {fma.multiplies, fma.negate_a} = {1'b1, dmul.neg_m};
        {later.format, later.rounding} = {Double, dmul.rounding_m};
      end
      default: begin
        {fma.multiplies, fma.adds_c} = '1;
        {fma.negate_a, fma.negate_addend} = {dfma.neg_m, dfma.neg_c_m};
        {later.format, later.rounding} = {Double, dfma.rounding_m};
      end
    endcase
    later.flush = fma.flush;
    return '{fma: fma, conversion: '0, later: later};
  endfunction

  function automatic format_e format_of(float_type_e kind);
    return kind == FloatTypeF16 ? Half : Single;
  endfunction

  // `width` is that of the datapath's operands, and so of its widest integer.
  function automatic fp_decoded_t decode_conversion(opcode_e opcode, modifiers_t bits, int width);
    i2f_modifiers_t i2f = bits;
    f2i_modifiers_t f2i = bits;
    f2f_modifiers_t f2f = bits;
    f2d_modifiers_t f2d = bits;
    d2f_modifiers_t d2f = bits;
    d2d_modifiers_t d2d = bits;
    i2d_modifiers_t i2d = bits;
    d2i_modifiers_t d2i = bits;
    l2f_modifiers_t l2f = bits;
    f2l_modifiers_t f2l = bits;
    conversion_control_t from = '0;
    fp_control_t to = '0;
    int units_exponent;
    case (opcode)
      OpI2f: begin
        {from.from_integer, from.integer_type} = {1'b1, i2f.from_m};
        to.rounding = i2f.rounding_m;
      end
      OpF2i: begin
        from.flush = f2i.ftz_m;
        {to.to_whole, to.integer_type, to.rounding} = {1'b1, f2i.to_m, f2i.rounding_m};
      end
      OpF2f: begin
        {from.format, from.flush} = {format_of(f2f.from_m), f2f.ftz_m};
        {to.format, to.saturate} = {format_of(f2f.to_m), f2f.sat_m};
        {to.to_whole, to.rounding} = {f2f.integral_m, f2f.rounding_m};
      end
      OpRro: {to.to_whole, to.to_power, to.integer_type} = {2'b11, LongTypeS32};
      OpF2d: {from.flush, to.format} = {f2d.ftz_m, Double};
      OpD2f: begin
        {from.format, to.format, to.rounding} = {Double, format_of(d2f.to_m), d2f.rounding_m};
        to.flush = d2f.ftz_m && d2f.to_m == FloatTypeF32;
      end
      OpD2d: begin
        {from.format, to.format} = {Double, Double};
        {to.to_whole, to.rounding} = {1'b1, d2d.rounding_m};
      end
      OpI2d: begin
        {from.from_integer, from.integer_type} = {1'b1, i2d.from_m};
        {to.format, to.rounding} = {Double, i2d.rounding_m};
      end
      OpD2i: begin
        from.format = Double;
        {to.to_whole, to.integer_type, to.rounding} = {1'b1, d2i.to_m, d2i.rounding_m};
      end
      OpL2f: begin
        {from.from_integer, to.rounding} = {1'b1, l2f.rounding_m};
        from.integer_type = l2f.is_signed_m ? LongTypeS64 : LongTypeU64;
      end
      default: begin
        {from.flush, to.to_whole, to.rounding} = {f2l.ftz_m, 1'b1, f2l.rounding_m};
        to.integer_type = f2l.is_signed_m ? LongTypeS64 : LongTypeU64;
      end
    endcase
    to.converts = 1'b1;
    // At this exponent the last bit of an addend counts units. An integer result has FP32's bias.
    units_exponent = bias_of(to.format) + width - 1;
    from.anchor = to.to_whole ? exponent_t'(units_exponent) : LowestExponent;
    if (from.from_integer) from.rebias = exponent_t'(units_exponent);
    else if (to.to_power) from.rebias = exponent_t'(reduction_pkg::PowerFractionBits);
    else from.rebias = exponent_t'(bias_of(to.format) - bias_of(from.format));
    return '{fma: '0, conversion: from, later: to};
  endfunction
endpackage
