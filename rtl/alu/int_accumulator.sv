// Finishes an integer multiply-add. It waits for the product, and then takes three stages:
//
//   Align       gives the product its sign, and takes the portion of it that the instruction wants
//   Add         adds c, exactly
//   Normalise   scales and saturates

// Each stage reads only its own part of the control word.
// verilator lint_off UNUSEDSIGNAL
module int_accumulator
  import isa_pkg::*;
  import alu_pkg::*;
  import lane_pkg::*;
  import slice_pkg::*;
(
  input  logic                                     clk_i,
  input  logic                 [Normalise:Prepare] enable_i,
  input  accumulator_control_t [Normalise:Prepare] control_i,
  input  word_t                                    c_i,          // into Prepare
  input  logic                                     negative_i,   // into Multiply
  input  logic                 [63:0]              magnitude_i,  // into Align
  output word_t                                    result_o
);
  // A signed number of 66 bits is kept as its low word and the rest.
  typedef logic [33:0] upper_t;

  upper_t term_upper_q, sum_upper_q;
  word_t term_lower_q, sum_lower_q;
  logic [33:0] addend_q;
  word_t c_q;
  logic negative_q;

  delay_line #(.data_t(word_t), .Stages(3)) c_wait (
    .clk_i,
    .enable_i(enable_i[Combine:Prepare]),
    .data_i  (c_i),
    .data_o  (c_q)
  );

  delay_line #(.data_t(logic), .Stages(2)) sign_wait (
    .clk_i,
    .enable_i(enable_i[Combine:Multiply]),
    .data_i  (negative_i),
    .data_o  (negative_q)
  );

  always_ff @(posedge clk_i) begin
    if (enable_i[Align]) begin
      automatic accumulator_control_t control = control_i[Align];
      automatic logic negative = negative_q != control.negate_product;
      automatic logic [63:0] product = negative ? -magnitude_i : magnitude_i;
      automatic word_t word = control.portion == HighWord ? product[63:32] :
          control.portion == MiddleWord ? product[47:16] : product[31:0];
      automatic logic [33:0] c = {{2{control.is_signed && c_q[31]}}, c_q};
      term_lower_q <= word;
      term_upper_q <= control.portion == WholeProduct ?
          {{2{negative && magnitude_i != 0}}, product[63:32]} : {34{word[31]}};
      addend_q <= (control.negate_c ? ~c : c) + 34'(control.negate_c) + 34'(control.plus_one);
    end
  end

  always_ff @(posedge clk_i) begin
    if (enable_i[Add]) begin
      automatic logic [33:0] lower = 34'(term_lower_q) + addend_q;
      // The addend's two top bits and the carry make -1, 0 or 1.
      sum_upper_q <= term_upper_q + {{32{lower[33]}}, lower[33:32]};
      sum_lower_q <= lower[31:0];
    end
  end

  function automatic word_t scaled();
    accumulator_control_t control = control_i[Normalise];
    logic negative = sum_upper_q[33];
    word_t word = sum_lower_q;
    upper_t excess = negative ? ~sum_upper_q : sum_upper_q;  // 0 if `word` holds all
    if (control.scale == ScaleShr7) begin
      word   = {sum_upper_q[6:0], sum_lower_q[31:7]};
      excess = excess >> 7;
    end else if (control.scale == ScaleShr15) begin
      word   = {sum_upper_q[14:0], sum_lower_q[31:15]};
      excess = excess >> 15;
    end
    // A sum that is not signed is never negative.
    if (control.saturate && (excess != 0 || control.is_signed && word[31] != negative)) begin
      word = control.is_signed ? {negative, {31{!negative}}} : '1;
      ProductSaturatesHigh: cover (!negative);
      ProductSaturatesLow: cover (negative);
    end
    return word;
  endfunction

  always_ff @(posedge clk_i) if (enable_i[Normalise]) result_o <= scaled();
endmodule
