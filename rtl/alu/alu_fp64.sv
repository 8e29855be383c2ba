// One lane of FP64 arithmetic, and of the conversions that have 64 bits on either side. A narrower
// operand or result lies in the low word. Latency 2; one beat a cycle. Handshake as in
// alu_pipeline.
module alu_fp64
  import isa_pkg::*;
  import alu_pkg::*;
  import fp_pkg::*;
  import float_ops_pkg::*;
(
  input  logic         clk_i,
  input  logic         rst_ni,
  // From operand collection
  input  logic         in_valid_i,
  output logic         in_ready_o,
  input  tag_t         in_tag_i,
  input  instruction_t in_instruction_i,
  input  logic         in_active_i,
  input  logic         in_predicate_i,
  input  logic [63:0]  in_a_i,
  input  logic [63:0]  in_b_i,
  input  logic [63:0]  in_c_i,
  // To write-back
  output logic         out_valid_o,
  input  logic         out_ready_i,
  output tag_t         out_tag_o,
  output logic [63:0]  out_result_o,
  output logic         out_predicate_o,
  output logic         quiet_o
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
  logic in_uses_fma, first_uses_fma_q, second_uses_fma_q;
  logic [63:0] first_value_q, second_value_q, fma_result;
  logic first_predicate_q;

  assign in_uses_fma  = fma_pkg::uses_fma(opcode_of(in_instruction_i));
  assign out_result_o = second_uses_fma_q ? fma_result : second_value_q;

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
    .Lanes (1)
  ) fma (
    .clk_i,
    .load_first_i (load_first && in_uses_fma),
    .instruction_i(in_instruction_i),
    .active_i     (in_active_i),
    .a_i          (in_a_i),
    .b_i          (in_b_i),
    .c_i          (in_c_i),
    .load_second_i(load_second && first_uses_fma_q),
    .result_o     (fma_result)
  );

  // Waveforms leave out the temporaries below.
  // verilator tracing_off
  always_ff @(posedge clk_i) begin
    if (load_second) begin
      second_uses_fma_q <= first_uses_fma_q;
      second_value_q <= first_value_q;
      out_predicate_o <= first_predicate_q;
    end
    if (load_first) first_uses_fma_q <= in_uses_fma;
    if (load_first && in_active_i && !in_uses_fma) begin
      automatic opcode_e opcode = opcode_of(in_instruction_i);
      automatic modifiers_t modifiers = modifiers_of(in_instruction_i);
      automatic logic ps = in_predicate_i ^ negates_predicate(in_instruction_i);
      if (opcode == OpDsetp) first_predicate_q <= dsetp(modifiers, in_a_i, in_b_i, ps);
      else first_value_q <= execute(opcode, modifiers, in_a_i, in_b_i);
    end
  end
endmodule
