// Range reduction: what `rro` in a slice makes of the operand of sin, cos or ex2 for the SFU.
// verilator lint_off UNUSEDPARAM
package reduction_pkg;
  // rro.sincos: the angle's magnitude in quadrants, modulo a turn.
  localparam int AngleFractionBits = 26;
  typedef struct packed {
    logic negative;
    logic nan;
    logic [1:0] unused;
    logic [1:0] quadrant;
    logic [AngleFractionBits-1:0] fraction;
  } angle_t;
  localparam logic [31:0] TwoOverPi = 32'ha2f9_836e;  // in units of 2^-32

  // rro.ex2: the power in two's complement, within 255 of zero.
  localparam int PowerFractionBits = 23;
  typedef struct packed {
    logic [8:0] whole;
    logic [PowerFractionBits-1:0] fraction;
  } power_t;
  localparam power_t HighestPower = '{whole: 255, fraction: 0};
  localparam power_t NanPower = 32'h8000_0000;
endpackage
