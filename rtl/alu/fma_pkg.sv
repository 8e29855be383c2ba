// How each add, multiply and multiply-add instruction drives fma_pipe.

// Modifier structs have spare bits, which no function reads.
// verilator lint_off UNUSEDSIGNAL
package fma_pkg;
  import isa_pkg::*;
  import alu_pkg::*;

  typedef struct packed {
    logic multiplies;  // otherwise a is the product, and b the addend
    logic adds_c;
    logic cuts_product;  // to the format's precision, as the 1.x mad does
    logic abs_a, negate_a;
    logic abs_addend, negate_addend;
    logic flush, saturate;
    rounding_e rounding;
  } fma_control_t;

  function automatic logic uses_fma(opcode_e opcode);
    return opcode inside {OpFadd, OpFmul, OpFfma, OpFmad, OpDadd, OpDmul, OpDfma};
  endfunction

  function automatic fma_control_t fma_control(instruction_t instruction);
    modifiers_t bits = modifiers_of(instruction);
    fadd_modifiers_t fadd = bits;
    fmul_modifiers_t fmul = bits;
    ffma_modifiers_t ffma = bits;
    fmad_modifiers_t fmad = bits;
    dadd_modifiers_t dadd = bits;
    dmul_modifiers_t dmul = bits;
    dfma_modifiers_t dfma = bits;
    fma_control_t control = '0;
    case (opcode_of(instruction))
      OpFadd: begin
        {control.abs_a, control.negate_a} = {fadd.abs_a_m, fadd.neg_a_m};
        {control.abs_addend, control.negate_addend} = {fadd.abs_b_m, fadd.neg_b_m};
        {control.flush, control.saturate} = {fadd.ftz_m, fadd.sat_m};
        control.rounding = fadd.rounding_m;
      end
      OpFmul: begin
        control.multiplies = 1'b1;
        control.negate_a = fmul.neg_m;
        {control.flush, control.saturate} = {fmul.ftz_m, fmul.sat_m};
        control.rounding = fmul.rounding_m;
      end
      OpFfma: begin
        {control.multiplies, control.adds_c} = '1;
        {control.negate_a, control.negate_addend} = {ffma.neg_m, ffma.neg_c_m};
        {control.flush, control.saturate} = {ffma.ftz_m, ffma.sat_m};
        control.rounding = ffma.rounding_m;
      end
      OpFmad: begin
        {control.multiplies, control.adds_c, control.cuts_product, control.flush} = '1;
        {control.negate_a, control.negate_addend} = {fmad.neg_m, fmad.neg_c_m};
        control.saturate = fmad.sat_m;
      end
      OpDadd: begin
        {control.abs_a, control.negate_a} = {dadd.abs_a_m, dadd.neg_a_m};
        {control.abs_addend, control.negate_addend} = {dadd.abs_b_m, dadd.neg_b_m};
        control.rounding = dadd.rounding_m;
      end
      OpDmul: begin
        control.multiplies = 1'b1;
        control.negate_a = dmul.neg_m;
        control.rounding = dmul.rounding_m;
      end
      default: begin
        {control.multiplies, control.adds_c} = '1;
        {control.negate_a, control.negate_addend} = {dfma.neg_m, dfma.neg_c_m};
        control.rounding = dfma.rounding_m;
      end
    endcase
    return control;
  endfunction
endpackage
