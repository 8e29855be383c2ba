// Carries a value through pipeline stages that do nothing with it. Latency Stages; each stage
// loads when its own enable is set.
module delay_line #(
  parameter type data_t = logic,
  parameter int unsigned Stages = 1
) (
  input  logic              clk_i,
  input  logic [Stages-1:0] enable_i,  // bit 0 is the first stage's
  input  data_t             data_i,
  output data_t             data_o
);
  for (genvar stage = 0; stage < Stages; stage++) begin : stages
    data_t data_q;
    if (stage == 0) begin : first
      always_ff @(posedge clk_i) if (enable_i[stage]) data_q <= data_i;
    end else begin : later
      always_ff @(posedge clk_i) if (enable_i[stage]) data_q <= stages[stage-1].data_q;
    end
  end

  assign data_o = stages[Stages-1].data_q;
endmodule
