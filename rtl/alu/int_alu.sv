// Adds, compares, selects and does logic, with one adder. A comparison is a subtraction, for which
// y comes inverted and the carry is set. Latency 1.
module int_alu
  import isa_pkg::*;
  import alu_pkg::*;
  import slice_pkg::*;
(
  input  logic             clk_i,
  input  logic             enable_i,
  // int_unit reads the source.
  // verilator lint_off UNUSEDSIGNAL
  input  int_alu_control_t control_i,
  // verilator lint_on UNUSEDSIGNAL
  input  word_t            x_i,
  input  word_t            y_i,
  input  logic             ps_i,
  output lane_result_t     result_o
);
  function automatic lane_result_t computed();
    word_t x = x_i;
    logic carry_in = control_i.carry == CarryPs ? ps_i : control_i.carry == CarryOne;
    logic [32:0] sum = 33'(x) + 33'(y_i) + 33'(carry_in);
    lane_result_t result = '{predicate: sum[32], value: sum[31:0]};

    case (control_i.operation)
      Sum: begin
        logic clamps = control_i.saturate && x[31] == y_i[31] && sum[31] != x[31];
        if (clamps) result.value = {x[31], {31{!x[31]}}};
        SumSaturatesHigh: cover (clamps && !x[31]);
        SumSaturatesLow: cover (clamps && x[31]);
        CarryCrossesTheWord: cover (carry_in && x == ~y_i);
      end
      PassX: result = '{predicate: combine(control_i.combine, x[0], ps_i), value: x};
      PassY: result.value = y_i;
      Select: result.value = ps_i ? x : y_i;
      Bitwise: begin
        case (control_i.combine)
          CombineAnd: result.value = x & y_i;
          CombineOr: result.value = x | y_i;
          default: result.value = x ^ y_i;
        endcase
      end
      default: begin
        logic signs_differ = x[31] == y_i[31];
        logic less = !sum[32] ^ (control_i.is_signed && signs_differ);
        logic equal = x == ~y_i;
        logic holds = satisfies(control_i.relations, less, equal);
        result.value = holds ? x : ~y_i;
        if (control_i.combine == CombineEx) result.predicate = equal ? ps_i : holds;
        else result.predicate = combine(control_i.combine, holds, ps_i);
        LowWordsDecide: cover (control_i.combine == CombineEx && equal);
        SignednessDecides: cover (signs_differ);
      end
    endcase
    return result;
  endfunction

  always_ff @(posedge clk_i) if (enable_i) result_o <= computed();
endmodule
