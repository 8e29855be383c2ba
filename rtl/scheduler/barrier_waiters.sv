// Which warps wait, and at which barrier of their block. A warp waits at one barrier at most, so
// this is far smaller than a mask for each barrier. Both questions are answered within the clock.
// There is no reset: a block's launch stops its warps' waiting.
module barrier_waiters
  import barrier_pkg::*;
(
  input  logic     clk_i,
  // Warps that start to wait at this edge, and those that stop
  input  warps_t   start_i,
  input  barrier_t start_barrier_i,
  input  warps_t   stop_i,
  // Where do these wait? If they are not all at one barrier, the answer may be any.
  input  warps_t   warps_i,
  output barrier_t their_barrier_o,
  // Who waits at the barriers of this number?
  input  barrier_t barrier_i,
  output warps_t   its_warps_o
);
  warps_t waiting_q;
  // A mask for each bit of the barrier's number.
  warps_t [$bits(barrier_t)-1:0] numbers_q;

  always_ff @(posedge clk_i) begin
    waiting_q <= waiting_q & ~stop_i | start_i;
    for (int i = 0; i < $bits(barrier_t); i++) begin
      numbers_q[i] <= start_barrier_i[i] ? numbers_q[i] | start_i : numbers_q[i] & ~start_i;
    end
  end

  always_comb begin
    its_warps_o = waiting_q;
    for (int i = 0; i < $bits(barrier_t); i++) begin
      its_warps_o &= barrier_i[i] ? numbers_q[i] : ~numbers_q[i];
    end
  end

  for (genvar i = 0; i < $bits(barrier_t); i++) begin : g_bit
    assign their_barrier_o[i] = (warps_i & waiting_q & numbers_q[i]) != '0;
  end
endmodule
