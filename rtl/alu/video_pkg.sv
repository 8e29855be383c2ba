// One lane's video instructions, scalar and SIMD.

// Modifier structs have spare bits, which no function reads.
// verilator lint_off UNUSEDSIGNAL
package video_pkg;
  import isa_pkg::*;
  import alu_pkg::*;

  function automatic int bits_of(select_e part);
    return part == SelectW ? 32 : part >= SelectH0 ? 16 : 8;
  endfunction

  function automatic int start_of(select_e part);
    case (part)
      SelectB1: start_of = 8;
      SelectB2, SelectH1: start_of = 16;
      SelectB3: start_of = 24;
      default: start_of = 0;
    endcase
  endfunction

  function automatic longint extract(word_t word, select_e part, logic is_signed);
    return extend(word >> start_of(part), bits_of(part), is_signed);
  endfunction

  function automatic word_t merge(word_t word, int start, int bits, word_t value);
    word_t mask = ~(32'hffff_ffff << bits) << start;
    return word & ~mask | value << start & mask;
  endfunction

  function automatic word_t video(video_modifiers_t m, word_t a_word, word_t b_word, word_t c_word);
    longint a = extract(a_word, m.a_select_m, m.a_signed_m);
    longint b = extract(b_word, m.b_select_m, m.b_signed_m);
    longint c = extend(c_word, 32, m.d_signed_m);
    logic [5:0] count = integer_pkg::shift_count(word_t'(b), m.b_signed_m);
    select_e target = m.second_m < SecondOpToB0 ? SelectW :
        select_e'(3'(m.second_m - SecondOpToB0) + SelectB0);
    longint result;
    case (m.op_m)
      VideoOpAdd: result = a + b;
      VideoOpSub: result = a - b;
      VideoOpAbsdiff: result = greatest(a - b, b - a);
      VideoOpMin: result = least(a, b);
      VideoOpMax: result = greatest(a, b);
      VideoOpShl: result = longint'(signed'(34'(a << count)));
      VideoOpShr: result = a >>> count;
      default: result = longint'(satisfies(m.compare_m, a, b));
    endcase
    if (m.sat_m) result = clamp(result, bits_of(target), m.d_signed_m);
    case (m.second_m)
      SecondOpThenAdd: video = word_t'(result + c);
      SecondOpThenMin: video = word_t'(least(result, c));
      SecondOpThenMax: video = word_t'(greatest(result, c));
      default: video = merge(c_word, start_of(target), bits_of(target), word_t'(result));
    endcase
  endfunction

  function automatic word_t vmad(vmad_modifiers_t m, word_t a, word_t b, word_t c);
    // Two 33-bit factors and an addend.
    typedef logic signed [66:0] sum_t;
    logic is_signed = m.a_signed_m || m.b_signed_m || m.neg_m || m.neg_c_m;
    longint first = extract(a, m.a_select_m, m.a_signed_m);
    longint second = extract(b, m.b_select_m, m.b_signed_m);
    longint addend = extend(c, 32, is_signed);
    sum_t sum;
    if (m.neg_m) first = -first;
    if (m.neg_c_m) addend = -addend;
    addend += longint'(m.plus_one_m);
    sum = sum_t'(first) * sum_t'(second) + sum_t'(addend);
    if (m.scale_m == ScaleShr7) sum >>>= 7;
    if (m.scale_m == ScaleShr15) sum >>>= 15;
    if (m.sat_m) begin
      // To clamp, it is enough to know the sign and whether any upper bit differs from it.
      sum[32] = sum[66] ? &sum[65:32] : |sum[65:32];
      sum[31:0] = word_t'(clamp({{31{sum[66]}}, sum[32:0]}, 32, is_signed));
    end
    return sum[31:0];
  endfunction

  function automatic longint simd_part(vsimd_modifiers_t m, longint a, longint b);
    longint sum = a + b;
    case (m.op_m)
      SimdOpAdd: simd_part = sum;
      SimdOpSub: simd_part = a - b;
      SimdOpAbsdiff: simd_part = greatest(a - b, b - a);
      SimdOpMin: simd_part = least(a, b);
      SimdOpMax: simd_part = greatest(a, b);
      SimdOpAvrg: simd_part = (sum + longint'(!sum[63])) >>> 1;
      default: simd_part = longint'(satisfies(m.compare_m, a, b));
    endcase
  endfunction

  function automatic word_t vsimd(vsimd_modifiers_t m, word_t a, word_t b, word_t c);
    int bits = m.halves_m ? 16 : 8;
    for (int part = 0; part < 4; part++) begin
      int start = m.halves_m ? 16 * part : 8 * part;
      longint result = simd_part(
          m, extend(a >> start, bits, m.a_signed_m), extend(b >> start, bits, m.b_signed_m));
      if (m.sat_m) result = clamp(result, bits, m.d_signed_m);
      if (m.mask_m[part] && start < 32)
        c = m.accumulate_m ? c + word_t'(result) : merge(c, start, bits, word_t'(result));
    end
    return c;
  endfunction
endpackage
