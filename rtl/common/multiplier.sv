// An unsigned multiplier in two stages. The first cuts the factors into pieces and multiplies each
// pair, and the second sums those partial products. The narrower piece sets the first stage's
// depth; two pieces may have 32 bits together. Latency 2; each stage has an enable of its own.
module multiplier #(
  parameter int unsigned WidthA = 32,
  parameter int unsigned WidthB = 32,
  parameter int unsigned PieceA = 16,
  parameter int unsigned PieceB = 8
) (
  input  logic                     clk_i,
  input  logic                     multiply_i,
  input  logic                     combine_i,
  input  logic [WidthA-1:0]        a_i,
  input  logic [WidthB-1:0]        b_i,
  output logic [WidthA+WidthB-1:0] product_o
);
  localparam int unsigned PiecesA = (WidthA + PieceA - 1) / PieceA;
  localparam int unsigned PiecesB = (WidthB + PieceB - 1) / PieceB;

  typedef logic [31:0] partial_t;  // synthesis drops the bits that the pieces cannot reach
  typedef logic [WidthA+WidthB-1:0] product_t;

  if (PieceA + PieceB > $bits(partial_t)) $error("the pieces are too wide");

  partial_t [PiecesA-1:0][PiecesB-1:0] partial_q;

  always_ff @(posedge clk_i) begin
    if (combine_i) begin
      automatic product_t sum = '0;
      for (int i = 0; i < PiecesA; i++) begin
        for (int j = 0; j < PiecesB; j++) begin
          sum += product_t'(partial_q[i][j]) << (i * PieceA + j * PieceB);
        end
      end
      product_o <= sum;
    end
  end

  always_ff @(posedge clk_i) begin
    if (multiply_i) begin
      for (int i = 0; i < PiecesA; i++) begin
        for (int j = 0; j < PiecesB; j++) begin
          partial_q[i][j] <= PieceA'(a_i >> i * PieceA) * PieceB'(b_i >> j * PieceB);
        end
      end
    end
  end
endmodule
