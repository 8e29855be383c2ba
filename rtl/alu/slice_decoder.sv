// A slice's Decode stage: it turns an instruction into the control word that all lanes share, and
// moves each part of that down the pipeline as far as it is needed. Only the parts of the units on
// the instruction's route are loaded, so the others' control lines stay still.
module slice_decoder
  import isa_pkg::*;
  import alu_pkg::*;
  import lane_pkg::*;
  import fp_pkg::*;
  import fp_decode_pkg::*;
  import slice_pkg::*;
  import slice_decode_pkg::*;
(
  input  logic                                     clk_i,
  input  logic                                     advance_i,
  // It reads only the Decode stage's.
  // verilator lint_off UNUSEDSIGNAL
  input  enables_t                                 enable_i,
  // verilator lint_on UNUSEDSIGNAL
  input  instruction_t                             instruction_i,
  // For the beat in each stage
  output prepare_control_t                         prepare_o,
  output int_alu_control_t     [Multiply:Prepare]  int_alu_o,
  output video_control_t       [Align:Prepare]     video_o,
  output accumulator_control_t [Normalise:Prepare] accumulator_o,
  output fp_control_t          [Round:Prepare]     fp_o
);
  int_alu_control_t int_alu_q;
  video_control_t video_q;
  accumulator_control_t accumulator_q;
  fp_control_t fp_q;

  always_ff @(posedge clk_i) begin
    automatic opcode_e opcode = opcode_of(instruction_i);
    automatic modifiers_t modifiers = modifiers_of(instruction_i);
    if (enable_i.quick[Decode]) begin
      automatic quick_decoded_t decoded = decode_quick(opcode, modifiers);
      prepare_o.quick <= decoded.prepare;
      int_alu_q <= decoded.alu;
    end
    if (enable_i.video[Decode]) begin
      automatic video_decoded_t decoded = decode_video(opcode, modifiers);
      prepare_o.parts <= decoded.parts;
      video_q <= decoded.video;
    end
    if (enable_i.multiplier[Decode]) begin
      automatic multiply_decoded_t decoded = decode_multiply(opcode, modifiers);
      prepare_o.factors <= decoded.factors;
      prepare_o.parts <= decoded.parts;
      accumulator_q <= decoded.accumulator;
    end
    if (enable_i.floating[Decode]) begin
      automatic fp_decoded_t decoded;
      if (enable_i.multiplier[Decode]) decoded = decode_arithmetic(opcode, modifiers);
      else decoded = decode_conversion(opcode, modifiers, $bits(word_t));
      prepare_o.fma <= decoded.fma;
      prepare_o.conversion <= decoded.conversion;
      fp_q <= decoded.later;
    end
  end

  control_pipe #(.control_t(int_alu_control_t), .First(Prepare), .Last(Multiply)) int_alu_pipe (
    .clk_i,
    .advance_i,
    .control_i(int_alu_q),
    .control_o(int_alu_o)
  );

  control_pipe #(.control_t(video_control_t), .First(Prepare), .Last(Align)) video_pipe (
    .clk_i,
    .advance_i,
    .control_i(video_q),
    .control_o(video_o)
  );

  control_pipe #(
    .control_t(accumulator_control_t),
    .First    (Prepare),
    .Last     (Normalise)
  ) accumulator_pipe (
    .clk_i,
    .advance_i,
    .control_i(accumulator_q),
    .control_o(accumulator_o)
  );

  control_pipe #(.control_t(fp_control_t), .First(Prepare), .Last(Round)) fp_pipe (
    .clk_i,
    .advance_i,
    .control_i(fp_q),
    .control_o(fp_o)
  );
endmodule
