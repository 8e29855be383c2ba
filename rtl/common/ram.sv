// A RAM with one write port and one read port, in the form that tools map to a block RAM.
//
// Latency 1: the word shows after the edge that reads it, and holds until the next read. A read of
// the word that the same edge writes gives nothing useful; see write_through_ram.
module ram #(
  parameter int unsigned Words = 32,
  parameter type         word_t = logic [31:0]
) (
  input  logic                     clk_i,
  input  logic                     write_i,
  input  logic [$clog2(Words)-1:0] write_address_i,
  input  word_t                    write_word_i,
  input  logic                     read_i,
  input  logic [$clog2(Words)-1:0] read_address_i,
  output word_t                    read_word_o
);
  (* ram_style = "block", no_rw_check *) word_t words_q[Words];

  always_ff @(posedge clk_i) begin
    if (read_i) read_word_o <= words_q[read_address_i];
    if (write_i) words_q[write_address_i] <= write_word_i;
  end
endmodule
