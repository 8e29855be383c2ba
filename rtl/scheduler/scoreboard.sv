// Stage 3, scoreboard. Finds the results that each instruction of a pass must wait for, and gives
// its own result an entry. The outputs follow the pass within the clock.
//
// Each warp has ScoreboardEntries entries. One names the registers and predicate that an earlier
// instruction writes, and is busy from here until that result is back. An instruction waits for
// every busy entry that it reads or writes; operands are read at issue, so write-after-read is safe.
//
//   ld   r4, [r2]       takes entry 0
//   fadd r5, r6, r7     takes entry 1
//   fmul r8, r4, r5     takes entry 2, and waits for 0 and 1
//
// An instruction's tag is its entry. So a write-back needs no look-up: it only clears that bit in
// the issue window, which also keeps the busy bits.
module scoreboard
  import scheduler_pkg::*;
(
  input  logic         clk_i,
  // From the decode stage: the warp that will be here in the next clock
  input  logic         next_valid_i,
  input  slot_t        next_slot_i,
  // The pass
  input  logic [1:0]   valid_i,
  input  slot_t        slot_i,
  input  instruction_t instructions_i[2],
  // From the issue window. At least two entries are free.
  input  tag_t         busy_i,
  // To the issue window and the issue stage
  output tag_t         tags_o        [2],
  output waiter_t      waiters_o     [2]
);
  typedef result_t [ScoreboardEntries-1:0] entries_t;

  entries_t entries, entries_d;

  ram #(.Words(Slots), .word_t(entries_t)) u_entries (
    .clk_i,
    .write_i        (valid_i[0]),
    .write_address_i(slot_i),
    .write_word_i   (entries_d),
    .read_i         (next_valid_i),
    .read_address_i (next_slot_i),
    .read_word_o    (entries)
  );

  function automatic logic meets(result_t result, operands_t operands);
    logic [3:0] met;
    met = '0;
    for (int i = 0; i < 4; i++) begin
      met |= operands.quads[i].mask & {4{operands.quads[i].index == result.registers.index}};
    end
    return {met & result.registers.mask, 7'd1 << 3'(~result.predicate_n) & operands.predicates}
        != '0;
  endfunction

  function automatic tag_t lowest(tag_t some);
    return some & -some;
  endfunction

  always_comb begin
    entries_d = entries;
    for (int i = 0; i < 2; i++) begin
      tags_o[i] = '0;
      waiters_o[i] = '{unit: instructions_i[i].unit, waits_for: '0};
    end

    if (valid_i[0]) begin
      // Each of the two has its own free entry, which it leaves free if it has no result.
      if (instructions_i[0].result != '0) tags_o[0] = lowest(~busy_i);
      if (instructions_i[1].result != '0 && valid_i[1]) begin
        tags_o[1] = lowest(~busy_i & ~lowest(~busy_i));
      end

      for (int entry = 0; entry < ScoreboardEntries; entry++) begin
        if (busy_i[entry]) begin
          for (int i = 0; i < 2; i++) begin
            waiters_o[i].waits_for[entry] = meets(entries[entry], instructions_i[i].operands);
          end
        end
        if (tags_o[0][entry]) entries_d[entry] = instructions_i[0].result;
        if (tags_o[1][entry]) entries_d[entry] = instructions_i[1].result;
      end
      if (meets(instructions_i[0].result, instructions_i[1].operands)) begin
        waiters_o[1].waits_for |= tags_o[0];
      end
    end
  end

`ifdef COVERAGE
  // verilator coverage_off
  SecondWaitsForFirst: cover property (@(posedge clk_i)
      valid_i[1] && (waiters_o[1].waits_for & tags_o[0]) != '0);
  WaitsForSeveralResults: cover property (@(posedge clk_i) $countones(waiters_o[0].waits_for) > 2);
  QuadReserved: cover property (@(posedge clk_i)
      valid_i[0] && &instructions_i[0].result.registers.mask);
  ScoreboardFills: cover property (@(posedge clk_i) &(busy_i | tags_o[0] | tags_o[1]) && &valid_i);
  for (genvar entry = 0; entry < ScoreboardEntries; entry++) begin : g_entry
    WaitsForEntry: cover property (@(posedge clk_i) waiters_o[0].waits_for[entry]);
  end
  // verilator coverage_on
`endif
endmodule
