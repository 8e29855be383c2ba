// One lane's special functions.
//
// A function is reduced to one over [0, 1), whose argument picks a row of a table and an offset
// within it. The row is a parabola (see sfu_tables.py), and its value is rounded to nearest.

// Modifier structs have spare bits, which no function reads.
// verilator lint_off UNUSEDSIGNAL
package sfu_pkg;
  import isa_pkg::*;
  import alu_pkg::*;
  import fp_pkg::*;
  import reduction_pkg::*;
  import sfu_tables_pkg::*;

  // The upper word of an FP64.
  localparam format_t UpperDouble = '{exponent_bits: 11, fraction_bits: 20};

  // What to look up and what to make of it: (base + the table's value) * 2^exponent.
  typedef struct packed {
    sfu_table_e table_name;
    argument_t argument;
    logic negative;
    logic signed [11:0] exponent;
    logic signed [8:0] base;
  } lookup_t;

  function automatic lookup_t plan(format_t format, function_e which, word_t b);
    int exponent = exponent_of(format, 64'(b));
    logic [63:0] significand = significand_of(format, 64'(b));
    angle_t angle = b;
    power_t power = b;
    logic [1:0] quadrant = angle.quadrant + 2'(which == FunctionCos);
    lookup_t lookup = '0;
    lookup.argument = significand[62-:ArgumentBits];
    case (which)
      FunctionRcp: begin
        lookup.table_name = TableRcp;
        lookup.negative = b[31];
        lookup.exponent = 12'(-exponent);
      end
      FunctionRsqrt: begin
        lookup.table_name = exponent[0] ? TableRsqrtOdd : TableRsqrtEven;
        lookup.exponent = -exponent[12:1];
      end
      FunctionSqrt: begin
        lookup.table_name = exponent[0] ? TableSqrtOdd : TableSqrtEven;
        lookup.exponent = exponent[12:1] + 12'sd1;
      end
      FunctionLg2: begin
        lookup.table_name = TableLg2;
        lookup.base = 9'(exponent);
      end
      FunctionEx2: begin
        lookup.table_name = TableEx2;
        lookup.argument = {power.fraction, (ArgumentBits - 23)'(0)};
        lookup.exponent = 12'(power.whole) + 12'sd1;
      end
      default: begin
        lookup.table_name = quadrant[0] ? TableCos : TableSin;
        lookup.argument = angle.fraction;
        lookup.negative = quadrant[1] ^ (angle.negative && which == FunctionSin);
      end
    endcase
    return lookup;
  endfunction

  // In units of 2^-SfuFractionBits.
  function automatic longint interpolate(sfu_table_e table_name, argument_t argument);
    logic [10:0] row = {table_name, argument[ArgumentBits-1-:SfuSegmentBits]};
    longint offset = longint'(argument[SfuOffsetBits-1:0]);
    longint coarse = offset >> (SfuOffsetBits - SfuCurveOffsetBits);
    longint bend = longint'(SfuCurve[row]) * coarse >>> SfuCurveOffsetBits;
    longint slope = longint'(SfuSlope[row]) + bend;
    return longint'(SfuBase[row]) + (slope * offset >>> SfuOffsetBits);
  endfunction

  // The predicate says that b needs no table, and then the value is the result.
  function automatic lane_result_t special_case(format_t format, function_e which, word_t b);
    word_t nan = word_t'(nan_from(format, 0));
    word_t infinite = word_t'(infinity(format));
    word_t magnitude = word_t'(magnitude_of(format, 64'(b)));
    angle_t angle = b;
    if (which == FunctionEx2) special_case = {b == NanPower, nan};
    else if (which == FunctionSin || which == FunctionCos) special_case = {angle.nan, nan};
    else if (magnitude > infinite || (b[31] && magnitude != 0 && which != FunctionRcp))
      special_case = {1'b1, nan};
    else if (magnitude != 0 && magnitude != infinite) special_case = '0;
    else if (which == FunctionSqrt) special_case = {1'b1, b};
    else if (which == FunctionLg2) special_case = {1'b1, magnitude == 0, infinite[30:0]};
    else special_case = {1'b1, b ^ infinite};  // zero and infinity change places
  endfunction

  function automatic word_t approximate(format_t format, function_e which, logic flush, word_t b);
    logic reduced = which == FunctionEx2 || which == FunctionSin || which == FunctionCos;
    word_t operand = word_t'(modify(format, 64'(b), flush && !reduced, 1'b0, 1'b0));
    lane_result_t special = special_case(format, which, operand);
    lookup_t lookup = plan(format, which, operand);
    longint fixed = (longint'(lookup.base) << SfuFractionBits) +
        interpolate(lookup.table_name, lookup.argument);
    int scale = int'(lookup.exponent) - SfuFractionBits;
    word_t rounded = word_t'(round_scaled(
        format, fixed[63], scale, fixed[63] ? -fixed : fixed, RoundingRn, flush));
    if (!special.predicate) begin
      FunctionOfSubnormal: cover (!reduced && (64'(operand) & infinity(format)) == 0);
      FunctionGivesSubnormal: cover (rounded != 0 && (64'(rounded) & infinity(format)) == 0);
      FunctionOverflows: cover (!is_finite(format, 64'(rounded)));
    end
    return special.predicate ? special.value : rounded | {lookup.negative, 31'd0};
  endfunction

  function automatic word_t special_function(instruction_t instruction, word_t b);
    mufu_modifiers_t single = modifiers_of(instruction);
    mufu64_modifiers_t double = modifiers_of(instruction);
    logic wide = opcode_of(instruction) == OpMufu64;
    function_e which = !wide ? single.function_m :
        double.function_m == WideFunctionRcp ? FunctionRcp : FunctionRsqrt;
    return approximate(wide ? UpperDouble : Single, which, wide || single.ftz_m, b);
  endfunction
endpackage
