// The corners of floating point that one lane of fma_pipe meets, for docs/coverage-plan.md.
// verilator coverage_off
module fma_coverpoints
  import isa_pkg::*;
  import fp_pkg::*;
#(
  parameter format_t Format = Single
) (
  input logic         clk_i,
  // An operand that the first stage takes
  input logic         takes_i,
  input logic [63:0]  a_i,
  // A sum that the second stage rounds: magnitude * 2^(exponent - 127), not zero
  input logic         rounds_i,
  input logic         negative_i,
  input int           exponent_i,
  input logic [127:0] magnitude_i,
  input rounding_e    rounding_i,
  input logic         flush_i
);
  // verilator no_inline_module
  localparam int Precision = int'(Format.fraction_bits) + 1;
  localparam int Bits = Precision + int'(Format.exponent_bits);

  // These loops give each format and each rounding mode bins of its own.
  for (genvar bits = Bits; bits == Bits; bits++) begin : g_bits
    always_ff @(posedge clk_i) begin
      if (takes_i) begin
        automatic logic [63:0] magnitude = magnitude_of(Format, a_i);
        ZeroOperand: cover (magnitude == 0);
        SubnormalOperand: cover (magnitude != 0 && magnitude < smallest_normal(Format));
        InfiniteOperand: cover (magnitude == infinity(Format));
        NanOperand: cover (magnitude > infinity(Format));
      end
    end

    for (genvar mode = 0; mode < 4; mode++) begin : g_rounding
      always_ff @(posedge clk_i) begin
        if (rounds_i && rounding_i == rounding_e'(mode)) begin
          automatic int zeros = magnitude_i[127:64] != 0 ? leading_zeros(magnitude_i[127:64]) :
              64 + leading_zeros(magnitude_i[63:0]);
          automatic int biased = exponent_i - zeros + bias(Format);
          automatic logic normal = biased >= 1 && biased <= 2 * bias(Format);
          automatic logic [Precision-1:0] kept;
          automatic logic [127-Precision:0] dropped;
          automatic logic tie;
          {kept, dropped} = magnitude_i << zeros;
          tie = dropped == {1'b1, (127 - Precision)'(0)};

          ExactSum: cover (normal && dropped == 0);
          InexactPositive: cover (normal && dropped != 0 && !negative_i);
          InexactNegative: cover (normal && dropped != 0 && negative_i);
          TieAboveEven: cover (normal && tie && !kept[0]);
          TieAboveOdd: cover (normal && tie && kept[0]);
          JustBelowAPowerOfTwo: cover (normal && dropped != 0 && &kept);
          MostBitsCancel: cover (zeros > Precision / 2);
          Overflows: cover (biased > 2 * bias(Format));
          SubnormalSum: cover (!flush_i && biased < 1 && biased > 1 - Precision);
          BelowEverySubnormal: cover (!flush_i && biased <= 1 - Precision);
        end
      end
    end
  end
endmodule
// verilator coverage_on
