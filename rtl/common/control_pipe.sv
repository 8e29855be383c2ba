// Moves a control word down a pipeline whose stages all advance together, and shows each stage
// from First to Last the word of the instruction that it works on.
module control_pipe #(
  parameter type control_t = logic,
  parameter int First = 0,
  parameter int Last = 1
) (
  input  logic                  clk_i,
  input  logic                  advance_i,
  input  control_t              control_i,  // for stage First
  output control_t [Last:First] control_o
);
  control_t [Last:First+1] control_q;

  assign control_o = {control_q, control_i};

  always_ff @(posedge clk_i) if (advance_i) control_q <= control_o[Last-1:First];
endmodule
