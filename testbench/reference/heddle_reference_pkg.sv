// Heddle's arithmetic references for a SystemVerilog bench. Link libheddle_reference.so, which lies
// beside this file; heddle_reference.h describes each function.
package heddle_reference_pkg;
  typedef longint unsigned value_t;

  import "DPI-C" function string heddle_alu_error();
  import "DPI-C" function int heddle_alu_assemble(input string text, output value_t instruction);
  import "DPI-C" function string heddle_alu_disassemble(input value_t instruction);
  import "DPI-C" function int heddle_alu_lane(
    input value_t instruction, a, b, c,
    input int unsigned ps,
    output value_t d,
    output int unsigned pd
  );
  import "DPI-C" function int heddle_alu_warp(
    input value_t instruction,
    input int unsigned active,
    input value_t a[32], b[32], c[32],
    input int unsigned ps,
    output value_t d[32],
    output int unsigned pd
  );
  import "DPI-C" function int heddle_alu_draw(
    input string block,
    input value_t seed,
    output value_t instruction, a, b, c,
    output int unsigned ps
  );

  // One lane's instruction and operands.
  typedef struct packed {
    value_t instruction, a, b, c;
    logic ps;
  } alu_case_t;

  function automatic alu_case_t draw_case(string block, value_t seed);
    value_t instruction, a, b, c;
    int unsigned ps;
    if (heddle_alu_draw(block, seed, instruction, a, b, c, ps) < 0)
      $fatal(1, "%s", heddle_alu_error());
    return '{instruction: instruction, a: a, b: b, c: c, ps: ps != 0};
  endfunction

  // Empty if d and pd are right in all the bits that the instruction defines. An X is never right.
  function automatic string check_case(alu_case_t given, logic [63:0] d, logic pd);
    value_t right_d;
    int unsigned right_pd;
    int has = heddle_alu_lane(
        given.instruction, given.a, given.b, given.c, 32'(given.ps), right_d, right_pd);
    logic [63:0] defined = {{32{has[1]}}, {32{has[0]}}};
    if (has < 0) return heddle_alu_error();
    if ((d & defined) === right_d && (!has[2] || pd === (right_pd != 0))) return "";
    return $sformatf("%s with a = %0h, b = %0h, c = %0h, ps = %b: d = %0h, pd = %b, not %0h, %0d",
                     heddle_alu_disassemble(given.instruction), given.a, given.b, given.c, given.ps,
                     d & defined, pd && has[2], right_d, right_pd);
  endfunction
endpackage
