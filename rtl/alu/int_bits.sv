// Counts, finds, reverses and permutes the bits of a word. Latency 1.
module int_bits
  import alu_pkg::*;
  import slice_pkg::*;
(
  input  logic  clk_i,
  input  logic  enable_i,
  input  bits_e operation_i,
  input  logic  signed_i,  // the leading bit to find is the first that differs from the sign
  input  word_t a_i,
  input  word_t b_i,
  input  word_t c_i,
  output word_t result_o
);
  // The low bits of a selector name a byte, and its top bit asks for that byte's sign instead.
  function automatic logic [7:0] pick(logic [7:0][7:0] bytes, logic [3:0] selector);
    logic [7:0] picked = bytes[selector[2:0]];
    return selector[3] ? {8{picked[7]}} : picked;
  endfunction

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      case (operation_i)
        CountOnes: result_o <= $countones(b_i);
        Reverse: result_o <= {<<{b_i}};
        Permute: for (int i = 0; i < 4; i++) result_o[8*i+:8] <= pick({c_i, a_i}, b_i[4*i+:4]);
        default: begin
          automatic word_t searched = signed_i && b_i[31] ? ~b_i : b_i;
          automatic logic [4:0] zeros = 5'(bits_pkg::leading_zeros({searched, 32'd0}));
          result_o <= searched == 0 ? '1 : {27'd0, operation_i == CountLeading ? zeros : ~zeros};
          NoLeadingOne: cover (searched == 0);
        end
      endcase
    end
  end
endmodule
