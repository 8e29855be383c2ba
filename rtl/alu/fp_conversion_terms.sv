// Turns the operand of a conversion into a sum with no product, so that the multiply-add's aligner,
// adder, normaliser and rounder can do the rest. The absent product still has an exponent, the
// anchor, and the aligner shifts any smaller operand down to it. That makes a subnormal of a tiny
// number, or puts the binary point where the adder rounds to a whole number. Latency 1.
module fp_conversion_terms
  import fp_pkg::*;
#(
  parameter format_e Format = Single,
  localparam int Width = bits_of(Format)
) (
  input  logic                clk_i,
  input  logic                enable_i,
  input  conversion_control_t control_i,
  input  logic [Width-1:0]    operand_i,
  output terms_t              terms_o,
  output logic [Width-1:0]    addend_o  // its significand, aligned to the left
);
  typedef logic [Width-1:0] bits_t;

  // The FP64 unit reads FP32 as well, and the slice FP16.
  localparam format_e Narrow = Format == Double ? Single : Half;
  localparam int WideExponent = exponent_bits(Format), WideFraction = fraction_bits(Format);
  localparam int NarrowExponent = exponent_bits(Narrow), NarrowFraction = fraction_bits(Narrow);

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      automatic kind_e kind = Finite;
      automatic logic negative;
      automatic logic [10:0] exponent = '0;
      automatic bits_t significand;

      if (control_i.from_integer) begin
        automatic bits_t mask = bits_t'(mask_of_type(control_i.integer_type[2:1]));
        negative = control_i.integer_type[0] && (operand_i & mask & ~(mask >> 1)) != 0;
        significand = (negative ? -operand_i : operand_i) & mask;
      end else begin
        automatic logic [Width-2:0] fraction;
        automatic logic finite;
        if (control_i.format == Format) begin
          negative = operand_i[Width-1];
          exponent = 11'(operand_i[WideFraction+:WideExponent]);
          fraction = {operand_i[WideFraction-1:0], WideExponent'(0)};
          finite = exponent[WideExponent-1:0] != '1;
        end else begin
          negative = operand_i[NarrowFraction+NarrowExponent];
          exponent = 11'(operand_i[NarrowFraction+:NarrowExponent]);
          fraction = {operand_i[NarrowFraction-1:0], (Width - 1 - NarrowFraction)'(0)};
          finite = exponent[NarrowExponent-1:0] != '1;
        end
        if (!finite) kind = fraction == 0 ? Infinite : Nan;
        significand = {exponent != 0, fraction};
        if (exponent == 0 && control_i.flush && control_i.format == Single) significand = '0;
        exponent[0] |= exponent == 0;
        // A NaN keeps its sign and leading bits only in the FP64 unit.
        if (kind == Nan && Format == Double) significand[Width-2] = 1'b1;
        if (kind == Nan && Format != Double) {negative, significand} = {1'b0, {Width{1'b1}}};
      end

      terms_o <= '{
        product: '0,
        product_exponent: control_i.anchor,
        addend: '{
          kind: kind,
          negative: negative,
          zero_is_positive: 0,
          exponent: kind == Finite ? exponent_t'(exponent) + control_i.rebias : HighestExponent
        }
      };
      addend_o <= significand;
    end
  end
endmodule
