// One lane's integer arithmetic, logic and bit fields.

// Modifier structs have spare bits, which no function reads.
// verilator lint_off UNUSEDSIGNAL
package integer_pkg;
  import isa_pkg::*;
  import alu_pkg::*;

  // The predicate result is the carry out.
  function automatic lane_result_t add(word_t a, word_t b, logic carry, logic saturate);
    lane_result_t sum = 33'(a) + 33'(b) + 33'(carry);
    if (saturate && a[31] == b[31] && sum.value[31] != a[31]) begin
      sum.value = {a[31], {31{!a[31]}}};
      SumSaturatesHigh: cover (!a[31]);
      SumSaturatesLow: cover (a[31]);
    end
    CarryCrossesTheWord: cover (carry && sum.predicate && a == ~b);
    return sum;
  endfunction

  function automatic lane_result_t iadd(iadd_modifiers_t m, word_t a, word_t b, logic ps);
    if (m.negate_m == NegateNegA) a = ~a;
    if (m.negate_m == NegateNegB) b = ~b;
    return add(a, b, m.x_m ? ps : m.negate_m != NegateNone, m.sat_m);
  endfunction

  function automatic lane_result_t lea(lea_modifiers_t m, word_t a, word_t b, logic ps);
    logic [63:0] shifted = extend(a, 32, m.part_m == PartHiS) << m.shift_m;
    logic high = m.part_m != PartLo;
    return add(high ? shifted[63:32] : shifted[31:0], b, high && ps, 1'b0);
  endfunction

  // imad and imad24, whose modifiers are alike.
  function automatic word_t imad(imad_modifiers_t m, logic narrow, word_t a, word_t b, word_t c);
    int bits = narrow ? 24 : 32;
    logic [63:0] product = extend(a, bits, m.is_signed_m) * extend(b, bits, m.is_signed_m);
    word_t part = !m.hi_m ? product[31:0] : narrow ? product[47:16] : product[63:32];
    return word_t'(add(part, c, 1'b0, m.sat_m));
  endfunction

  function automatic word_t imad16(imad16_modifiers_t m, word_t a, word_t b, word_t c);
    return 32'(a[16*m.a_high_m+:16]) * 32'(b[16*m.b_high_m+:16]) + c;
  endfunction

  function automatic logic is_less(word_t a, word_t b, logic is_signed);
    return {a[31] ^ is_signed, a[30:0]} < {b[31] ^ is_signed, b[30:0]};
  endfunction

  function automatic word_t isad(isad_modifiers_t m, word_t a, word_t b, word_t c);
    return (is_less(a, b, m.is_signed_m) ? b - a : a - b) + c;
  endfunction

  function automatic word_t imnmx(imnmx_modifiers_t m, word_t a, word_t b);
    return is_less(a, b, m.is_signed_m) != m.max_m ? a : b;
  endfunction

  function automatic logic isetp(isetp_modifiers_t m, word_t a, word_t b, logic ps);
    logic holds = satisfies(
        m.compare_m, extend(a, 32, m.is_signed_m), extend(b, 32, m.is_signed_m));
    LowWordsDecide: cover (m.combine_m == CombineEx && a == b);
    SignednessDecides: cover (a[31] != b[31]);
    if (m.combine_m == CombineEx) isetp = a == b ? ps : holds;
    else isetp = combine(m.combine_m, holds, ps);
  endfunction

  function automatic word_t bitwise(logic_e operation, word_t a, word_t b);
    case (operation)
      LogicAnd: bitwise = a & b;
      LogicOr: bitwise = a | b;
      default: bitwise = a ^ b;
    endcase
  endfunction

  function automatic logic plop(plop_modifiers_t m, word_t a, logic ps);
    return 1'(bitwise(m.logic_m, a, 32'(ps)));
  endfunction

  function automatic word_t lop(lop_modifiers_t m, word_t a, word_t b);
    return bitwise(m.logic_m, m.not_a_m ? ~a : a, m.not_b_m ? ~b : b);
  endfunction

  function automatic logic [5:0] shift_count(word_t count, logic wrap);
    ShiftClamps: cover (!wrap && count > 31);
    ShiftWraps: cover (wrap && count > 31);
    return !wrap && count > 31 ? 6'd32 : 6'(count[4:0]);
  endfunction

  function automatic word_t shl(shl_modifiers_t m, word_t a, word_t b);
    return a << shift_count(b, m.wrap_m);
  endfunction

  function automatic word_t shr(shr_modifiers_t m, word_t a, word_t b);
    return word_t'(extend(a, 32, m.is_signed_m) >> shift_count(b, m.wrap_m));
  endfunction

  function automatic word_t flo(flo_modifiers_t m, word_t b);
    word_t bits = m.is_signed_m && b[31] ? ~b : b;
    int zeros = fp_pkg::leading_zeros({bits, 32'd0});
    NoLeadingOne: cover (bits == 0);
    return bits == 0 ? '1 : m.shift_amount_m ? zeros : 31 - zeros;
  endfunction

  function automatic word_t brev(word_t b);
    return {<<{b}};
  endfunction

  // The bits of a word from field[7:0] up, for a length of field[15:8].
  function automatic word_t field_mask(word_t field);
    FieldIsEmpty: cover (field[15:8] == 0);
    FieldRunsPastTheWord: cover (field[7:0] < 32 && 9'(field[7:0]) + 9'(field[15:8]) > 32);
    return ~(32'hffff_ffff << field[15:8]) << field[7:0];
  endfunction

  function automatic word_t bfe(bfe_modifiers_t m, word_t a, word_t b);
    logic [8:0] last = 9'(b[7:0]) + 9'(b[15:8]) - 9'd1;
    logic negative = m.is_signed_m && b[15:8] != 0 && a[|last[8:5] ? 5'd31 : last[4:0]];
    word_t fill = {32{negative}};
    return ((a ^ fill) & field_mask(b)) >> b[7:0] ^ fill;
  endfunction

  function automatic word_t bfi(word_t a, word_t b, word_t c);
    return c ^ (c ^ a << b[7:0]) & field_mask(b);
  endfunction

  function automatic word_t prmt(word_t a, word_t b, word_t c);
    logic [7:0][7:0] bytes = {c, a};
    logic [3:0][7:0] result;
    for (int i = 0; i < 4; i++) begin
      result[i] = bytes[b[4*i+:3]];
      if (b[4*i+3]) result[i] = {8{result[i][7]}};
    end
    return result;
  endfunction
endpackage
