// Puts both terms in the window, just below its carry bit, and shifts the one with the smaller
// exponent to the right. Any one that falls out sticks in bit 0. Latency 1.
module fp_aligner
  import fp_pkg::*;
#(
  parameter format_e Format = Single,
  localparam int Width = bits_of(Format),
  localparam int Precision = fraction_bits(Format) + 1,
  localparam type window_t = logic [window_bits(Format)-1:0]
) (
  input  logic                   clk_i,
  input  logic                   enable_i,
  input  alignment_t             alignment_i,
  input  logic [2*Precision-1:0] product_i,
  input  logic [Width-1:0]       addend_i,
  output head_t                  head_o,
  output logic                   subtracts_o,
  output window_t                leading_o,
  output window_t                trailing_o
);
  localparam int Window = $bits(window_t);
  // The leading Precision bits of a product of normal numbers, if it is 2 or more.
  localparam window_t UpperHalf = window_t'({Precision{1'b1}}) << (Window - 1 - Precision);

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      automatic window_t product = alignment_i.product.exists ? {1'b0, product_i, 3'b000} : '0;
      automatic window_t addend = {1'b0, addend_i, (Window - 1 - Width)'(0)};
      automatic window_t trailing;
      automatic logic sticky;
      if (alignment_i.product.is_cut) product &= product[Window-2] ? UpperHalf : UpperHalf >> 1;
      trailing = alignment_i.addend_leads ? product : addend;
      sticky = (trailing & ~({Window{1'b1}} << alignment_i.distance)) != 0;

      head_o <= alignment_i.head;
      subtracts_o <= alignment_i.product.subtracts;
      leading_o <= alignment_i.addend_leads ? addend : product;
      trailing_o <= trailing >> alignment_i.distance | window_t'(sticky);
    end
  end
endmodule
