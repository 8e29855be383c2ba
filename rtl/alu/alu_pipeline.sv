// The control of every arithmetic block: two stages, each with a valid bit and a tag. The data
// registers belong to the block, which loads them when told to. Latency 2; one operation a cycle.
// in_ready_o follows out_ready_i within the cycle; out_valid_o never waits for ready.
module alu_pipeline
  import alu_pkg::*;
(
  input  logic clk_i,
  input  logic rst_ni,
  // From operand collection
  input  logic in_valid_i,
  output logic in_ready_o,
  input  tag_t in_tag_i,
  // To the datapath
  output logic load_first_o,
  output logic load_second_o,
  // To write-back
  output logic out_valid_o,
  input  logic out_ready_i,
  output tag_t out_tag_o,
  output logic quiet_o
);
  logic first_valid_q;
  tag_t first_tag_q;
  logic second_free;

  assign second_free = !out_valid_o || out_ready_i;
  assign in_ready_o = !first_valid_q || second_free;
  assign load_first_o = in_valid_i && in_ready_o;
  assign load_second_o = first_valid_q && second_free;
  assign quiet_o = !first_valid_q && !out_valid_o;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      first_valid_q <= 1'b0;
      out_valid_o   <= 1'b0;
    end else begin
      if (in_ready_o) first_valid_q <= in_valid_i;
      if (second_free) out_valid_o <= first_valid_q;
    end
    if (load_first_o) first_tag_q <= in_tag_i;
    if (load_second_o) out_tag_o <= first_tag_q;
  end

  BeatsBackToBack: cover property (@(posedge clk_i) load_first_o && load_second_o && out_valid_o);
  BubbleClosesInAStall: cover property (@(posedge clk_i) load_first_o && !second_free);
  FullPipeRefusesABeat: cover property (@(posedge clk_i) in_valid_i && !in_ready_o);
  ResetDropsABeat: cover property (@(posedge clk_i) !rst_ni && !quiet_o);
endmodule
