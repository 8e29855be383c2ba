// Stage 4, pick. Tells the SM which units the ready warps want, and picks a warp whose unit has
// room. That warp issues in the next clock. Combinational but for the arbiter's state.
module pick_stage
  import isa_pkg::*;
  import scheduler_pkg::*;
(
  input  logic       clk_i,
  input  logic       rst_ni,
  input  policy_e    policy_i,
  // From the flow unit
  input  logic       launch_i,
  input  slot_t      launch_slot_i,
  // From the warp table and the issue window
  input  slots_t     ready_i,
  input  unit_bits_t unit_bits_i,
  // To the SM and back
  output units_t     units_wanted_o,
  input  units_t     units_ready_i,
  // To the issue window and the issue stage
  output logic       valid_o,
  output slots_t     pick_o,
  // To the warp table: the pick, if its instruction may stop the warp
  output slots_t     pauses_o
);
  slots_t ready_for[Units];
  slots_t eligible;

  always_comb begin
    for (int unit = 0; unit < Units; unit++) begin
      ready_for[unit] = ready_i;
      for (int i = 0; i < $bits(unit_e); i++) begin
        ready_for[unit] &= unit[i] ? unit_bits_i[i] : ~unit_bits_i[i];
      end
      units_wanted_o[unit] = ready_for[unit] != '0;
    end
  end

  always_comb begin
    eligible = '0;
    for (int unit = 0; unit < Units; unit++) begin
      eligible |= ready_for[unit] & {Slots{units_ready_i[unit]}};
    end
  end

  warp_arbiter u_arbiter (
    .clk_i,
    .rst_ni,
    .policy_i,
    .launch_i,
    .launch_slot_i,
    .eligible_i(eligible),
    .pick_o
  );

  assign valid_o  = eligible != '0;
  assign pauses_o = pick_o & (ready_for[UnitControl] | ready_for[UnitSystem]);

  ReadyWarpWaitsForUnit: cover property (@(posedge clk_i) ready_i != '0 && !valid_o);
endmodule
