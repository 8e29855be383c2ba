// One lane of a slice. Every instruction takes all eight stages, through the units of its route:
//
//              int_unit      multiplier and what it feeds            fp_datapath   video_unit
//   Decode     operands      operands, shared by all three
//   Prepare    shift, bits   factor_select                           terms         extract
//   Multiply   int_alu       partial products                        exponents     operate
//   Combine    .             their sum                               .             saturate
//   Align      .             int_accumulator: sign   angle_reducer   align         merge
//   Add        .                              add    .               add           .
//   Normalise  .                              clamp  .               normalise     .
//   Round      .             .                       .               round         .
//
// An inactive lane works on zeros, which keeps it all but still. Its result means nothing.
module slice_lane
  import alu_pkg::*;
  import lane_pkg::*;
  import fp_pkg::*;
  import slice_pkg::*;
(
  input  logic                                     clk_i,
  // From the slice's control, for the beat in each stage. Waveforms have it there.
  // verilator tracing_off
  input  enables_t                                 enable_i,
  input  prepare_control_t                         prepare_i,
  input  int_alu_control_t     [Multiply:Prepare]  int_alu_i,
  input  video_control_t       [Align:Prepare]     video_i,
  input  accumulator_control_t [Normalise:Prepare] accumulator_i,
  input  fp_control_t          [Round:Prepare]     fp_i,
  input  logic                                     rounded_i,  // the result is the rounder's
  // verilator tracing_on
  // Into Decode
  input  logic                                     active_i,
  input  word_t                                    a_i,
  input  word_t                                    b_i,
  input  word_t                                    c_i,
  input  logic                                     ps_i,
  // Out of Round
  output word_t                                    result_o,
  output logic                                     predicate_o
);
  word_t a_q, b_q, c_q;
  word_t first_factor_q, second_factor_q;
  logic factors_negative_q;
  logic [63:0] product_q;
  lane_result_t int_alu_q, quick_q;
  word_t video_q, late_video_q, angle_q, late_angle_q;
  word_t accumulated_q, integer_q, float_q, word_q;

  int_unit quick (
    .clk_i,
    .enable_i (enable_i.quick[Multiply:Decode]),
    .prepare_i(prepare_i.quick),
    .control_i(int_alu_i),
    .active_i,
    .a_i,
    .b_i,
    .c_i,
    .ps_i,
    .result_o (int_alu_q)
  );

  always_ff @(posedge clk_i) begin
    if (enable_i.multiplier[Decode] || enable_i.floating[Decode] || enable_i.video[Decode]) begin
      a_q <= active_i ? a_i : '0;
      b_q <= active_i ? b_i : '0;
      c_q <= active_i ? c_i : '0;
    end
  end

  factor_select factors (
    .clk_i,
    .enable_i  (enable_i.multiplier[Prepare]),
    .factors_i (prepare_i.factors),
    .parts_i   (prepare_i.parts),
    .a_i       (a_q),
    .b_i       (b_q),
    .first_o   (first_factor_q),
    .second_o  (second_factor_q),
    .negative_o(factors_negative_q)
  );

  multiplier #(.WidthA(32), .WidthB(32), .PieceA(16), .PieceB(8)) multiplier (
    .clk_i,
    .multiply_i(enable_i.multiplier[Multiply]),
    .combine_i (enable_i.multiplier[Combine]),
    .a_i       (first_factor_q),
    .b_i       (second_factor_q),
    .product_o (product_q)
  );

  int_accumulator accumulator (
    .clk_i,
    .enable_i   (enable_i.accumulator[Normalise:Prepare]),
    .control_i  (accumulator_i),
    .c_i        (c_q),
    .negative_i (factors_negative_q),
    .magnitude_i(product_q),
    .result_o   (accumulated_q)
  );

  angle_reducer angle (
    .clk_i,
    .enable_i  (enable_i.angle[Align:Prepare]),
    .negative_i(b_q[31]),
    .exponent_i(b_q[30:23]),
    .product_i (product_q[55:0]),
    .angle_o   (angle_q)
  );

  fp_datapath #(.Format(Single)) fp (
    .clk_i,
    .enable_i,
    .control_i   (fp_i),
    .fma_i       (prepare_i.fma),
    .conversion_i(prepare_i.conversion),
    .a_i         (a_q),
    .b_i         (b_q),
    .c_i         (c_q),
    .product_i   (product_q[47:0]),
    .integer_o   (integer_q),
    .float_o     (float_q)
  );

  video_unit video (
    .clk_i,
    .enable_i (enable_i.video[Align:Prepare]),
    .control_i(video_i),
    .parts_i  (prepare_i.parts),
    .a_i      (a_q),
    .b_i      (b_q),
    .c_i      (c_q),
    .result_o (video_q)
  );

  // Results that are ready early wait for the last stage.
  delay_line #(.data_t(lane_result_t), .Stages(4)) quick_wait (
    .clk_i,
    .enable_i(enable_i.quick[Normalise:Combine]),
    .data_i  (int_alu_q),
    .data_o  (quick_q)
  );

  delay_line #(.data_t(word_t), .Stages(2)) video_wait (
    .clk_i,
    .enable_i(enable_i.video[Normalise:Add]),
    .data_i  (video_q),
    .data_o  (late_video_q)
  );

  delay_line #(.data_t(word_t), .Stages(2)) angle_wait (
    .clk_i,
    .enable_i(enable_i.angle[Normalise:Add]),
    .data_i  (angle_q),
    .data_o  (late_angle_q)
  );

  always_ff @(posedge clk_i) begin
    if (enable_i.quick[Round]) {predicate_o, word_q} <= quick_q;
    if (enable_i.accumulator[Round]) word_q <= accumulated_q;
    if (enable_i.to_integer[Round]) word_q <= integer_q;
    if (enable_i.video[Round]) word_q <= late_video_q;
    if (enable_i.angle[Round]) word_q <= late_angle_q;
  end

  assign result_o = rounded_i ? float_q : word_q;
endmodule
