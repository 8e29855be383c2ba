// Adds or subtracts the aligned terms, and gives the sum as a sign and a magnitude.
// A conversion to a whole number is rounded here. Its operand is then the trailing term, with the
// binary point at a fixed place, unless it is so large that it leads and has no fraction.
// Latency 1.
module fp_adder
  import isa_pkg::*;
  import fp_pkg::*;
#(
  parameter format_e Format = Single,
  localparam type window_t = logic [window_bits(Format)-1:0]
) (
  input  logic      clk_i,
  input  logic      enable_i,
  input  logic      to_whole_i,
  input  rounding_e rounding_i,
  input  head_t     head_i,
  input  logic      subtracts_i,
  input  window_t   leading_i,
  input  window_t   trailing_i,
  output head_t     head_o,
  output window_t   magnitude_o
);
  localparam int Window = $bits(window_t);
  localparam int Ones = Window - 1 - bits_of(Format);  // the place of an addend's last bit

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      automatic head_t head = head_i;
      if (subtracts_i) begin
        // Both differences are formed at once, so that none has to be negated afterwards.
        automatic window_t difference = leading_i - trailing_i;
        automatic logic borrows = difference[Window-1];
        magnitude_o <= borrows ? trailing_i - leading_i : difference;
        head.negative ^= borrows;
        if (leading_i == trailing_i) head.negative = rounding_i == RoundingRm;
        CancelsToZero: cover (leading_i == trailing_i && leading_i != 0);
        CancelsToMinusZero: cover (leading_i == trailing_i && leading_i != 0 && head.negative);
      end else begin
        automatic window_t leading = leading_i;
        automatic window_t trailing = trailing_i;
        if (to_whole_i) begin
          leading[Ones] |= rounds_up(rounding_i, head.negative, trailing[Ones], trailing[Ones-1],
                                      trailing[Ones-2:0] != 0);
          trailing[Ones-1:0] = '0;
        end
        magnitude_o <= leading + trailing;
      end
      head_o <= head;
    end
  end
endmodule
