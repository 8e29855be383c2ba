// One lane of FP64 arithmetic, and of the conversions that have 64 bits on either side. A narrower
// operand or result lies in the low word. Latency 2; one beat a cycle. Handshake as in
// alu_pipeline.
module alu_fp64
  import isa_pkg::*;
  import alu_pkg::*;
  import fp_pkg::*;
  import float_ops_pkg::*;
#(
  localparam int unsigned Lanes = 1,
  localparam type data_t = logic [63:0]
) (
  `include "alu_ports.svh"
);
  // verilator lint_off UNUSEDSIGNAL
  function automatic logic dsetp(dsetp_modifiers_t m, logic [63:0] a, logic [63:0] b, logic ps);
    return combine(m.combine_m, compare(Double, m.compare_m, a, b), ps);
  endfunction

  function automatic logic [63:0] execute(opcode_e opcode, modifiers_t bits, logic [63:0] a,
                                          logic [63:0] b);
    dmnmx_modifiers_t dmnmx = bits;
    f2d_modifiers_t f2d = bits;
    d2f_modifiers_t d2f = bits;
    d2d_modifiers_t d2d = bits;
    i2d_modifiers_t i2d = bits;
    d2i_modifiers_t d2i = bits;
    l2f_modifiers_t l2f = bits;
    f2l_modifiers_t f2l = bits;
    case (opcode)
      OpDmnmx: execute = extreme(Double, dmnmx.max_m, a, b);
      OpF2d: execute = convert(Double, Single, flushed(b[31:0], f2d.ftz_m), RoundingRn, f2d.ftz_m);
      OpD2f:
      execute = convert(
          format_of(d2f.to_m), Double, b, d2f.rounding_m, d2f.ftz_m && d2f.to_m == FloatTypeF32);
      OpD2d:
      execute = is_nan(Double, b) ? nan_from(Double, b) : to_whole(Double, b, d2d.rounding_m);
      OpI2d: execute = from_integer(Double, i2d.from_m, b, i2d.rounding_m);
      OpD2i: execute = to_integer(Double, d2i.to_m, b, d2i.rounding_m);
      OpL2f:
      execute = from_integer(
          Single, l2f.is_signed_m ? LongTypeS64 : LongTypeU64, b, l2f.rounding_m);
      default:
      execute = to_integer(Single, f2l.is_signed_m ? LongTypeS64 : LongTypeU64,
                           flushed(b[31:0], f2l.ftz_m), f2l.rounding_m);
    endcase
  endfunction
  // verilator lint_on UNUSEDSIGNAL

  logic load_first, load_second;
  logic in_uses_fma;
  data_t first_value_q;
  logic first_predicate_q;

  assign in_uses_fma = fma_pkg::uses_fma(opcode_of(in_instruction_i));

  alu_pipeline pipeline (
    .clk_i,
    .rst_ni,
    .in_valid_i,
    .in_ready_o,
    .in_tag_i,
    .load_first_o (load_first),
    .load_second_o(load_second),
    .out_valid_o,
    .out_ready_i,
    .out_tag_o,
    .quiet_o
  );

  fma_pipe #(
    .Format(Double),
    .Lanes (Lanes)
  ) fma (
    .clk_i,
    .load_first_i (load_first),
    .selected_i   (in_uses_fma),
    .instruction_i(in_instruction_i),
    .active_i     (in_active_i),
    .a_i          (in_a_i),
    .b_i          (in_b_i),
    .c_i          (in_c_i),
    .load_second_i(load_second),
    .other_i      (first_value_q),
    .result_o     (out_result_o)
  );

  // Waveforms leave out the temporaries below.
  // verilator tracing_off
  always_ff @(posedge clk_i) begin
    if (load_second) out_predicate_o <= first_predicate_q;
    if (load_first && in_active_i && !in_uses_fma) begin
      automatic opcode_e opcode = opcode_of(in_instruction_i);
      automatic modifiers_t modifiers = modifiers_of(in_instruction_i);
      automatic logic ps = in_predicate_i ^ negates_predicate(in_instruction_i);
      if (opcode == OpDsetp) first_predicate_q <= dsetp(modifiers, in_a_i, in_b_i, ps);
      else first_value_q <= execute(opcode, modifiers, in_a_i, in_b_i);
    end
  end
endmodule
