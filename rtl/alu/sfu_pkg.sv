// The SFU's stages, and what they hand each other.
// verilator lint_off UNUSEDPARAM
package sfu_pkg;
  import isa_pkg::*;
  import fp_pkg::*;
  import sfu_tables_pkg::*;

  // Each stage ends in a register, and is named for what a function does there.
  localparam int Decode = 0;
  localparam int Reduce = 1;
  localparam int Lookup = 2;
  localparam int Square = 3;
  localparam int Multiply = 4;
  localparam int Combine = 5;
  localparam int Sum = 6;
  localparam int Normalise = 7;
  localparam int Denormalise = 8;
  localparam int Round = 9;
  localparam int Stages = 10;

  localparam int Passes = 4;

  typedef logic [Stages-1:0] stages_t;

  // The stages whose registers load at the next edge, by what they take: a beat of multiplies, or
  // one pass over a beat of functions.
  typedef struct packed {
    stages_t multiplies;
    stages_t functions;
    stages_t [Passes-1:0] pass;  // which: that of lanes 0 and 1, of 2 and 3, and so on
  } enables_t;

  typedef struct packed {
    format_e format;
    rounding_e rounding;
    logic flush;
    logic saturate;
    logic negate;
  } sfu_control_t;

  // A function reduced to one over [0, 1). The result is (whole + the table's value) * 2^n.
  typedef struct packed {
    sfu_table_e table_name;
    logic [SfuSegmentBits-1:0] segment;
    logic [SfuOffsetBits-1:0] offset;
  } argument_t;

  localparam int WholeBits = 8;  // the magnitude of an FP32's exponent, which lg2 adds
  typedef logic [WholeBits:0] whole_t;
  typedef logic [WholeBits+SfuBasePlaces-1:0] magnitude_t;
endpackage
