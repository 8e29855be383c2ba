// The control of every arithmetic block. Each stage has a valid bit, a tag, and a bit for each unit
// of the datapath that is set if its beat uses that unit. The data registers belong to the units,
// which load them when enabled. Latency Stages; one beat a cycle.
// A refused result stops all stages, so in_ready_o follows out_ready_i within the cycle.
// out_valid_o never waits for ready.
module alu_pipeline
  import alu_pkg::*;
#(
  parameter int unsigned Stages = 2,
  parameter type enables_t = logic [Stages-1:0]  // a field of Stages bits for each unit
) (
  input  logic     clk_i,
  input  logic     rst_ni,
  // From operand collection
  input  logic     in_valid_i,
  output logic     in_ready_o,
  input  tag_t     in_tag_i,
  input  enables_t in_route_i,  // the first stage of each unit that the offered beat uses
  // To the datapath
  output logic     advance_o,   // something moves at the next edge
  output enables_t enable_o,    // the registers that load at the next edge
  // To write-back
  output logic     out_valid_o,
  input  logic     out_ready_i,
  output tag_t     out_tag_o,
  output logic     quiet_o
);
  localparam enables_t FirstStages = {($bits(enables_t) / Stages) {Stages'(1)}};

  logic [Stages-1:0] valid_q;
  tag_t [Stages-1:0] tag_q;
  enables_t waiting_q;  // the units and stages that the beats in the pipeline enter next

  assign out_valid_o = valid_q[Stages-1];
  assign out_tag_o = tag_q[Stages-1];
  assign quiet_o = valid_q == '0;
  assign in_ready_o = !out_valid_o || out_ready_i;
  assign advance_o = in_ready_o && (in_valid_i || in_route_i != '0 || !quiet_o);
  assign enable_o = in_ready_o ? waiting_q | in_route_i : '0;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      valid_q   <= '0;
      waiting_q <= '0;
    end else if (advance_o) begin
      valid_q   <= {valid_q[Stages-2:0], in_valid_i};
      waiting_q <= enable_o << 1 & ~FirstStages;
    end
    if (advance_o) tag_q <= {tag_q[Stages-2:0], in_tag_i};
  end

  EveryStageHoldsABeat: cover property (@(posedge clk_i) &valid_q);
  BubbleWaitsInAStall: cover property (@(posedge clk_i) !in_ready_o && !(&valid_q));
  StallRefusesABeat: cover property (@(posedge clk_i) in_valid_i && !in_ready_o);
  ResetDropsABeat: cover property (@(posedge clk_i) !rst_ni && !quiet_o);
endmodule
