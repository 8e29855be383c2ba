// Keeps a bit for each register and predicate that a result is still owed to, and so holds back
// read-after-write and write-after-write. Operands are read at issue: write-after-read is safe.
//
// No warp is looked at unless something happens to it. A warp's next instruction is checked when it
// is decoded, and again in the clock after each write-back to that warp.
module scoreboard
  import scheduler_pkg::*;
(
  input  logic      clk_i,
  input  logic      rst_ni,
  // From the flow unit
  input  logic      launch_i,
  input  slot_t     launch_slot_i,
  // The issuing warp: its results, the instruction that might pair, and the one after
  input  logic      issue_i,
  input  slot_t     issue_slot_i,
  input  tag_t      first_tag_i,
  input  operands_t partner_i,
  output logic      partner_blocked_o,
  input  tag_t      second_tag_i,
  input  logic      next_valid_i,
  input  operands_t next_i,
  // Another warp, whose next instruction has only now been decoded
  input  logic      wake_valid_i,
  input  slot_t     wake_slot_i,
  input  operands_t wake_i,
  // From the units
  input  logic      write_back_valid_i[WriteBackPorts],
  input  slot_t     write_back_slot_i [WriteBackPorts],
  input  tag_t      write_back_tag_i  [WriteBackPorts],
  // To the warp table, counting this clock's issue
  output slots_t    blocked_o,
  output slots_t    owed_o,
  output logic      quiet_o
);
  // Flat, as a waveform would make a signal of each quad.
  typedef logic [127:0] registers_t;
  typedef logic [6:0] predicates_t;

  registers_t registers_q[Slots];
  predicates_t predicates_q[Slots];
  operands_t watched_q[Slots];
  slots_t blocked_q, owed_q;
  logic [WriteBackPorts-1:0] recheck_q;
  slot_t [WriteBackPorts-1:0] recheck_slot_q;

  function automatic predicates_t predicate_of(logic [2:0] predicate_n);
    return 7'd1 << 3'(~predicate_n);
  endfunction

  function automatic logic is_pending(slot_t slot, operands_t operands);
    logic [3:0] met;
    met = '0;
    for (int i = 0; i < 4; i++) begin
      met |= registers_q[slot][{operands.quads[i].index, 2'd0}+:4] & operands.quads[i].mask;
    end
    return {met, predicates_q[slot] & operands.predicates} != '0;
  endfunction

  function automatic logic is_waiting(slot_t slot);
    return is_pending(slot, watched_q[slot]);
  endfunction

  function automatic logic is_owed(slot_t slot);
    return registers_q[slot] != '0 || predicates_q[slot] != '0;
  endfunction

  function automatic logic is_written(tag_t tag, operands_t operands);
    logic [3:0] met;
    met = '0;
    for (int i = 0; i < 4; i++) begin
      met |= operands.quads[i].mask & {4{operands.quads[i].index == tag.registers.index}};
    end
    return {met & tag.registers.mask, predicate_of(tag.predicate_n) & operands.predicates} != '0;
  endfunction

  always_comb begin
    partner_blocked_o = 1'b0;
    if (partner_i != '0) begin
      partner_blocked_o = is_pending(issue_slot_i, partner_i) | is_written(first_tag_i, partner_i);
    end
  end

  always_comb begin
    blocked_o = blocked_q;
    owed_o = owed_q;
    for (int port = 0; port < WriteBackPorts; port++) begin
      if (recheck_q[port]) begin
        blocked_o &= ~only(recheck_slot_q[port], !is_waiting(recheck_slot_q[port]));
        owed_o &= ~only(recheck_slot_q[port], !is_owed(recheck_slot_q[port]));
      end
    end
    owed_o |= only(issue_slot_i, (first_tag_i | second_tag_i) != '0);
    if (next_valid_i) begin
      blocked_o[issue_slot_i] = is_pending(issue_slot_i, next_i) |
          is_written(first_tag_i, next_i) | is_written(second_tag_i, next_i);
    end
    if (wake_valid_i) blocked_o[wake_slot_i] = is_pending(wake_slot_i, wake_i);
  end

  assign quiet_o = recheck_q == '0;

  always_ff @(posedge clk_i) begin
    blocked_q <= blocked_o;
    owed_q <= rst_ni ? owed_o : '0;
    for (int port = 0; port < WriteBackPorts; port++) begin
      recheck_q[port] <= rst_ni && write_back_valid_i[port];
      recheck_slot_q[port] <= write_back_slot_i[port];
    end
    if (next_valid_i) watched_q[issue_slot_i] <= next_i;
    if (wake_valid_i) watched_q[wake_slot_i] <= wake_i;
  end

  // A result may come back on the very edge that reserves it, so write-backs come last.
  always_ff @(posedge clk_i) begin
    if (launch_i) begin
      registers_q[launch_slot_i]  <= '0;
      predicates_q[launch_slot_i] <= '0;
    end
    if (issue_i) begin
      registers_t reserved;
      reserved = registers_q[issue_slot_i];
      reserved[{first_tag_i.registers.index, 2'd0}+:4] |= first_tag_i.registers.mask;
      reserved[{second_tag_i.registers.index, 2'd0}+:4] |= second_tag_i.registers.mask;
      registers_q[issue_slot_i] <= reserved;
      predicates_q[issue_slot_i] <= predicates_q[issue_slot_i] |
          predicate_of(first_tag_i.predicate_n) | predicate_of(second_tag_i.predicate_n);
    end
    for (int port = 0; port < WriteBackPorts; port++) begin
      if (write_back_valid_i[port]) begin
        for (int i = 0; i < 4; i++) begin
          if (write_back_tag_i[port].registers.mask[i]) begin
            registers_q[write_back_slot_i[port]][
                {write_back_tag_i[port].registers.index, 2'(i)}] <= 1'b0;
          end
        end
        if (write_back_tag_i[port].predicate_n != '0) begin
          predicates_q[write_back_slot_i[port]][~write_back_tag_i[port].predicate_n] <= 1'b0;
        end
      end
    end
  end

  // verilator coverage_off
  // As a property, this would have a simulator copy the scoreboard on every clock.
  always_ff @(posedge clk_i) begin
    if (rst_ni && issue_i) NoHazardIssues: assert (!is_waiting(issue_slot_i));
  end
  // verilator coverage_on
  NothingOwedAtLaunch: assert property (@(posedge clk_i) disable iff (!rst_ni)
      !(launch_i && owed_q[launch_slot_i]));

`ifdef COVERAGE
  // verilator coverage_off
  logic next_needs_second, next_needs_predicate;
  assign next_needs_second = is_written(second_tag_i, next_i);
  assign next_needs_predicate = (predicate_of(first_tag_i.predicate_n) & next_i.predicates) != '0;

  AllWriteBackPortsBusy: cover property (@(posedge clk_i) &recheck_q);
  TwoWriteBacksToOneWarp: cover property (@(posedge clk_i)
      &recheck_q[1:0] && recheck_slot_q[0] == recheck_slot_q[1]);
  WriteBackToIssuingWarp: cover property (@(posedge clk_i)
      issue_i && write_back_valid_i[0] && write_back_slot_i[0] == issue_slot_i);
  NextWaitsForSecondOfPair: cover property (@(posedge clk_i) next_needs_second);
  NextWaitsForPredicate: cover property (@(posedge clk_i) next_needs_predicate);
  QuadReserved: cover property (@(posedge clk_i) &first_tag_i.registers.mask);
  WokenWarpIsBlocked: cover property (@(posedge clk_i) wake_valid_i && blocked_o[wake_slot_i]);
  // verilator coverage_on
`endif
endmodule
