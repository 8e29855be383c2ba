// Chooses the two factors for a lane's one multiplier, which is unsigned: the magnitudes of
// integers or of their parts, FP32 significands, or an angle's significand and 2/pi. Latency 1.
module factor_select
  import alu_pkg::*;
  import reduction_pkg::TwoOverPi;
  import slice_pkg::*;
(
  input  logic     clk_i,
  input  logic     enable_i,
  input  factors_e factors_i,
  input  parts_t   parts_i,
  input  word_t    a_i,
  input  word_t    b_i,
  output word_t    first_o,
  output word_t    second_o,
  output logic     negative_o  // the sign of a product of integers
);
  function automatic word_t significand_of(logic [30:0] magnitude);
    return {8'd0, magnitude[30:23] != 0, magnitude[22:0]};
  endfunction

  function automatic logic [32:0] integer_of(word_t word, isa_pkg::select_e part, logic is_signed);
    if (factors_i == Low24) integer_of = {{9{is_signed && word[23]}}, word[23:0]};
    else integer_of = part_of(word, part, is_signed);
  endfunction

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      if (factors_i inside {Parts, Low24}) begin
        automatic logic [32:0] a = integer_of(a_i, parts_i.a_select, parts_i.a_signed);
        automatic logic [32:0] b = integer_of(b_i, parts_i.b_select, parts_i.b_signed);
        first_o <= a[32] ? -a[31:0] : a[31:0];
        second_o <= b[32] ? -b[31:0] : b[31:0];
        negative_o <= a[32] != b[32];
      end else begin
        first_o <= factors_i == TimesTwoOverPi ? TwoOverPi : significand_of(a_i[30:0]);
        second_o <= factors_i == TimesOne ? 32'h80_0000 : significand_of(b_i[30:0]);
      end
    end
  end
endmodule
