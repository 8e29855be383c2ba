// Holds two lines of code for each warp, one even and one odd, and keeps them filled with the line
// at the warp's PC and the next. It looks at one warp a clock, and only after that warp has moved.
// A warp has one fetch in flight; the answer may come on the next clock, or any later one.
module instruction_buffer
  import isa_pkg::*;
  import scheduler_pkg::*;
(
  input  logic   clk_i,
  input  logic   rst_ni,
  // From the warp table
  input  slots_t running_i,
  input  slots_t moved_i,
  input  logic   launch_i,
  input  slot_t  launch_slot_i,
  output slots_t fetching_o,
  input  pc_t    fetch_slot_pc_i,
  // The three words from the issuing warp's PC on
  input  slot_t  issue_slot_i,
  input  pc_t    issue_pc_i,
  output word_t  issue_words_o  [3],
  output logic   issue_present_o[3],
  // The word at the PC of the warp that is being woken
  input  slot_t  wake_slot_i,
  input  pc_t    wake_pc_i,
  output word_t  wake_word_o,
  output logic   wake_present_o,
  // The transfer that the flow unit resolves
  input  slot_t  flow_slot_i,
  input  pc_t    flow_pc_i,
  output word_t  flow_word_o,
  // To the instruction cache and back
  output logic   fetch_valid_o,
  output slot_t  fetch_slot_o,
  output pc_t    fetch_pc_o,
  input  logic   line_valid_i,
  input  slot_t  line_slot_i,
  input  word_t  line_i         [LineWords],
  output logic   quiet_o
);
  typedef logic [$bits(pc_t)-LineLsb-1:0] line_t;
  typedef logic [LineLsb:0] offset_t;

  word_t words_q[Slots*2*LineWords];
  line_t lines_q[Slots*2];
  slots_t valid_q[2];
  slots_t wants_q, odd_q, odd_d, fetching_d;

  function automatic line_t line_of(pc_t pc);
    return line_t'(pc >> LineLsb);
  endfunction

  function automatic logic holds(slot_t slot, line_t line);
    return valid_q[line[0]][slot] && lines_q[{slot, line[0]}] == line;
  endfunction

  function automatic word_t word_at(slot_t slot, pc_t pc);
    return words_q[{slot, offset_t'(pc % pc_t'(2 * LineWords))}];
  endfunction

  for (genvar ahead = 0; ahead < 3; ahead++) begin : g_issue
    pc_t pc;
    assign pc = issue_pc_i + pc_t'(ahead);
    assign issue_words_o[ahead] = word_at(issue_slot_i, pc);
    assign issue_present_o[ahead] = holds(issue_slot_i, line_of(pc));
  end

  assign wake_word_o = word_at(wake_slot_i, wake_pc_i);
  assign wake_present_o = holds(wake_slot_i, line_of(wake_pc_i));
  assign flow_word_o = word_at(flow_slot_i, flow_pc_i);

  slots_t to_examine, requested;
  line_t line;
  logic reads_ahead;

  assign to_examine = wants_q & running_i & ~fetching_o;
  assign fetch_slot_o = lowest(to_examine);
  assign quiet_o = to_examine == '0;

  always_comb begin
    line = line_of(fetch_slot_pc_i);
    reads_ahead = 1'b0;
    fetch_valid_o = 1'b0;
    if (to_examine != '0) begin
      reads_ahead = holds(fetch_slot_o, line);
      line += line_t'(reads_ahead);
      fetch_valid_o = !holds(fetch_slot_o, line);
    end
  end

  assign fetch_pc_o = pc_t'(line) << LineLsb;
  assign requested = only(fetch_slot_o, fetch_valid_o);
  assign fetching_d = fetching_o | requested;
  assign odd_d = odd_q & ~requested | only(fetch_slot_o, fetch_valid_o && line[0]);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      wants_q <= '0;
      fetching_o <= '0;
    end else begin
      wants_q <= wants_q & ~only(fetch_slot_o, reads_ahead) | moved_i;
      fetching_o <= fetching_d & ~only(line_slot_i, line_valid_i);
    end
  end

  always_ff @(posedge clk_i) begin
    odd_q <= odd_d;
    valid_q[0] <= valid_q[0] & ~(requested & ~odd_d) & ~only(launch_slot_i, launch_i) |
        only(line_slot_i, line_valid_i) & ~odd_d;
    valid_q[1] <= valid_q[1] & ~(requested & odd_d) & ~only(launch_slot_i, launch_i) |
        only(line_slot_i, line_valid_i) & odd_d;
    if (fetch_valid_o) lines_q[{fetch_slot_o, line[0]}] <= line;
    if (line_valid_i) begin
      for (int word = 0; word < LineWords; word++) begin
        words_q[{line_slot_i, odd_d[line_slot_i], LineLsb'(word)}] <= line_i[word];
      end
    end
  end

  LineAnswersAtOnce: cover property (@(posedge clk_i) line_valid_i && requested[line_slot_i]);
  WarpMovesWhileFetching: cover property (@(posedge clk_i) (moved_i & fetching_o) != '0);
  BothLinesAlreadyHeld: cover property (@(posedge clk_i) !quiet_o && !fetch_valid_o);
endmodule
