// The stages of a lane of the slice or of the FP64 unit, and the routes through them.
// verilator lint_off UNUSEDPARAM
package lane_pkg;
  // Each stage ends in a register, and is named for what a multiply-add does there.
  localparam int Decode = 0;
  localparam int Prepare = 1;
  localparam int Multiply = 2;
  localparam int Combine = 3;
  localparam int Align = 4;
  localparam int Add = 5;
  localparam int Normalise = 6;
  localparam int Round = 7;
  localparam int Stages = 8;

  typedef logic [Stages-1:0] stages_t;

  // For each unit of the datapath, the stages in which its registers load at the next edge.
  // An instruction's route is such a set too, with a 1 for each unit that it will pass through.
  typedef struct packed {
    stages_t quick;        // int_unit, or the FP64 unit's comparator
    stages_t video;        // video_unit
    stages_t multiplier;
    stages_t accumulator;  // int_accumulator, after the multiplier
    stages_t angle;        // angle_reducer, after the multiplier
    stages_t floating;     // fp_datapath as far as its adder, and then one of the next two
    stages_t rounder;
    stages_t to_integer;
  } enables_t;
endpackage
