// Eight lanes of integer, FP32, conversion and video arithmetic. Latency 2; one beat a cycle.
// Handshake as in alu_pipeline. An inactive lane is not clocked, and its results mean nothing.
module alu_slice
  import isa_pkg::*;
  import alu_pkg::*;
  import integer_pkg::*;
  import video_pkg::*;
  import float_ops_pkg::*;
#(
    localparam int unsigned Lanes = 8
) (
    input  logic              clk_i,
    input  logic              rst_ni,
    // From operand collection
    input  logic              in_valid_i,
    output logic              in_ready_o,
    input  tag_t              in_tag_i,
    input  instruction_t      in_instruction_i,
    input  logic [Lanes-1:0]  in_active_i,
    input  logic [Lanes-1:0]  in_predicate_i,
    input  word_t [Lanes-1:0] in_a_i,
    input  word_t [Lanes-1:0] in_b_i,
    input  word_t [Lanes-1:0] in_c_i,
    // To write-back
    output logic              out_valid_o,
    input  logic              out_ready_i,
    output tag_t              out_tag_o,
    output word_t [Lanes-1:0] out_result_o,
    output logic [Lanes-1:0]  out_predicate_o,
    output logic              quiet_o
);
  // Everything but the multiply-add, which alone needs the second stage.
  function automatic lane_result_t execute(opcode_e opcode, modifiers_t m, word_t a, word_t b,
                                           word_t c, logic ps);
    case (opcode)
      OpMov, OpMovi: return value_only(b);
      OpIadd: return iadd(m, a, b, ps);
      OpIsetp: return predicate_only(isetp(m, a, b, ps));
      OpLea: return lea(m, a, b, ps);
      OpImad, OpImad24: return value_only(imad(m, opcode == OpImad24, a, b, c));
      OpImad16: return value_only(imad16(m, a, b, c));
      OpLop: return value_only(lop(m, a, b));
      OpShl: return value_only(shl(m, a, b));
      OpShr: return value_only(shr(m, a, b));
      OpSel: return value_only(ps ? a : b);
      OpIsad: return value_only(isad(m, a, b, c));
      OpImnmx: return value_only(imnmx(m, a, b));
      OpPlop: return predicate_only(plop(m, a, ps));
      OpPopc: return value_only($countones(b));
      OpFlo: return value_only(flo(m, b));
      OpBrev: return value_only(brev(b));
      OpBfe: return value_only(bfe(m, a, b));
      OpBfi: return value_only(bfi(a, b, c));
      OpPrmt: return value_only(prmt(a, b, c));
      OpFmnmx: return value_only(fmnmx(m, a, b));
      OpFsetp: return predicate_only(fsetp(m, a, b, ps));
      OpI2i: return value_only(i2i(m, b));
      OpI2f: return value_only(i2f(m, b));
      OpF2i: return value_only(f2i(m, b));
      OpF2f: return value_only(f2f(m, b));
      OpRro: return value_only(reduction_pkg::rro(m, b));
      OpVideo: return value_only(video(m, a, b, c));
      OpVmad: return value_only(vmad(m, a, b, c));
      default: return value_only(vsimd(m, a, b, c));
    endcase
  endfunction

  logic load_first, load_second;
  logic in_uses_fma, first_uses_fma_q, second_uses_fma_q;
  word_t [Lanes-1:0] first_value_q, second_value_q, fma_result;
  logic [Lanes-1:0] first_predicate_q;

  assign in_uses_fma  = fma_pkg::uses_fma(opcode_of(in_instruction_i));
  assign out_result_o = second_uses_fma_q ? fma_result : second_value_q;

  alu_pipeline pipeline (
      .clk_i        (clk_i),
      .rst_ni       (rst_ni),
      .in_valid_i   (in_valid_i),
      .in_ready_o   (in_ready_o),
      .in_tag_i     (in_tag_i),
      .load_first_o (load_first),
      .load_second_o(load_second),
      .out_valid_o  (out_valid_o),
      .out_ready_i  (out_ready_i),
      .out_tag_o    (out_tag_o),
      .quiet_o      (quiet_o)
  );

  fma_pipe #(
      .Format(fp_pkg::Single),
      .Lanes (Lanes)
  ) fma (
      .clk_i        (clk_i),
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
    if (load_first && !in_uses_fma) begin
      automatic opcode_e opcode = opcode_of(in_instruction_i);
      automatic modifiers_t modifiers = modifiers_of(in_instruction_i);
      automatic logic negated = negates_predicate(in_instruction_i);
      for (int lane = 0; lane < Lanes; lane++) begin
        if (in_active_i[lane]) begin
          automatic logic ps = in_predicate_i[lane] ^ negated;
          automatic lane_result_t result = execute(
              opcode, modifiers, in_a_i[lane], in_b_i[lane], in_c_i[lane], ps);
          first_value_q[lane] <= result.value;
          first_predicate_q[lane] <= result.predicate;
        end
      end
    end
  end
endmodule
