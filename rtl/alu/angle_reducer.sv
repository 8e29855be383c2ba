// rro.sincos: shifts the product of an angle's significand and 2/pi so that it counts quadrants,
// and keeps it modulo a turn. From 2^29 up an angle has no phase left, and counts as zero.
// It waits for the product, and works in the Align stage.
module angle_reducer
  import lane_pkg::*;
  import reduction_pkg::*;
(
  input  logic                 clk_i,
  input  logic [Align:Prepare] enable_i,
  // Into Prepare
  input  logic                 negative_i,
  input  logic [7:0]           exponent_i,
  // Into Align
  input  logic [55:0]          product_i,
  output angle_t               angle_o
);
  // The biased exponent at which the product's last bit is that of the angle's fraction.
  localparam logic [8:0] Unshifted = 9'(127 + 23 + 32 - AngleFractionBits);

  logic [8:0] head_q;

  delay_line #(.data_t(logic [8:0]), .Stages(3)) head_wait (
    .clk_i,
    .enable_i(enable_i[Combine:Prepare]),
    .data_i  ({negative_i, exponent_i}),
    .data_o  (head_q)
  );

  always_ff @(posedge clk_i) begin
    if (enable_i[Align]) begin
      automatic logic [7:0] exponent = head_q[7:0];
      automatic logic [8:0] distance = Unshifted - 9'(exponent);  // wraps for a larger one
      angle_o <= {head_q[8], &exponent, 2'b00, (2 + AngleFractionBits)'(product_i >> distance)};
      AngleHasNoPhase: cover (distance[8] && exponent != '1);
    end
  end
endmodule
