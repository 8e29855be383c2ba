// The upper half of a square. A multiplier would form the product of each two bits twice; here it
// is formed once and put one place higher, which halves the array. Latency 2: the first stage sums
// every third row, and the second adds those three sums.
module sfu_squarer #(
  parameter int unsigned Width = 15
) (
  input  logic             clk_i,
  input  logic [1:0]       enable_i,
  input  logic [Width-1:0] x_i,
  output logic [Width-1:0] square_o
);
  typedef logic [2*Width-1:0] square_t;

  // Row i holds bit i times itself, and twice bit i times the bits above it.
  function automatic square_t rows_from(int first);
    square_t sum = '0;
    for (int i = first; i < Width; i += 3) begin
      sum += ((square_t'(x_i) >> (i + 1) << 2 | 1) & {(2 * Width) {x_i[i]}}) << 2 * i;
    end
    return sum;
  endfunction

  square_t first_q, second_q, third_q;

  always_ff @(posedge clk_i) begin
    if (enable_i[0]) begin
      first_q  <= rows_from(0);
      second_q <= rows_from(1);
      third_q  <= rows_from(2);
    end
  end

  always_ff @(posedge clk_i) begin
    if (enable_i[1]) square_o <= Width'((first_q + second_q + third_q) >> Width);
  end
endmodule
