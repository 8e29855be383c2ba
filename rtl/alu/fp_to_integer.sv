// Clamps a whole number from fp_adder to an integer type, and gives it in two's complement.
// A NaN gives zero, or in the FP64 unit the type's top bit alone, as on silicon. Latency 1.
module fp_to_integer
  import isa_pkg::*;
  import fp_pkg::*;
  import reduction_pkg::*;
#(
  parameter format_e Format = Single,
  localparam int Width = bits_of(Format)
) (
  input  logic             clk_i,
  input  logic             enable_i,
  input  long_type_e       type_i,
  input  logic             to_power_i,   // clamps as rro.ex2 does
  input  kind_e            kind_i,
  input  logic             negative_i,
  input  exponent_t        exponent_i,
  input  logic [Width:0]   magnitude_i,
  output logic [Width-1:0] result_o
);
  typedef logic [Width-1:0] bits_t;

  // The anchor. A number with a higher exponent was not aligned, and fits no type.
  localparam exponent_t UnitsExponent = exponent_t'(bias_of(Single) + Width - 1);

  function automatic bits_t clamped();
    logic is_signed = type_i[0];
    bits_t mask = bits_t'(mask_of_type(type_i[2:1]));
    bits_t highest = is_signed ? mask >> 1 : mask;
    bits_t lowest = is_signed ? ~highest : '0;
    bits_t magnitude = magnitude_i[Width-1:0];
    logic clamps = exponent_i != UnitsExponent || magnitude_i[Width] ||
        (magnitude & ~highest) != 0 || negative_i && !is_signed;
    if (to_power_i) begin
      {highest, lowest} = {bits_t'(HighestPower), -bits_t'(HighestPower)};
      clamps |= (magnitude & highest) == highest;
    end

    if (kind_i == Nan) begin
      if (Format == Double) clamped = is_signed ? lowest : mask & ~(mask >> 1);
      else clamped = to_power_i ? bits_t'(NanPower) : '0;
    end else if (clamps) clamped = negative_i ? lowest : highest;
    else clamped = negative_i ? -magnitude : magnitude;

    IntegerClampsHigh: cover (kind_i == Finite && clamps && !negative_i);
    IntegerClampsLow: cover (kind_i == Finite && clamps && negative_i);
    LowestIntegerFits: cover (is_signed && negative_i && -magnitude == lowest);
    PowerIsLimited: cover (kind_i == Finite && clamps && to_power_i);
  endfunction

  always_ff @(posedge clk_i) if (enable_i) result_o <= clamped();
endmodule
