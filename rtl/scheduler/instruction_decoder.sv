// Tells what the scheduler needs to know of one word. Combinational; its outputs rest at zero
// unless valid_i is set. An illegal word names no register, so that nothing delays its fault.
module instruction_decoder
  import isa_pkg::*;
  import scheduler_pkg::*;
(
  input  logic      valid_i,
  input  word_t     word_i,
  output head_t     head_o,
  output operands_t operands_o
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

  function automatic logic [$bits(head_t)+$bits(operands_t)-1:0] summarise(decoded_t decoded);
    head_t head;
    operands_t operands;
    if (decoded.legal) begin
      head = '{
              effect: effect_of(decoded.opcode, decoded.unit),
              unit: decoded.unit,
              tag: {~decoded.pd, quad_of(decoded.d)}
          };
      operands.quads = {
        head.tag.registers, quad_of(decoded.a), quad_of(decoded.b), quad_of(decoded.c)
      };
      operands.predicates = predicate_bit(decoded.guard) | predicate_bit(decoded.pd) |
          predicate_bit(decoded.pa) | predicate_bit(decoded.ps);
    end else begin
      head = '{effect: Illegal, unit: UnitSystem, tag: '0};
      operands = '0;
    end
    return {head, operands};
  endfunction

  logic [$bits(head_t)+$bits(operands_t)-1:0] summary;

  always_comb begin
    summary = '0;
    if (valid_i) summary = summarise(decode(word_i));
  end

  assign {head_o, operands_o} = summary;
endmodule
