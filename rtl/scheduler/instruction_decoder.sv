// Tells what the scheduler needs to know of one word. Combinational; its outputs rest at zero
// unless valid_i is set. An illegal word names no register, so that nothing delays its fault.
module instruction_decoder
  import isa_pkg::*;
  import scheduler_pkg::*;
(
  input  logic         valid_i,
  input  word_t        word_i,
  // From the opcode alone, and so early in the clock: the word is a transfer if it is legal.
  output logic         transfers_o,
  output instruction_t instruction_o
);
  function automatic quad_t quad_of(registers_t run);
    quad_t quad;
    quad.index = run.count != '0 ? run.first[6:2] : '0;
    quad.mask  = ~(4'hf << run.count) << run.first[1:0];
    return quad;
  endfunction

  function automatic logic [6:0] predicate_bit(logic [2:0] predicate);
    return 7'd1 << predicate;
  endfunction

  function automatic effect_e effect_of(opcode_e opcode, unit_e unit);
    return unit != UnitControl ? Advance :
        opcode == OpBar ? Barrier : opcode == OpMembar ? MemoryBarrier : Transfer;
  endfunction

  function automatic instruction_t instruction_of(decoded_t decoded);
    instruction_t instruction;
    instruction.effect = effect_of(decoded.opcode, decoded.unit);
    instruction.unit = decoded.unit;
    instruction.result = '{predicate_n: ~decoded.pd, registers: quad_of(decoded.d)};
    instruction.operands.quads = {
      instruction.result.registers, quad_of(decoded.a), quad_of(decoded.b), quad_of(decoded.c)
    };
    instruction.operands.predicates = predicate_bit(decoded.guard) | predicate_bit(decoded.pd) |
        predicate_bit(decoded.pa) | predicate_bit(decoded.ps);
    return decoded.legal ? instruction : '{Illegal, UnitSystem, '0, '0};
  endfunction

  function automatic logic [$bits(instruction_t):0] summarise(decoded_t decoded);
    return {effect_of(decoded.opcode, decoded.unit) == Transfer, instruction_of(decoded)};
  endfunction

  logic [$bits(instruction_t):0] summary;

  always_comb begin
    summary = '0;
    if (valid_i) summary = summarise(decode(word_i));
  end

  assign {transfers_o, instruction_o} = summary;
endmodule
