// Vote and shuffle over a whole warp. Latency 2; one warp a cycle. Handshake as in alu_pipeline.
module alu_cross_lane
  import isa_pkg::*;
  import alu_pkg::*;
#(
  localparam int unsigned Lanes = 32,
  localparam type data_t = word_t [Lanes-1:0]
) (
  `include "alu_ports.svh"
);
  typedef logic [Lanes-1:0] mask_t;
  typedef logic [4:0] lane_t;

  // verilator lint_off UNUSEDSIGNAL
  function automatic lane_result_t vote(vote_modifiers_t m, mask_t voters, mask_t ayes);
    mask_t ballot = voters & ayes;
    VoteIsSplit: cover (ballot != 0 && ballot != voters);
    VoteIsUnanimous: cover (ballot == voters && $countones(voters) > 1);
    case (m.mode_m)
      VoteAll: vote = {ballot == voters, ballot};
      VoteUni: vote = {ballot == voters || ballot == 0, ballot};
      default: vote = {ballot != 0, ballot};
    endcase
  endfunction

  // Whether the lane that b names is in range, and the lane to read. c holds the mask of the lane
  // bits that number a segment, and the limit within one.
  function automatic logic [5:0] shuffle_source(shfl_modifiers_t m, lane_t lane, word_t b,
                                                word_t c);
    lane_t segment = c[12:8];
    lane_t limit = lane & segment | c[4:0] & ~segment;
    logic [5:0] named;  // bit 5 is set beyond either end of the warp
    case (m.mode_m)
      ShuffleUp: named = 6'(lane) - 6'(b[4:0]);
      ShuffleDown: named = 6'(lane) + 6'(b[4:0]);
      ShuffleBfly: named = {1'b0, lane ^ b[4:0]};
      default: named = {1'b0, lane & segment | b[4:0] & ~segment};
    endcase
    if (named[5] || (m.mode_m == ShuffleUp ? named[4:0] < limit : named[4:0] > limit))
      shuffle_source = {1'b0, lane};
    else shuffle_source = {1'b1, named[4:0]};
    ShuffleLeavesTheWarp: cover (named[5]);
    ShuffleLeavesItsSegment: cover (!named[5] && !shuffle_source[5] && segment != 0);
  endfunction
  // verilator lint_on UNUSEDSIGNAL

  logic load_first, load_second;
  data_t first_value_q;
  mask_t first_predicate_q;

  alu_pipeline pipeline (
    .clk_i,
    .rst_ni,
    .in_valid_i,
    .in_ready_o,
    .in_tag_i,
    .load_first_o (load_first),
    .load_second_o(load_second),
    .out_valid_o,
    .out_ready_i,
    .out_tag_o,
    .quiet_o
  );

  // Waveforms leave out the temporaries below.
  // verilator tracing_off
  always_ff @(posedge clk_i) begin
    if (load_second) begin
      out_result_o <= first_value_q;
      out_predicate_o <= first_predicate_q;
    end
    if (load_first) begin
      automatic modifiers_t modifiers = modifiers_of(in_instruction_i);
      automatic mask_t ayes = in_predicate_i ^ {Lanes{negates_predicate(in_instruction_i)}};
      for (int lane = 0; lane < Lanes; lane++) begin
        automatic lane_result_t result;
        if (opcode_of(in_instruction_i) == OpVote) begin
          result = vote(modifiers, in_active_i & in_b_i[lane], ayes);
        end else begin
          automatic logic [5:0] source = shuffle_source(
              modifiers, lane_t'(lane), in_b_i[lane], in_c_i[lane]);
          result = {source[5], in_a_i[source[4:0]]};
        end
        first_value_q[lane] <= result.value;
        first_predicate_q[lane] <= result.predicate;
      end
    end
  end
endmodule
