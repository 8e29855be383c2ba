// Range reduction: what a slice makes of the operand of sin, cos or ex2 before the SFU takes it.

// Modifier structs have spare bits, which no function reads.
// verilator lint_off UNUSEDSIGNAL
package reduction_pkg;
  import isa_pkg::*;
  import alu_pkg::*;
  import fp_pkg::*;

  // A fraction in [0, 1), as the SFU's tables take it.
  localparam int ArgumentBits = 26;
  typedef logic [ArgumentBits-1:0] argument_t;

  // rro.sincos: the angle's magnitude in quadrants, modulo a turn.
  typedef struct packed {
    logic negative;
    logic nan;
    logic [1:0] unused;
    logic [1:0] quadrant;
    argument_t fraction;
  } angle_t;

  // rro.ex2: the power in two's complement, within 255 of zero.
  typedef struct packed {
    logic signed [8:0] whole;
    logic [22:0] fraction;
  } power_t;
  localparam power_t NanPower = 32'h8000_0000;

  function automatic angle_t reduce_angle(word_t b);
    localparam logic [63:0] TwoOverPi = 64'ha2f9_836e;  // in units of 2^-32
    logic [63:0] product = 64'({1'b1, b[22:0]}) * TwoOverPi;
    // This wraps for angles too large to have a phase, which then get none.
    logic [8:0] shift = 9'(bias(Single) + 23 + 32 - ArgumentBits) - 9'(b[30:23]);
    AngleHasNoPhase: cover (b[30:23] > 8'd155 && is_finite(Single, 64'(b)));
    return {b[31], &b[30:23], 2'b00, 28'(product >> shift)};
  endfunction

  function automatic power_t reduce_power(word_t b);
    localparam logic [30:0] Limit = 31'h437f_0000;  // 255.0
    logic [30:0] limited = 31'(least(64'(b[30:0]), 64'(Limit)));
    logic [30:0] scaled = limited + {8'd23, 23'd0};
    word_t fixed = word_t'(float_ops_pkg::whole_magnitude(Single, 64'(scaled), RoundingRn));
    PowerIsLimited: cover (b[30:0] > Limit && is_finite(Single, 64'(b)));
    return is_nan(Single, 64'(b)) ? NanPower : b[31] ? -fixed : fixed;
  endfunction

  function automatic word_t rro(rro_modifiers_t m, word_t b);
    if (m.reduction_m == ReductionSincos) rro = reduce_angle(b);
    else rro = reduce_power(b);
  endfunction
endpackage
