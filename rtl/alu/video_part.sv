// The arithmetic of one part of a video instruction, on signed numbers of Bits + 1 bits. Only the
// part that is a word wide has a shifter. Latency 2: the operation, and then saturation.
module video_part
  import alu_pkg::*;
  import slice_pkg::*;
#(
  parameter int unsigned Bits = 32
) (
  input  logic                   clk_i,
  // The first stage
  input  logic                   operate_i,
  input  part_op_e               operation_i,
  input  logic [2:0]             relations_i,
  input  logic                   wraps_i,
  input  logic signed [Bits:0]   a_i,
  input  logic signed [Bits:0]   b_i,
  // The second
  input  logic                   clamp_i,
  input  logic                   saturate_i,
  input  size_of_part_e          size_i,
  input  logic                   signed_i,
  output logic signed [Bits+1:0] result_o
);
  typedef logic signed [Bits+1:0] exact_t;

  exact_t exact_q;

  function automatic exact_t operated();
    exact_t a = exact_t'(a_i);
    exact_t b = exact_t'(b_i);
    exact_t sum = a + b;
    exact_t difference = a - b;
    logic less = difference[Bits+1];
    logic [5:0] count = !wraps_i && b[Bits-1:5] != 0 ? 6'd32 : 6'(b[4:0]);
    case (operation_i)
      PartAdd: operated = sum;
      PartSub: operated = difference;
      PartAbsdiff: operated = less ? b - a : difference;
      PartMin: operated = less ? a : b;
      PartMax: operated = less ? b : a;
      PartSet: operated = {(Bits + 1)'(0), satisfies(relations_i, less, a == b)};
      PartAverage: operated = (sum[Bits+1] ? sum : a + b + 1) >>> 1;  // rounds away from zero
      default: operated = Bits < 32 ? a : operation_i == PartShl ? a << count : a >>> count;
    endcase
  endfunction

  always_ff @(posedge clk_i) if (operate_i) exact_q <= operated();

  function automatic exact_t clamped();
    logic negative = exact_q[Bits+1];
    exact_t mask = {2'b00, Bits'(fp_pkg::mask_of_type(size_i))};
    exact_t highest = signed_i ? mask >> 1 : mask;
    exact_t lowest = signed_i ? ~highest : '0;
    logic fits =
        negative ? signed_i && &(exact_q | highest) : (exact_q & ~highest) == 0;
    return !saturate_i || fits ? exact_q : negative ? lowest : highest;
  endfunction

  always_ff @(posedge clk_i) if (clamp_i) result_o <= clamped();
endmodule
