// Types that the arithmetic blocks share.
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

  // A comparison has a bit for each relation that satisfies it: greater, equal and less.
  function automatic logic satisfies(logic [2:0] relations, logic less, logic equal);
    return |(relations & {!less && !equal, equal, less});
  endfunction

  function automatic logic combine(combine_e how, logic result, logic source);
    case (how)
      CombineOr: combine = result || source;
      CombineXor: combine = result ^ source;
      default: combine = result && source;
    endcase
  endfunction
endpackage
