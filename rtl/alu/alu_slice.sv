// Eight lanes of integer, FP32, conversion and video arithmetic. Latency 2; one beat a cycle.
// Handshake as in alu_pipeline. An inactive lane is not clocked, and its results mean nothing.
module alu_slice
  import isa_pkg::*;
  import alu_pkg::*;
  import integer_pkg::*;
  import video_pkg::*;
  import float_ops_pkg::*;
#(
  parameter int unsigned Lanes = 8,
  localparam type data_t = word_t [Lanes-1:0]
) (
  `include "alu_ports.svh"
);
  // Everything but the multiply-add, which alone needs the second stage.
  function automatic lane_result_t execute(opcode_e opcode, modifiers_t m, word_t a, word_t b,
                                           word_t c, logic ps);
    lane_result_t result = '0;
    case (opcode)
      OpMov, OpMovi: result.value = b;
      OpIadd: result = iadd(m, a, b, ps);
      OpIsetp: result.predicate = isetp(m, a, b, ps);
      OpLea: result = lea(m, a, b, ps);
      OpImad, OpImad24: result.value = imad(m, opcode == OpImad24, a, b, c);
      OpImad16: result.value = imad16(m, a, b, c);
      OpLop: result.value = lop(m, a, b);
      OpShl: result.value = shl(m, a, b);
      OpShr: result.value = shr(m, a, b);
      OpSel: result.value = ps ? a : b;
      OpIsad: result.value = isad(m, a, b, c);
      OpImnmx: result.value = imnmx(m, a, b);
      OpPlop: result.predicate = plop(m, a, ps);
      OpPopc: result.value = $countones(b);
      OpFlo: result.value = flo(m, b);
      OpBrev: result.value = brev(b);
      OpBfe: result.value = bfe(m, a, b);
      OpBfi: result.value = bfi(a, b, c);
      OpPrmt: result.value = prmt(a, b, c);
      OpFmnmx: result.value = fmnmx(m, a, b);
      OpFsetp: result.predicate = fsetp(m, a, b, ps);
      OpI2i: result.value = i2i(m, b);
      OpI2f: result.value = i2f(m, b);
      OpF2i: result.value = f2i(m, b);
      OpF2f: result.value = f2f(m, b);
      OpRro: result.value = reduction_pkg::rro(m, b);
      OpVideo: result.value = video(m, a, b, c);
      OpVmad: result.value = vmad(m, a, b, c);
      default: result.value = vsimd(m, a, b, c);
    endcase
    return result;
  endfunction

  logic load_first, load_second;
  logic in_uses_fma;
  data_t first_value_q;
  logic [Lanes-1:0] first_predicate_q;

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
    .Format(fp_pkg::Single),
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

  FmaFollowsOtherBeat: cover property (@(posedge clk_i)
      load_first && load_second && in_uses_fma && !fma.selected_q);
  OtherBeatFollowsFma: cover property (@(posedge clk_i)
      load_first && load_second && !in_uses_fma && fma.selected_q);
  BeatHasNoActiveLane: cover property (@(posedge clk_i) load_first && in_active_i == '0);
endmodule
