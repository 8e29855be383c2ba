// Shifts a magnitude left until its top bit is set, or until the one in limit_i is at the top.
// Latency 1.
module fp_normaliser
  import fp_pkg::*;
#(
  parameter int Window = 52,
  parameter int Precision = 24
) (
  input  logic                 clk_i,
  input  logic                 enable_i,
  input  head_t                head_i,        // its exponent is that of the bit below the top one
  input  logic [Window-1:0]    magnitude_i,
  input  logic [Window-1:0]    limit_i,
  output head_t                head_o,
  output logic [Precision+1:0] significand_o  // with a bit for the half, and a sticky one
);
  localparam int Padded = Window > 64 ? 128 : 64;

  function automatic distance_t leading_zeros(logic [Padded-1:0] value);
    if (Padded == 64 || value[Padded-1-:64] != 0)
      leading_zeros = {1'b0, bits_pkg::leading_zeros(value[Padded-1-:64])};
    else leading_zeros = {1'b1, bits_pkg::leading_zeros(value[63:0])};
  endfunction

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      automatic distance_t zeros = leading_zeros({magnitude_i | limit_i, (Padded - Window)'(0)});
      // The count's upper bits are known first, so the shift by whole bytes comes first.
      automatic logic [Window-1:0] coarse = magnitude_i << {zeros[6:3], 3'b000};
      automatic logic [Window-1:0] shifted = coarse << zeros[2:0];
      automatic head_t head = head_i;
      head.exponent = head_i.exponent + 1 - exponent_t'(zeros);
      head_o <= head;
      significand_o <= {shifted[Window-1-:Precision+1], shifted[Window-Precision-2:0] != 0};
    end
  end
endmodule
