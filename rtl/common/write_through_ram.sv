// A ram whose read sees a write of the same edge, for a stage that updates one word on two clocks
// running. Latency 1.
module write_through_ram #(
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
  word_t stored, written_q;
  logic collided_q;

  ram #(.Words(Words), .word_t(word_t)) u_ram (
    .clk_i,
    .write_i,
    .write_address_i,
    .write_word_i,
    .read_i,
    .read_address_i,
    .read_word_o(stored)
  );

  always_ff @(posedge clk_i) begin
    if (read_i) begin
      collided_q <= write_i && write_address_i == read_address_i;
      written_q  <= write_word_i;
    end
  end

  assign read_word_o = collided_q ? written_q : stored;
endmodule
