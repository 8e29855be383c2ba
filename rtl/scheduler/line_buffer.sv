// One line of code for each warp. A line is written whole; a read gives, in the next clock, the two
// words from offset_i on. The second means nothing if the first is the line's last.
module line_buffer
  import scheduler_pkg::*;
(
  input  logic               clk_i,
  // From the instruction cache
  input  logic               write_i,
  input  slot_t              write_slot_i,
  input  word_t              line_i      [LineWords],
  // From the fetch stage
  input  logic               read_i,
  input  slot_t              read_slot_i,
  // A clock later
  input  logic [LineLsb-1:0] offset_i,
  output word_t              words_o     [2]
);
  word_t line[LineWords];

  for (genvar word = 0; word < LineWords; word++) begin : g_word
    ram #(.Words(Slots), .word_t(word_t)) u_ram (
      .clk_i,
      .write_i,
      .write_address_i(write_slot_i),
      .write_word_i   (line_i[word]),
      .read_i,
      .read_address_i (read_slot_i),
      .read_word_o    (line[word])
    );
  end

  assign words_o[0] = line[offset_i];
  assign words_o[1] = line[offset_i+LineLsb'(1)];
endmodule
