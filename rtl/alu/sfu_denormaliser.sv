// Readies a normalised number for the rounder. It shifts one whose exponent is below the lowest to
// the right, and gives zeros, infinities and NaNs their significands. A number that may be flushed
// is rounded as if the exponent had no limit, so it keeps its bits in the binade just below the
// normal ones, from which it can still round up. Latency 1.
module sfu_denormaliser
  import fp_pkg::*;
#(
  localparam type significand_t = logic [25:0]
) (
  input  logic         clk_i,
  input  logic         enable_i,
  input  logic         flush_i,
  input  head_t        head_i,
  input  significand_t significand_i,
  output head_t        head_o,
  output significand_t significand_o
);
  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      automatic head_t head = head_i;
      automatic logic tiny = head.exponent[$high(exponent_t)] || head.exponent == 0 && !flush_i;
      if (head.kind != Finite) begin
        significand_o <= {head.kind != Zero, {25{head.kind == Nan}}};
        head.exponent = HighestExponent;
        head.negative &= head.kind != Nan;
      end else if (tiny) begin
        automatic exponent_t excess = LowestExponent - head.exponent;
        automatic logic [4:0] distance = excess > 31 ? '1 : excess[4:0];
        automatic logic sticky = (significand_i & ~(26'h3ff_ffff << distance)) != 0;
        significand_o <= significand_i >> distance | 26'(sticky);
      end else significand_o <= significand_i;
      head_o <= head;
      SfuGivesSubnormal: cover (head.kind == Finite && tiny && !flush_i);
    end
  end
endmodule
