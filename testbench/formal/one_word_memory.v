// A Yosys techmap that keeps only the word at `address` of a memory, and lets a read of any other
// word give anything. What is proven of this holds of the whole memory too.
module \$mem_v2 (RD_CLK, RD_EN, RD_ARST, RD_SRST, RD_ADDR, RD_DATA,
                 WR_CLK, WR_EN, WR_ADDR, WR_DATA);
  parameter MEMID = "", SIZE = 1, OFFSET = 0, ABITS = 1, WIDTH = 1, INIT = 0;
  parameter RD_PORTS = 1, RD_CLK_ENABLE = 0, RD_CLK_POLARITY = 0, RD_WIDE_CONTINUATION = 0;
  parameter RD_TRANSPARENCY_MASK = 0, RD_COLLISION_X_MASK = 0, RD_CE_OVER_SRST = 0;
  parameter RD_ARST_VALUE = 0, RD_SRST_VALUE = 0, RD_INIT_VALUE = 0;
  parameter WR_PORTS = 1, WR_CLK_ENABLE = 0, WR_CLK_POLARITY = 0, WR_WIDE_CONTINUATION = 0;
  parameter WR_PRIORITY_MASK = 0;

  input [RD_PORTS-1:0] RD_CLK, RD_EN, RD_ARST, RD_SRST;
  input [RD_PORTS*ABITS-1:0] RD_ADDR;
  output [RD_PORTS*WIDTH-1:0] RD_DATA;
  input [WR_PORTS-1:0] WR_CLK;
  input [WR_PORTS*ABITS-1:0] WR_ADDR;
  input [WR_PORTS*WIDTH-1:0] WR_EN, WR_DATA;

  wire _TECHMAP_FAIL_ = OFFSET || RD_CLK_ENABLE || RD_WIDE_CONTINUATION || WR_WIDE_CONTINUATION;

  (* keep *) wire [ABITS-1:0] address;  // prove.py connects it

  // Of two writes on one edge, the later port's wins.
  wire [WIDTH-1:0] after[0:WR_PORTS];
  \$dff #(.WIDTH(WIDTH), .CLK_POLARITY(1)) word (.CLK(WR_CLK[0]), .D(after[WR_PORTS]), .Q(after[0]));

  genvar port;
  for (port = 0; port < WR_PORTS; port = port + 1) begin
    wire [WIDTH-1:0] bits = WR_ADDR[port*ABITS+:ABITS] == address ? WR_EN[port*WIDTH+:WIDTH] : 0;
    assign after[port+1] = after[port] & ~bits | WR_DATA[port*WIDTH+:WIDTH] & bits;
  end
  for (port = 0; port < RD_PORTS; port = port + 1) begin
    wire [WIDTH-1:0] anything;
    \$anyseq #(.WIDTH(WIDTH)) other_word (.Y(anything));
    assign RD_DATA[port*WIDTH+:WIDTH] = RD_ADDR[port*ABITS+:ABITS] == address ? after[0] : anything;
  end
endmodule
