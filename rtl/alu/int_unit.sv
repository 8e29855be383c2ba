// One lane's quick instructions: those that need no multiplier and no rounding. It has operand
// registers of its own, so that other instructions leave it still. Latency 3.
//
//   Decode     takes the operands
//   Prepare    int_shifter, int_bits or fp_comparator makes x, or else x is a; y is b
//   Multiply   int_alu
module int_unit
  import alu_pkg::*;
  import lane_pkg::*;
  import slice_pkg::*;
(
  input  logic                                clk_i,
  input  logic             [Multiply:Decode]  enable_i,
  input  int_prepare_t                        prepare_i,
  // Prepare reads only the source.
  // verilator lint_off UNUSEDSIGNAL
  input  int_alu_control_t [Multiply:Prepare] control_i,
  // verilator lint_on UNUSEDSIGNAL
  input  logic                                active_i,
  input  word_t                               a_i,
  input  word_t                               b_i,
  input  word_t                               c_i,
  input  logic                                ps_i,
  output lane_result_t                        result_o
);
  word_t a_q, b_q, c_q;
  logic ps_q;
  word_t plain_q, shifted_q, bits_q, compared_q, y_q;
  logic prepared_ps_q;

  always_ff @(posedge clk_i) begin
    if (enable_i[Decode]) begin
      a_q  <= active_i ? a_i : '0;
      b_q  <= active_i ? b_i : '0;
      c_q  <= active_i ? c_i : '0;
      ps_q <= ps_i;
    end
  end

  always_ff @(posedge clk_i) begin
    if (enable_i[Prepare]) begin
      plain_q <= prepare_i.invert_a ? ~a_q : a_q;
      y_q <= prepare_i.invert_b ? ~b_q : b_q;
      prepared_ps_q <= ps_q;
    end
  end

  int_shifter shifter (
    .clk_i,
    .enable_i   (enable_i[Prepare] && control_i[Prepare].source == FromShifter),
    .operation_i(prepare_i.shift),
    .signed_i   (prepare_i.is_signed),
    .wraps_i    (prepare_i.wraps),
    .scale_i    (prepare_i.scale),
    .a_i        (a_q),
    .b_i        (b_q),
    .c_i        (c_q),
    .result_o   (shifted_q)
  );

  int_bits bits (
    .clk_i,
    .enable_i   (enable_i[Prepare] && control_i[Prepare].source == FromBits),
    .operation_i(prepare_i.bits),
    .signed_i   (prepare_i.is_signed),
    .a_i        (a_q),
    .b_i        (b_q),
    .c_i        (c_q),
    .result_o   (bits_q)
  );

  fp_comparator #(.Format(fp_pkg::Single)) comparator (
    .clk_i,
    .enable_i (enable_i[Prepare] && control_i[Prepare].source == FromComparator),
    .control_i(prepare_i.comparator),
    .a_i      (a_q),
    .b_i      (b_q),
    .result_o (compared_q)
  );

  int_alu alu (
    .clk_i,
    .enable_i (enable_i[Multiply]),
    .control_i(control_i[Multiply]),
    .x_i      (control_i[Multiply].source == FromA ? plain_q :
               control_i[Multiply].source == FromShifter ? shifted_q :
               control_i[Multiply].source == FromBits ? bits_q : compared_q),
    .y_i      (y_q),
    .ps_i     (prepared_ps_q),
    .result_o
  );
endmodule
