// One lane of a slice, for a harness that defines `opcode`. After a reset from any state it takes
// that instruction, with any other bits and operands, and then any beats at all. `done` is set in
// the clock that must show the first one's result.
logic rst_n = 1'b0;
logic [3:0] clocks = '0;
// These hold whatever they power up with, so the proof is of every value.
logic [63:7] rest_of_word;
word_t a, b, c;
logic predicate;
always_ff @(posedge clk_i) begin
  {rst_n, rest_of_word, a, b, c, predicate} <= {1'b1, rest_of_word, a, b, c, predicate};
  clocks <= clocks + 4'(clocks != '1);
end

instruction_t word;
logic first, done, ps, valid, pd;
word_t d;
assign word = {rest_of_word, opcode};
assign ps = predicate ^ word[PsLsb+PsBits-1];
assign first = clocks == 1;
assign done = clocks == 9;

alu_slice #(.Lanes(1)) dut (
  .clk_i,
  .rst_ni          (rst_n),
  .in_valid_i      (first || other_i[0]),
  .in_ready_o      (),
  .in_tag_i        ('0),
  .in_instruction_i(first ? word : other_i[64:1]),
  .in_active_i     (1'b1),
  .in_predicate_i  (first ? predicate : other_i[65]),
  .in_a_i          (first ? a : other_i[97:66]),
  .in_b_i          (first ? b : other_i[129:98]),
  .in_c_i          (first ? c : other_i[161:130]),
  .out_valid_o     (valid),
  .out_ready_i     (1'b1),
  .out_tag_o       (),
  .out_result_o    (d),
  .out_predicate_o (pd),
  .quiet_o         ()
);
