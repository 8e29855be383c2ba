// Every integer instruction of int_unit gives what docs/isa.md says, from the slice's pins through
// its decoder and back, for all operands and modifiers.
module int_unit_proof
  import isa_pkg::*;
  import alu_pkg::*;
(
  input logic         clk_i,
  input logic [161:0] other_i
);
  opcode_e opcode;
  always_ff @(posedge clk_i) opcode <= opcode;

  `include "one_lane.svh"

  function automatic longint number(word_t value, logic is_signed);
    return is_signed ? longint'(int'(value)) : longint'(value);
  endfunction

  function automatic word_t operate(logic [1:0] operator, word_t x, word_t y);
    return operator == LogicAnd ? x & y : operator == LogicOr ? x | y : x ^ y;
  endfunction

  modifiers_t m;
  iadd_modifiers_t iadd;
  lea_modifiers_t lea;
  imnmx_modifiers_t imnmx;
  isetp_modifiers_t isetp;
  lop_modifiers_t lop;  // plop's begin alike
  shr_modifiers_t shr;  // and shl's
  flo_modifiers_t flo;
  bfe_modifiers_t bfe;
  assign m = modifiers_of(word);
  assign {iadd, lea, imnmx, isetp, lop, shr, flo, bfe} = {8{m}};

  logic specified, has_d, has_pd, right_pd;
  word_t right_d;

  always_comb begin
    automatic int position = int'(b[7:0]), length = int'(b[15:8]);
    automatic word_t count = shr.wrap_m ? b % 32 : b;
    automatic word_t x = iadd.negate_m == NegateNegA ? ~a : a;
    automatic word_t y = iadd.negate_m == NegateNegB ? ~b : b;
    automatic logic carry = iadd.x_m ? ps : iadd.negate_m != NegateNone;
    automatic longint sum = number(x, 1) + number(y, 1) + longint'(carry);
    automatic longint scaled = number(a, lea.part_m == PartHiS) << lea.shift_m;
    automatic longint left = number(a, isetp.is_signed_m), right = number(b, isetp.is_signed_m);
    automatic logic holds = isetp.compare_m[left < right ? 0 : left == right ? 1 : 2];
    automatic logic [63:0] bytes = {c, a};
    {specified, has_d, has_pd, right_d, right_pd} = {3'b110, 32'd0, 1'b0};
    case (opcode)
      OpMov, OpMovi: right_d = b;
      OpSel: right_d = ps ? a : b;
      OpIadd: begin
        {has_pd, right_pd, right_d} = {1'b1, 33'(x) + 33'(y) + 33'(carry)};
        if (iadd.sat_m && sum > 64'sh7fff_ffff) right_d = 32'h7fff_ffff;
        if (iadd.sat_m && sum < -64'sh8000_0000) right_d = 32'h8000_0000;
      end
      OpLea: begin
        has_pd = 1'b1;
        if (lea.part_m == PartLo) {right_pd, right_d} = 33'(scaled[31:0]) + 33'(b);
        else {right_pd, right_d} = 33'(scaled[63:32]) + 33'(b) + 33'(ps);
      end
      OpImnmx: begin
        automatic logic greater = number(a, imnmx.is_signed_m) > number(b, imnmx.is_signed_m);
        right_d = greater == imnmx.max_m ? a : b;
      end
      OpIsetp: begin
        {has_d, has_pd, right_pd} = {2'b01, 1'(operate(isetp.combine_m, 32'(holds), 32'(ps)))};
        if (isetp.combine_m == CombineEx) right_pd = a == b ? ps : holds;
      end
      OpPlop: begin
        {has_d, has_pd, right_pd} = {2'b01, 1'(operate(lop.logic_m, a, 32'(ps)))};
        specified = lop.logic_m <= LogicXor;
      end
      OpLop: right_d = operate(lop.logic_m, lop.not_a_m ? ~a : a, lop.not_b_m ? ~b : b);
      OpShl: right_d = a << count;
      OpShr: right_d = word_t'(number(a, shr.is_signed_m) >>> count);
      OpPopc: right_d = $countones(b);
      OpFlo: begin
        right_d = '1;
        for (int i = 0; i < 32; i++)
          if (b[i] != (flo.is_signed_m && b[31])) right_d = flo.shift_amount_m ? 31 - i : i;
      end
      OpBrev: for (int i = 0; i < 32; i++) right_d[i] = b[31-i];
      OpBfe: begin
        automatic int last = position + length > 32 ? 31 : position + length - 1;
        for (int i = 0; i < 32; i++)
          right_d[i] = position + i <= last ? a[(position+i)&31] :
              bfe.is_signed_m && length != 0 && a[last&31];
      end
      OpBfi:
      for (int i = 0; i < 32; i++)
        right_d[i] = i >= position && i < position + length ? a[(i-position)&31] : c[i];
      OpPrmt:
      for (int i = 0; i < 32; i++)
        right_d[i] = bytes[{b[i/8*4+:3], b[i/8*4+3] ? 3'd7 : 3'(i)}];
      default: specified = 1'b0;
    endcase
  end

  always_ff @(posedge clk_i) begin
    if (done && specified) begin
      ResultComes: assert (valid);
      if (has_d) ResultIsRight: assert (d == right_d);
      if (has_pd) PredicateIsRight: assert (pd == right_pd);
      SumSaturates: cover (opcode == OpIadd && iadd.sat_m && d == 1 << 31 && a != d && b != d);
      FieldIsNegative: cover (opcode == OpBfe && d[31] && !a[31]);
    end
  end
endmodule
