// Compares the exponents of the two terms, to find which one leads and how far the other must be
// shifted to line up with it. Latency 1.
module fp_exponents
  import fp_pkg::*;
(
  input  logic       clk_i,
  input  logic       enable_i,
  input  terms_t     terms_i,
  output alignment_t alignment_o
);
  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      automatic terms_t terms = terms_i;
      automatic exponent_t product_ahead = terms.product_exponent - terms.addend_exponent;
      automatic exponent_t addend_ahead = terms.addend_exponent - terms.product_exponent;
      automatic logic addend_leads = product_ahead[$high(exponent_t)];
      automatic exponent_t distance = addend_leads ? addend_ahead : product_ahead;
      alignment_o <= '{
        head: '{
          kind: terms.kind,
          negative: addend_leads ? terms.addend_negative : terms.product_negative,
          zero_is_positive: terms.zero_is_positive,
          exponent: addend_leads ? terms.addend_exponent : terms.product_exponent
        },
        subtracts: terms.product_negative != terms.addend_negative,
        has_product: terms.has_product,
        cuts_product: terms.cuts_product,
        addend_leads: addend_leads,
        distance: distance >> $bits(distance_t) != 0 ? '1 : distance_t'(distance)
      };
    end
  end
endmodule
