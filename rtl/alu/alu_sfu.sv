// Two special function units and eight FP32 multipliers. A beat of multiplies is taken at once.
// A beat of functions is read in four passes of two lanes, and taken with the last. Each pass goes
// through sfu_reducer and sfu_interpolator, and then to its own two lanes, which round the values
// and hold them until the beat is whole. Latency 10 from when a beat is taken.
// Handshake as in alu_pipeline, except that in_ready_o also follows the instruction.
module alu_sfu
  import isa_pkg::*;
  import alu_pkg::*;
  import fp_pkg::*;
  import sfu_pkg::*;
#(
  localparam int unsigned Lanes = 8,
  localparam type data_t = word_t [Lanes-1:0]
) (
  `include "alu_ports.svh"
);
  localparam int unsigned Interpolators = Lanes / Passes;

  logic in_multiplies, last_pass, moves, advance;
  logic [$clog2(Passes)-1:0] pass_q;
  enables_t in_route, enable;

  assign in_multiplies = opcode_of(in_instruction_i) == OpFmul;
  assign last_pass = in_multiplies || &pass_q;
  assign in_ready_o = moves && last_pass;

  always_comb begin
    in_route = '0;
    in_route.multiplies[Decode] = in_valid_i && in_multiplies;
    in_route.functions[Decode] = in_valid_i && !in_multiplies;
    in_route.pass[pass_q][Decode] = in_valid_i && !in_multiplies;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) pass_q <= '0;
    else if (enable.functions[Decode]) pass_q <= pass_q + 1;
  end

  alu_pipeline #(.Stages(Stages), .enables_t(enables_t)) pipeline (
    .clk_i,
    .rst_ni,
    .in_valid_i(in_valid_i && last_pass),
    .in_ready_o(moves),
    .in_tag_i,
    .in_route_i(in_route),
    .advance_o (advance),
    .enable_o  (enable),
    .out_valid_o,
    .out_ready_i,
    .out_tag_o,
    .quiet_o
  );

  // Decode
  function_e function_q;
  sfu_control_t control_q;
  sfu_control_t [Round:Reduce] control;

  always_ff @(posedge clk_i) begin
    if (in_valid_i && moves) begin
      // verilator lint_off UNUSEDSIGNAL
      automatic fmul_modifiers_t fmul = modifiers_of(in_instruction_i);
      automatic mufu_modifiers_t mufu = modifiers_of(in_instruction_i);
      automatic mufu64_modifiers_t mufu64 = modifiers_of(in_instruction_i);
      // verilator lint_on UNUSEDSIGNAL
      if (in_multiplies) begin
        control_q <= '{
          format: Single,
          rounding: fmul.rounding_m,
          flush: fmul.ftz_m,
          saturate: fmul.sat_m,
          negate: fmul.neg_m
        };
      end else if (opcode_of(in_instruction_i) == OpMufu) begin
        control_q  <= '{format: Single, rounding: RoundingRn, flush: mufu.ftz_m, default: 0};
        function_q <= mufu.function_m;
      end else begin
        control_q  <= '{format: UpperDouble, rounding: RoundingRn, flush: 1, default: 0};
        function_q <= mufu64.function_m == WideFunctionRcp ? FunctionRcp : FunctionRsqrt;
      end
    end
  end

  control_pipe #(.control_t(sfu_control_t), .First(Reduce), .Last(Round)) control_pipe (
    .clk_i,
    .advance_i(advance),
    .control_i(control_q),
    .control_o(control)
  );

  for (genvar unit = 0; unit < Interpolators; unit++) begin : units
    word_t operand_q;
    argument_t argument_q;
    whole_t whole_q;
    head_t reduced_head_q, head_q;
    magnitude_t magnitude_q;

    always_ff @(posedge clk_i) begin
      if (enable.functions[Decode] && in_active_i[{pass_q, 1'(unit)}])
        operand_q <= in_b_i[{pass_q, 1'(unit)}];
    end

    sfu_reducer reducer (
      .clk_i,
      .enable_i  (enable.functions[Reduce]),
      .function_i(function_q),
      .double_i  (control[Reduce].format == UpperDouble),
      .flush_i   (control[Reduce].flush),
      .operand_i (operand_q),
      .argument_o(argument_q),
      .whole_o   (whole_q),
      .head_o    (reduced_head_q)
    );

    sfu_interpolator interpolator (
      .clk_i,
      .enable_i   (enable.functions[Sum:Lookup]),
      .argument_i (argument_q),
      .whole_i    (whole_q),
      .head_i     (reduced_head_q),
      .head_o     (head_q),
      .magnitude_o(magnitude_q)
    );
  end

  for (genvar lane = 0; lane < Lanes; lane++) begin : lanes
    localparam int Pass = lane / Interpolators, Unit = lane % Interpolators;

    sfu_lane datapath (
      .clk_i,
      .multiplies_i       (enable.multiplies),
      .finishes_function_i(enable.pass[Pass][Round:Normalise]),
      .control_i          (control),
      .active_i           (in_active_i[lane]),
      .a_i                (in_a_i[lane]),
      .b_i                (in_b_i[lane]),
      .function_head_i    (units[Unit].head_q),
      .function_i         (units[Unit].magnitude_q),
      .result_o           (out_result_o[lane])
    );
  end

  // No instruction of this unit has a c, or reads or writes a predicate.
  logic unused_inputs;
  assign unused_inputs = ^{in_c_i, in_predicate_i};
  assign out_predicate_o = '0;

  PassesBelongToAnOfferedBeat: assert property (@(posedge clk_i) disable iff (!rst_ni)
      pass_q == 0 || in_valid_i && !in_multiplies);

  MultiplyFollowsFunction: cover property (@(posedge clk_i)
      enable.multiplies[Normalise] && enable.functions[Denormalise]);
  FunctionFollowsMultiply: cover property (@(posedge clk_i)
      enable.functions[Normalise] && enable.multiplies[Denormalise]);
endmodule
