// Reduces a function of a floating-point number to one over [0, 1): it splits the operand into an
// argument for a table and the result's exponent, and settles zeros, infinities and NaNs. The
// operands of sin, cos and ex2 come reduced by `rro`. Latency 1.
module sfu_reducer
  import isa_pkg::*;
  import alu_pkg::*;
  import fp_pkg::*;
  import reduction_pkg::*;
  import sfu_tables_pkg::*;
  import sfu_pkg::*;
(
  input  logic      clk_i,
  input  logic      enable_i,
  input  function_e function_i,
  input  logic      double_i,  // the operand and the result are the upper words of FP64s
  input  logic      flush_i,
  input  word_t     operand_i,
  output argument_t argument_o,
  output whole_t    whole_o,
  output head_t     head_o     // of a magnitude_t
);
  localparam int ArgumentBits = SfuSegmentBits + SfuOffsetBits;
  localparam exponent_t SingleBias = exponent_t'(bias_of(Single));
  localparam exponent_t DoubleBias = exponent_t'(bias_of(UpperDouble));
  // The exponent of a magnitude_t whose units count ones, without the bias.
  localparam exponent_t Unscaled = exponent_t'(WholeBits - 1);

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      // verilator lint_off UNUSEDSIGNAL
      automatic angle_t angle = operand_i;
      // verilator lint_on UNUSEDSIGNAL
      automatic power_t power = operand_i;
      automatic logic negative = operand_i[31];
      automatic logic [10:0] biased = double_i ? operand_i[30:20] : 11'(operand_i[30:23]);
      automatic logic [22:0] fraction = double_i ? {operand_i[19:0], 3'b000} : operand_i[22:0];
      automatic exponent_t bias = double_i ? DoubleBias : SingleBias;
      automatic exponent_t exponent = exponent_t'(biased) - bias;
      automatic exponent_t half;
      automatic logic finite = double_i ? biased != '1 : biased[7:0] != '1;
      automatic logic zero = biased == 0 && (flush_i || fraction == 0);
      automatic logic outside_domain = negative && !zero && function_i != FunctionRcp;
      automatic logic nan = !finite && fraction != 0 || outside_domain;
      automatic logic [1:0] quadrant = angle.quadrant + 2'(function_i == FunctionCos);
      automatic argument_t argument;
      automatic head_t head = '{kind: Finite, negative: negative, default: '0};

      if (biased == 0) begin
        automatic logic [4:0] zeros = 5'(bits_pkg::leading_zeros({fraction, 41'd0}));
        fraction = {fraction[21:0], 1'b0} << zeros;
        exponent = -SingleBias - exponent_t'(zeros);
      end
      half = {exponent[$high(exponent)], exponent[$high(exponent):1]};
      {argument.segment, argument.offset} = {fraction, (ArgumentBits - 23)'(0)};

      case (function_i)
        FunctionRcp: begin
          argument.table_name = fraction[22] ? TableRcpHigh : TableRcpLow;
          {argument.segment, argument.offset} = {fraction[21:0], (ArgumentBits - 22)'(0)};
          head.exponent = bias + Unscaled - exponent;
          head.kind = nan ? Nan : zero ? Infinite : finite ? Finite : Zero;
        end
        FunctionRsqrt: begin
          argument.table_name = exponent[0] ? TableRsqrtOdd : TableRsqrtEven;
          head.exponent = bias + Unscaled - half;
          head.kind = nan ? Nan : zero ? Infinite : finite ? Finite : Zero;
        end
        FunctionSqrt: begin
          argument.table_name = exponent[0] ? TableSqrtOdd : TableSqrtEven;
          head.exponent = SingleBias + Unscaled + 1 + half;
          head.kind = nan ? Nan : zero ? Zero : finite ? Finite : Infinite;
        end
        FunctionLg2: begin
          argument.table_name = TableLg2;
          {head.negative, head.exponent} = {zero, SingleBias + Unscaled};
          head.kind = nan ? Nan : zero || !finite ? Infinite : Finite;
        end
        FunctionEx2: begin
          argument = {TableEx2, power.fraction, (ArgumentBits - PowerFractionBits)'(0)};
          head.negative = 1'b0;
          head.exponent = SingleBias + Unscaled + 1 + exponent_t'(signed'(power.whole));
          if (power == NanPower) head.kind = Nan;
        end
        default: begin
          argument.table_name = quadrant[0] ? TableCos : TableSin;
          {argument.segment, argument.offset} = angle.fraction[AngleFractionBits-1-:ArgumentBits];
          head.negative = quadrant[1] ^ (angle.negative && function_i == FunctionSin);
          head.exponent = SingleBias + Unscaled;
          if (angle.nan) head.kind = Nan;
        end
      endcase

      argument_o <= argument;
      whole_o <= function_i == FunctionLg2 ? whole_t'(exponent) : '0;
      head_o <= head;
      FunctionOfSubnormal: cover (function_i < FunctionEx2 && biased == 0 && !zero);
    end
  end
endmodule
