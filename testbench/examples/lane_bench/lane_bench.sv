// Checks one lane of alu_slice against Heddle's reference, through DPI-C. It offers a hard case on
// every clock, and refuses every fifth result. +cases=N and +seed=N choose the cases.
module lane_bench;
  import heddle_reference_pkg::*;

  localparam int Patience = 1000;  // clocks without a result

  int unsigned cases = 20_000, seed = 1;
  int unsigned clocks = 0, offered = 0, checked = 0, last_result = 0;
  logic clk = 1'b0;
  logic rst_n, in_valid, in_ready, out_valid, out_ready, pd;
  logic [15:0] out_tag;
  logic [31:0] d;
  alu_case_t offer;
  alu_case_t by_tag[256];

  assign rst_n = clocks != 0;
  assign in_valid = rst_n && offered < cases;
  assign out_ready = clocks % 5 != 0;

  alu_slice #(.Lanes(1)) dut (
    .clk_i           (clk),
    .rst_ni          (rst_n),
    .in_valid_i      (in_valid),
    .in_ready_o      (in_ready),
    .in_tag_i        (16'(offered % 256)),
    .in_instruction_i(offer.instruction),
    .in_active_i     (1'b1),
    .in_predicate_i  (offer.ps),
    .in_a_i          (offer.a[31:0]),
    .in_b_i          (offer.b[31:0]),
    .in_c_i          (offer.c[31:0]),
    .out_valid_o     (out_valid),
    .out_ready_i     (out_ready),
    .out_tag_o       (out_tag),
    .out_result_o    (d),
    .out_predicate_o (pd),
    .quiet_o         ()
  );

  initial begin
    void'($value$plusargs("cases=%d", cases));
    void'($value$plusargs("seed=%d", seed));
    forever #1 clk = !clk;
  end

  always @(posedge clk) begin
    clocks <= clocks + 1;
    if (!rst_n) offer <= draw_case("slice", {seed, 32'd0});
    if (in_valid && in_ready) begin
      by_tag[offered%256] <= offer;
      offer <= draw_case("slice", {seed, offered + 32'd1});
      offered <= offered + 1;
    end
    if (rst_n && out_valid && out_ready) begin
      automatic string wrong = check_case(by_tag[out_tag[7:0]], 64'(d), pd);
      if (wrong != "") $fatal(1, "%s", wrong);
      checked <= checked + 1;
      last_result <= clocks;
    end
    if (clocks > last_result + Patience) $fatal(1, "the lane has stopped giving results");
    if (checked == cases) begin
      $display("%0d cases agree with the reference", checked);
      $finish;
    end
  end
endmodule
