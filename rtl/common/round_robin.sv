// Grants the first request after the one that it last granted, within the clock. A request that
// stays waits for each of the others at most once. A grant is never refused.
module round_robin #(
  parameter int unsigned Width = 32
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic [Width-1:0] requests_i,
  output logic [Width-1:0] grant_o      // one bit, or none
);
  // Those above the last grant.
  logic [Width-1:0] ahead_q;
  logic [Width-1:0] in_turn;

  assign in_turn = requests_i & ahead_q;
  assign grant_o = in_turn != '0 ? in_turn & -in_turn : requests_i & -requests_i;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) ahead_q <= '0;
    else if (requests_i != '0) ahead_q <= grant_o ^ -grant_o;
  end
endmodule
