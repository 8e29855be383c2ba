// Two special function units, which also make eight FP32 multipliers. A beat of multiplies is taken
// at once. A beat of functions is read two lanes a cycle, and taken with its last pair. Latency 2
// from then; handshake as in alu_pipeline, except that in_ready_o also follows the instruction.
module alu_sfu
  import isa_pkg::*;
  import alu_pkg::*;
#(
  localparam int unsigned Lanes = 8,
  localparam type data_t = word_t [Lanes-1:0]
) (
  `include "alu_ports.svh"
);
  localparam int unsigned Interpolators = 2;

  logic load_first, load_second, first_free, last_pass;
  logic in_uses_fma;
  logic [1:0] pass_q;
  data_t first_value_q;

  assign in_uses_fma = opcode_of(in_instruction_i) == OpFmul;
  assign last_pass = in_uses_fma || &pass_q;
  assign in_ready_o = first_free && last_pass;

  // No instruction of this unit reads or writes a predicate.
  logic [Lanes-1:0] unused_predicate;
  assign unused_predicate = in_predicate_i;
  assign out_predicate_o  = '0;

  alu_pipeline pipeline (
    .clk_i,
    .rst_ni,
    .in_valid_i   (in_valid_i && last_pass),
    .in_ready_o   (first_free),
    .in_tag_i,
    .load_first_o (load_first),
    .load_second_o(load_second),
    .out_valid_o,
    .out_ready_i,
    .out_tag_o,
    .quiet_o
  );

  // With the opcode fixed, synthesis leaves out the adder.
  instruction_t multiply;
  always_comb begin
    multiply = in_instruction_i;
    multiply[OpcodeLsb+:OpcodeBits] = OpFmul;
  end

  fma_pipe #(
    .Format(fp_pkg::Single),
    .Lanes (Lanes)
  ) fma (
    .clk_i,
    .load_first_i (load_first),
    .selected_i   (in_uses_fma),
    .instruction_i(multiply),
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
    if (in_valid_i && first_free && !in_uses_fma) begin
      for (int unit = 0; unit < Interpolators; unit++) begin
        automatic logic [2:0] lane = {pass_q, 1'(unit)};
        if (in_active_i[lane])
          first_value_q[lane] <= sfu_pkg::special_function(in_instruction_i, in_b_i[lane]);
      end
      pass_q <= pass_q + 2'd1;
    end
    if (!rst_ni) pass_q <= '0;
  end

  PassesBelongToAnOfferedBeat: assert property (@(posedge clk_i) disable iff (!rst_ni)
      pass_q == 0 || in_valid_i && !in_uses_fma);

  MultiplyFollowsFunction: cover property (@(posedge clk_i)
      load_first && load_second && in_uses_fma && !fma.selected_q);
endmodule
