// fadd gives IEEE 754's sum, from the slice's pins through its decoder, multiplier and fp_datapath,
// for all operands, roundings and modifiers. The specification adds exactly, in integers, and then
// rounds. It takes one thing on trust: that a term whose exponent is more than 27 below the other's
// rounds as it would at 27, where it is already less than an eighth of the other's last place.
module fp32_add_proof
  import isa_pkg::*;
  import alu_pkg::*;
(
  input logic         clk_i,
  input logic [161:0] other_i
);
  localparam opcode_e opcode = OpFadd;

  `include "one_lane.svh"

  localparam word_t Infinity = 32'h7f80_0000, Nan = 32'h7fff_ffff, One = 32'h3f80_0000;
  localparam int Farthest = 27;
  typedef logic [51:0] exact_t;

  fadd_modifiers_t m;
  assign m = modifiers_of(word);

  function automatic word_t modified(word_t x, logic absolute, logic negate);
    return {(x[31] && !absolute) ^ negate, m.ftz_m && x[30:23] == 0 ? 31'd0 : x[30:0]};
  endfunction

  function automatic exact_t significand_of(word_t x);
    return exact_t'({x[30:23] != 0, x[22:0]});
  endfunction

  function automatic int exponent_of(word_t x);
    return x[30:23] == 0 ? 1 : int'(x[30:23]);
  endfunction

  // The magnitude counts the last places of numbers with this exponent.
  function automatic word_t rounded(logic negative, exact_t magnitude, int exponent);
    logic outward = m.rounding_m == (negative ? RoundingRm : RoundingRp);
    logic [23:0] kept;
    exact_t dropped;
    word_t bits;
    exponent += $bits(exact_t) - 24;
    for (int step = 32; step != 0; step /= 2) begin
      if (magnitude >> ($bits(exact_t) - step) == 0 && exponent > step) begin
        magnitude <<= step;
        exponent -= step;
      end
    end
    {kept, dropped} = {magnitude, 24'd0};
    // A leading one adds one to the exponent.
    bits = (word_t'(exponent - 1) << 23) + word_t'(kept);
    if (m.rounding_m == RoundingRn) bits += 32'(dropped[51] && (dropped[50:0] != 0 || kept[0]));
    else bits += 32'(outward && dropped != 0);
    if (bits >= Infinity) bits = m.rounding_m == RoundingRn || outward ? Infinity : Infinity - 1;
    return {negative, m.ftz_m && bits[30:23] == 0 ? 31'd0 : bits[30:0]};
  endfunction

  // The first is the larger.
  function automatic word_t sum_of(word_t x, word_t y, int distance);
    exact_t larger = significand_of(x) << distance;
    if (x[30:0] > Infinity) return Nan;
    if ((x ^ y) == 32'h8000_0000)
      return x[30:0] == Infinity ? Nan : {m.rounding_m == RoundingRm, 31'd0};
    if (x[30:0] == Infinity || x[30:0] == 0) return x;
    return rounded(x[31], x[31] == y[31] ? larger + significand_of(y) : larger - significand_of(y),
                   exponent_of(x) - distance);
  endfunction

  word_t x, y, larger, smaller, sum, right_d;
  int apart, distance;
  assign x = modified(a, m.abs_a_m, m.neg_a_m);
  assign y = modified(b, m.abs_b_m, m.neg_b_m);
  assign {larger, smaller} = x[30:0] >= y[30:0] ? {x, y} : {y, x};
  assign apart = exponent_of(larger) - exponent_of(smaller);
  assign distance = apart > Farthest ? Farthest : apart;
  assign sum = sum_of(larger, smaller, distance);
  assign right_d = !m.sat_m ? sum : sum > Infinity ? '0 : sum > One ? One : sum;

  always_ff @(posedge clk_i) begin
    if (done) begin
      ResultComes: assert (valid);
      SumIsRight: assert (d == right_d);
      SumOverflows: cover (d == Infinity && a[30:23] != '1 && b[30:23] != '1);
      SumIsSubnormal: cover (d == 1 && a[30:23] != 0);
    end
  end
endmodule
