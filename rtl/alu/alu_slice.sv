// Eight lanes of integer, FP32, conversion and video arithmetic under one control. slice_lane shows
// the stages. Latency 8; one beat a cycle. Handshake as in alu_pipeline.
module alu_slice
  import isa_pkg::*;
  import alu_pkg::*;
  import lane_pkg::*;
  import fp_pkg::*;
  import slice_pkg::*;
  import slice_decode_pkg::route_of;
#(
  parameter int unsigned Lanes = 8,
  localparam type data_t = word_t [Lanes-1:0]
) (
  `include "alu_ports.svh"
);
  enables_t in_route;
  logic advance;
  enables_t enable;
  prepare_control_t prepare;
  int_alu_control_t [Multiply:Prepare] int_alu_control;
  video_control_t [Align:Prepare] video_control;
  accumulator_control_t [Normalise:Prepare] accumulator_control;
  fp_control_t [Round:Prepare] fp_control;
  logic [Lanes-1:0] in_ps;
  logic rounded_q;

  assign in_ps = in_predicate_i ^ {Lanes{negates_predicate(in_instruction_i)}};

  // A beat with no active lane uses no unit.
  always_comb begin
    in_route = '0;
    if (in_valid_i && in_active_i != '0)
      in_route = route_of(opcode_of(in_instruction_i), modifiers_of(in_instruction_i));
  end

  alu_pipeline #(.Stages(Stages), .enables_t(enables_t)) pipeline (
    .clk_i,
    .rst_ni,
    .in_valid_i,
    .in_ready_o,
    .in_tag_i,
    .in_route_i(in_route),
    .advance_o (advance),
    .enable_o  (enable),
    .out_valid_o,
    .out_ready_i,
    .out_tag_o,
    .quiet_o
  );

  slice_decoder decoder (
    .clk_i,
    .advance_i    (advance),
    .enable_i     (enable),
    .instruction_i(in_instruction_i),
    .prepare_o    (prepare),
    .int_alu_o    (int_alu_control),
    .video_o      (video_control),
    .accumulator_o(accumulator_control),
    .fp_o         (fp_control)
  );

  always_ff @(posedge clk_i) if (advance) rounded_q <= enable.rounder[Round];

  for (genvar lane = 0; lane < Lanes; lane++) begin : lanes
    slice_lane datapath (
      .clk_i,
      .enable_i     (enable),
      .prepare_i    (prepare),
      .int_alu_i    (int_alu_control),
      .video_i      (video_control),
      .accumulator_i(accumulator_control),
      .fp_i         (fp_control),
      .rounded_i    (rounded_q),
      .active_i     (in_active_i[lane]),
      .a_i          (in_a_i[lane]),
      .b_i          (in_b_i[lane]),
      .c_i          (in_c_i[lane]),
      .ps_i         (in_ps[lane]),
      .result_o     (out_result_o[lane]),
      .predicate_o  (out_predicate_o[lane])
    );
  end

  IntegerFollowsFloatInTheMultiplier: cover property (@(posedge clk_i)
      enable.accumulator[Multiply] && enable.multiplier[Combine] && enable.floating[Combine]);
  ConversionFollowsSum: cover property (@(posedge clk_i)
      enable.to_integer[Align] && enable.multiplier[Add] && enable.floating[Add]);
  BeatHasNoActiveLane: cover property (@(posedge clk_i)
      in_valid_i && in_ready_o && in_active_i == '0);
endmodule
