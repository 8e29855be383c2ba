// Sizes and types that the scheduler, the barrier unit and their parts share.
package scheduler_pkg;
  import isa_pkg::*;

  localparam int unsigned Slots = 32;
  localparam int unsigned SlotBits = $clog2(Slots);
  localparam int unsigned LineWords = 8;
  localparam int unsigned WriteBackPorts = 3;
  localparam int unsigned LineLsb = $clog2(LineWords);

  typedef logic [SlotBits-1:0] slot_t;
  typedef logic [Slots-1:0] slots_t;
  typedef logic [Units-1:0] units_t;
  typedef logic [31:0] lanes_t;
  typedef logic [63:0] word_t;
  typedef logic [19:0] depth_t;

  typedef enum logic {
    LooseRoundRobin,
    GreedyThenOldest
  } policy_e;

  // Indexes states_o.
  typedef enum logic [3:0] {
    StateFree,
    StateReady,
    StateDependency,
    StateFetch,
    StateBranch,
    StateBarrier,
    StateMemoryBarrier,
    StateDraining,
    StateFaulted
  } warp_state_e;

  // Some of the four registers from 4 * index up. No operand spans two quads.
  typedef struct packed {
    logic [4:0] index;
    logic [3:0] mask;
  } quad_t;

  // An instruction's results. The predicate is inverted, so that 0 means none at all.
  typedef struct packed {
    logic [2:0] predicate_n;
    quad_t      registers;
  } tag_t;

  // All that an instruction reads or writes.
  typedef struct packed {
    quad_t [3:0] quads;
    logic [6:0]  predicates;
  } operands_t;

  // What issue does to the warp, besides reserving the results.
  typedef enum logic [2:0] {
    Illegal,
    Advance,
    Transfer,
    Barrier,
    MemoryBarrier
  } effect_e;

  // A warp's next instruction, decoded.
  typedef struct packed {
    effect_e effect;
    unit_e   unit;
    tag_t    tag;
  } head_t;

  typedef enum logic [1:0] {
    NoCommand,
    Launch,
    Resolve,
    Fill
  } command_e;

  typedef enum logic [1:0] {
    NoRequest,
    SpillRequest,
    FillRequest
  } stack_request_e;

  typedef enum logic [1:0] {
    PathEntry,
    BreakEntry,
    CallEntry
  } entry_kind_e;

  typedef struct packed {
    entry_kind_e kind;
    pc_t         join_pc;
    pc_t         pc;
    lanes_t      lanes;
  } entry_t;

  // Where one clock of the flow unit leaves its warp.
  typedef enum logic [2:0] {
    Idle,
    Run,
    Repeat,
    Unwind,
    AwaitFill,
    End
  } outcome_e;

  // Mask i holds the slots whose number has bit i set.
  localparam slots_t [SlotBits-1:0] SlotNumbers = {
    32'hffff_0000, 32'hff00_ff00, 32'hf0f0_f0f0, 32'hcccc_cccc, 32'haaaa_aaaa
  };

  function automatic slots_t only(slot_t slot, logic valid);
    return slots_t'(valid) << slot;
  endfunction

  function automatic slot_t lowest(slots_t slots);
    slots_t one;
    one = slots & -slots;
    return {
      |(one & SlotNumbers[4]),
      |(one & SlotNumbers[3]),
      |(one & SlotNumbers[2]),
      |(one & SlotNumbers[1]),
      |(one & SlotNumbers[0])
    };
  endfunction
endpackage
