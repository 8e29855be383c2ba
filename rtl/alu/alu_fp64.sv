// One lane of FP64 arithmetic, and of the conversions that have 64 bits on either side. A narrower
// operand or result lies in the low word. Its stages are a slice's, and fp_datapath shows them.
// Latency 8; one beat a cycle. Handshake as in alu_pipeline.
module alu_fp64
  import isa_pkg::*;
  import alu_pkg::*;
  import lane_pkg::*;
  import fp_pkg::*;
  import fp_decode_pkg::*;
#(
  localparam int unsigned Lanes = 1,
  localparam type data_t = logic [63:0]
) (
  `include "alu_ports.svh"
);
  typedef logic [52:0] significand_t;

  enables_t in_route;
  logic advance;
  enables_t enable;

  always_comb begin
    in_route = '0;
    if (in_valid_i && in_active_i) begin
      case (opcode_of(in_instruction_i))
        OpDadd, OpDmul, OpDfma: in_route = '{multiplier: 1, floating: 1, rounder: 1, default: 0};
        OpDmnmx, OpDsetp: in_route = '{quick: 1, default: 0};
        OpD2i, OpF2l: in_route = '{floating: 1, to_integer: 1, default: 0};
        default: in_route = '{floating: 1, rounder: 1, default: 0};
      endcase
    end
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

  // Decode
  data_t a_q, b_q, c_q;
  fp_decoded_t decoded_q;
  fp_control_t [Round:Prepare] fp_control;
  comparator_control_t comparator_control_q;
  // dsetp's pd is one of two values, which the comparison chooses between.
  logic [1:0] outcomes_q;

  always_ff @(posedge clk_i) begin
    automatic opcode_e opcode = opcode_of(in_instruction_i);
    automatic modifiers_t modifiers = modifiers_of(in_instruction_i);
    if (in_valid_i && in_ready_o && in_active_i) begin
      a_q <= in_a_i;
      b_q <= in_b_i;
      c_q <= in_c_i;
    end
    if (enable.multiplier[Decode]) decoded_q <= decode_arithmetic(opcode, modifiers);
    else if (enable.floating[Decode])
      decoded_q <= decode_conversion(opcode, modifiers, $bits(data_t));
    if (enable.quick[Decode]) begin
      // verilator lint_off UNUSEDSIGNAL
      automatic dmnmx_modifiers_t dmnmx = modifiers;
      automatic dsetp_modifiers_t dsetp = modifiers;
      // verilator lint_on UNUSEDSIGNAL
      automatic logic ps = in_predicate_i ^ negates_predicate(in_instruction_i);
      comparator_control_q <= '{
        flush: 0,
        picks: opcode == OpDmnmx,
        max: dmnmx.max_m,
        relations: dsetp.compare_m
      };
      outcomes_q <= {combine(dsetp.combine_m, 1'b1, ps), combine(dsetp.combine_m, 1'b0, ps)};
    end
  end

  control_pipe #(.control_t(fp_control_t), .First(Prepare), .Last(Round)) fp_pipe (
    .clk_i,
    .advance_i(advance),
    .control_i(decoded_q.later),
    .control_o(fp_control)
  );

  // Arithmetic and conversions
  significand_t first_factor_q, second_factor_q;
  logic [2*$bits(significand_t)-1:0] product_q;
  data_t integer_q, float_q;

  always_ff @(posedge clk_i) begin
    if (enable.multiplier[Prepare]) begin
      first_factor_q  <= {a_q[62:52] != 0, a_q[51:0]};
      second_factor_q <= decoded_q.fma.multiplies ? {b_q[62:52] != 0, b_q[51:0]} : {1'b1, 52'd0};
    end
  end

  multiplier #(.WidthA(53), .WidthB(53), .PieceA(18), .PieceB(9)) multiplier (
    .clk_i,
    .multiply_i(enable.multiplier[Multiply]),
    .combine_i (enable.multiplier[Combine]),
    .a_i       (first_factor_q),
    .b_i       (second_factor_q),
    .product_o (product_q)
  );

  fp_datapath #(.Format(Double)) fp (
    .clk_i,
    .enable_i    (enable),
    .control_i   (fp_control),
    .fma_i       (decoded_q.fma),
    .conversion_i(decoded_q.conversion),
    .a_i         (a_q),
    .b_i         (b_q),
    .c_i         (c_q),
    .product_i   (product_q),
    .integer_o   (integer_q),
    .float_o     (float_q)
  );

  // Comparisons, whose results wait for the last stage
  data_t comparator_q, compared_q;
  logic [1:0] late_outcomes_q;

  fp_comparator #(.Format(Double)) comparator (
    .clk_i,
    .enable_i (enable.quick[Prepare]),
    .control_i(comparator_control_q),
    .a_i      (a_q),
    .b_i      (b_q),
    .result_o (comparator_q)
  );

  delay_line #(.data_t(data_t), .Stages(Normalise - Prepare)) compared_wait (
    .clk_i,
    .enable_i(enable.quick[Normalise:Multiply]),
    .data_i  (comparator_q),
    .data_o  (compared_q)
  );

  delay_line #(.data_t(logic [1:0]), .Stages(Normalise - Decode)) outcomes_wait (
    .clk_i,
    .enable_i(enable.quick[Normalise:Prepare]),
    .data_i  (outcomes_q),
    .data_o  (late_outcomes_q)
  );

  // Round
  data_t unrounded_q;
  logic rounded_q;

  always_ff @(posedge clk_i) begin
    if (enable.to_integer[Round]) unrounded_q <= integer_q;
    if (enable.quick[Round]) begin
      unrounded_q <= compared_q;
      out_predicate_o <= late_outcomes_q[compared_q[0]];
    end
    if (advance) rounded_q <= enable.rounder[Round];
  end

  assign out_result_o = rounded_q ? float_q : unrounded_q;
endmodule
