// Sizes and types of the barrier unit's pins.
package barrier_pkg;
  localparam int unsigned Warps = sizes_pkg::Warps;
  localparam int unsigned Blocks = sizes_pkg::Blocks;
  localparam int unsigned Barriers = sizes_pkg::Barriers;

  typedef logic [$clog2(Warps)-1:0] warp_t;
  typedef logic [Warps-1:0] warps_t;
  typedef logic [$clog2(Blocks)-1:0] block_t;
  typedef logic [$clog2(Barriers)-1:0] barrier_t;
  // A block has at most 32 warps, and so 1,024 votes.
  typedef logic [5:0] count_t;
  typedef logic [10:0] votes_t;

  typedef enum logic [2:0] {
    NoEvent,
    BlockLaunches,
    WarpSyncs,
    WarpArrives,
    WarpExits
  } event_e;
endpackage
