// Types and small functions that the arithmetic blocks share.
package alu_pkg;
  import isa_pkg::*;

  typedef logic [15:0] tag_t;
  typedef logic [31:0] word_t;
  typedef logic [63:0] instruction_t;

  // What one lane gives: d, and the predicate result.
  typedef struct packed {
    logic  predicate;
    word_t value;
  } lane_result_t;

  function automatic opcode_e opcode_of(instruction_t instruction);
    return opcode_e'(OpcodeBits'(instruction >> OpcodeLsb));
  endfunction

  function automatic logic negates_predicate(instruction_t instruction);
    return 1'(instruction >> (PsLsb + PsBits - 1));
  endfunction

  // The low `bits` of a word as a number.
  function automatic longint extend(word_t value, int bits, logic is_signed);
    logic [63:0] top = 64'(value) << (64 - bits);
    return is_signed ? longint'(top) >>> (64 - bits) : longint'(top >> (64 - bits));
  endfunction

  function automatic longint least(longint a, longint b);
    return a < b ? a : b;
  endfunction

  function automatic longint greatest(longint a, longint b);
    return a < b ? b : a;
  endfunction

  // The nearest number that `bits` bits can hold, for up to 32.
  function automatic longint clamp(longint value, int bits, logic is_signed);
    longint highest = (64'sd1 << (bits - int'(is_signed))) - 1;
    longint lowest = is_signed ? ~highest : 0;
    return greatest(lowest, least(value, highest));
  endfunction

  // A comparison has a bit for each relation that satisfies it.
  function automatic logic satisfies(logic [2:0] relations, longint a, longint b);
    return |(relations & {a > b, a == b, a < b});
  endfunction

  function automatic logic combine(combine_e how, logic result, logic source);
    case (how)
      CombineOr: combine = result || source;
      CombineXor: combine = result ^ source;
      default: combine = result && source;
    endcase
  endfunction
endpackage
