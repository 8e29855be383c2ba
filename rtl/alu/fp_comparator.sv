// Compares two floating-point numbers. It gives the lesser or the greater, preferring a number to a
// NaN, or else 1 if one of the relations holds and 0 if none does. Latency 1.
module fp_comparator
  import fp_pkg::*;
#(
  parameter format_e Format = Single,
  localparam int Width = bits_of(Format)
) (
  input  logic                clk_i,
  input  logic                enable_i,
  input  comparator_control_t control_i,
  input  logic [Width-1:0]    a_i,
  input  logic [Width-1:0]    b_i,
  output logic [Width-1:0]    result_o
);
  localparam int FractionBits = fraction_bits(Format);

  typedef struct packed {
    logic negative;
    logic [Width-2:0] magnitude;
  } float_t;

  localparam logic [Width-2:0] Infinity = {(Width - 1) {1'b1}} << FractionBits;
  localparam float_t SingleNan = '{negative: 0, magnitude: '1};
  localparam float_t QuietBit = float_t'(1) << (FractionBits - 1);

  function automatic float_t flushed(float_t x);
    if (control_i.flush && (x.magnitude & Infinity) == 0) x.magnitude = '0;
    return x;
  endfunction

  function automatic float_t compared();
    float_t a = flushed(a_i);
    float_t b = flushed(b_i);
    logic a_nan = a.magnitude > Infinity;
    logic b_nan = b.magnitude > Infinity;
    logic equal = a == b || (a.magnitude | b.magnitude) == 0;
    // Unless they are equal. To min and max, -0 is the lesser zero.
    logic less = a.negative ^ (a.negative == b.negative && a.magnitude < b.magnitude);
    logic holds = a_nan || b_nan ? control_i.relations[3] :
        alu_pkg::satisfies(control_i.relations[2:0], less && !equal, equal);

    if (!control_i.picks) compared = Width'(holds);
    else if (a_nan && b_nan) compared = Format == Double ? b | QuietBit : SingleNan;
    else compared = b_nan || !a_nan && less != control_i.max ? a : b;

    ComparesBothZeros: cover (!control_i.picks && equal && a != b);
    ExtremeOfBothZeros: cover (control_i.picks && equal && a != b);
    ExtremeOfOneNan: cover (control_i.picks && a_nan != b_nan);
  endfunction

  always_ff @(posedge clk_i) if (enable_i) result_o <= compared();
endmodule
