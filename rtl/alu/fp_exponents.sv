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
  function automatic alignment_t compared(terms_t terms);
    exponent_t product_ahead = terms.product_exponent - terms.addend.exponent;
    exponent_t addend_ahead = terms.addend.exponent - terms.product_exponent;
    logic addend_leads = product_ahead[$high(exponent_t)];
    exponent_t distance = addend_leads ? addend_ahead : product_ahead;
    head_t head = terms.addend;
    if (!addend_leads) begin
      head.negative ^= terms.product.subtracts;
      head.exponent = terms.product_exponent;
    end
    return '{
      product: terms.product,
      addend_leads: addend_leads,
      distance: distance >> $bits(distance_t) != 0 ? '1 : distance_t'(distance),
      head: head
    };
  endfunction

  always_ff @(posedge clk_i) if (enable_i) alignment_o <= compared(terms_i);
endmodule
