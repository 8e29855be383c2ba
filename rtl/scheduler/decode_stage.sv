// Stage 2, decode. Decodes up to two words of the fetched warp, and works out where it goes on.
//
// Nothing is speculated: a pass stops at a transfer or at the end of the path, and the warp then
// stays out of the front end until the flow unit redirects it. A warp that goes on, but lacks its
// next line, asks the instruction cache for it while its queue drains.
module decode_stage
  import isa_pkg::*;
  import scheduler_pkg::*;
(
  input  logic         clk_i,
  input  logic         rst_ni,
  // From the fetch stage and back
  input  logic         valid_i,
  input  slot_t        slot_i,
  input  place_t       place_i,
  input  logic         has_line_i,
  input  logic         has_room_i,
  input  word_t        words_i       [2],
  output pc_t          next_pc_o,
  output slots_t       pass_ends_o,
  // To the instruction cache
  output logic         request_o,
  output pc_t          request_pc_o,
  // To the scoreboard stage, a clock later
  output pass_t        pass_o,
  output word_t        words_o       [2],
  output instruction_t instructions_o[2]
);
  logic decodes, takes_two, ends_line;
  logic [1:0] transfers, reaches_join;
  instruction_t instructions[2];
  pc_t after[2];
  stop_e stop;

  assign decodes = valid_i && has_line_i && has_room_i;

  for (genvar i = 0; i < 2; i++) begin : g_word
    instruction_decoder u_decoder (
      .valid_i      (decodes),
      .word_i       (words_i[i]),
      .transfers_o  (transfers[i]),
      .instruction_o(instructions[i])
    );
    assign after[i] = place_i.pc + pc_t'(i + 1);
    assign reaches_join[i] = after[i] == place_i.join_pc;
  end

  assign takes_two = decodes && !transfers[0] && !reaches_join[0] && after[0][LineLsb-1:0] != '0;
  assign ends_line = after[takes_two][LineLsb-1:0] == '0;
  assign stop = transfers[takes_two] ? AtTransfer : reaches_join[takes_two] ? AtJoin : GoesOn;

  assign next_pc_o = decodes && stop == GoesOn ? after[takes_two] : place_i.pc;
  assign request_o = valid_i && !has_line_i || decodes && stop == GoesOn && ends_line;
  assign request_pc_o = next_pc_o >> LineLsb << LineLsb;

  // A pass that decodes nothing ends here, and any other with the next stage.
  assign pass_ends_o = only(slot_i, valid_i && !decodes) |
      only(pass_o.slot, pass_o.valid[0] && pass_o.stop == GoesOn);

  always_ff @(posedge clk_i) begin
    if (decodes) begin
      pass_o <= '{valid: '0, slot: slot_i, pc: place_i.pc, stop: stop};
      words_o <= words_i;
      instructions_o <= instructions;
    end
    pass_o.valid <= rst_ni ? {takes_two, decodes} : '0;
  end

`ifdef COVERAGE
  // verilator coverage_off
  PassOfOneEndsLine: cover property (@(posedge clk_i) decodes && request_o && !takes_two);
  PassOfTwoEndsLine: cover property (@(posedge clk_i) request_o && takes_two);
  SecondWordTransfers: cover property (@(posedge clk_i) takes_two && stop == AtTransfer);
  FirstWordEndsPath: cover property (@(posedge clk_i) decodes && !takes_two && stop == AtJoin);
  SecondWordEndsPath: cover property (@(posedge clk_i) takes_two && stop == AtJoin);
  PathEndsWithLine: cover property (@(posedge clk_i) decodes && stop == AtJoin && ends_line);
  for (genvar place = LineLsb; place < $bits(pc_t); place++) begin : g_pc_bit
    PcCarriesInto: cover property (@(posedge clk_i)
        decodes && next_pc_o[place] && !place_i.pc[place]);
  end
  // verilator coverage_on
`endif
endmodule
