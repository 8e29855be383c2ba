// Vote and shuffle over a whole warp. In the first stage each lane offers a word and names the lane
// whose word it wants, and the second is the crossbar. A vote offers each lane its own ballot.
// Latency 2; one warp a cycle. Handshake as in alu_pipeline.
module alu_cross_lane
  import isa_pkg::*;
  import alu_pkg::*;
#(
  localparam int unsigned Lanes = 32,
  localparam type data_t = word_t [Lanes-1:0]
) (
  `include "alu_ports.svh"
);
  localparam int Select = 0, Exchange = 1;

  logic [Exchange:Select] enable;
  logic unused_advance;
  data_t offered_q;
  logic [Lanes-1:0][4:0] source_q;
  logic [Lanes-1:0] predicate_q;

  alu_pipeline #(.Stages(2)) pipeline (
    .clk_i,
    .rst_ni,
    .in_valid_i,
    .in_ready_o,
    .in_tag_i,
    .in_route_i({1'b0, in_valid_i}),
    .advance_o (unused_advance),
    .enable_o  (enable),
    .out_valid_o,
    .out_ready_i,
    .out_tag_o,
    .quiet_o
  );

  cross_lane_select select (
    .clk_i,
    .enable_i     (enable[Select]),
    .instruction_i(in_instruction_i),
    .active_i     (in_active_i),
    .ps_i         (in_predicate_i),
    .a_i          (in_a_i),
    .b_i          (in_b_i),
    .c_i          (in_c_i),
    .offered_o    (offered_q),
    .source_o     (source_q),
    .predicate_o  (predicate_q)
  );

  always_ff @(posedge clk_i) begin
    if (enable[Exchange]) begin
      for (int lane = 0; lane < Lanes; lane++) out_result_o[lane] <= offered_q[source_q[lane]];
      out_predicate_o <= predicate_q;
    end
  end
endmodule
