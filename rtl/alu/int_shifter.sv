// Shifts, the scaling of lea, and bit fields. One funnel shifter takes a word out of two, and a
// mask then chooses between that and a background. Latency 1.
module int_shifter
  import alu_pkg::*;
  import slice_pkg::*;
(
  input  logic       clk_i,
  input  logic       enable_i,
  input  shift_e     operation_i,
  input  logic       signed_i,
  input  logic       wraps_i,  // a shift's count is modulo 32; otherwise it clamps there
  input  logic [4:0] scale_i,
  input  word_t      a_i,
  input  word_t      b_i,      // a count, or a field's length and position in the low bytes
  input  word_t      c_i,
  output word_t      result_o
);
  function automatic word_t ones_below(logic [8:0] place);
    return ~(32'hffff_ffff << place);
  endfunction

  function automatic word_t shifted();
    word_t fill = {32{signed_i && a_i[31]}};
    logic [7:0] position = b_i[7:0];
    logic [7:0] length = b_i[15:8];
    logic [8:0] field_end = 9'(position) + 9'(length);
    logic [4:0] count = b_i[4:0];
    word_t mask = '1;
    word_t background = fill;
    // A shift left by n is one right by 32 - n, which is by 1 and then by ~n.
    logic [62:0] funnel = {a_i, 31'd0};
    logic leftward = 1'b1;

    case (operation_i)
      ScaleLow: count = scale_i;
      ScaleHigh: {funnel, count} = {fill, a_i[31:1], scale_i};
      Insert: {mask, background} = {ones_below(field_end) & ~ones_below(9'(position)), c_i};
      Extract: begin
        word_t top_bits = {a_i[30:0], 1'b0};
        logic negative = field_end > 31 ? a_i[31] : top_bits[field_end[4:0]];
        {funnel, leftward} = {fill[30:0], a_i, 1'b0};
        mask = position > 31 ? '0 : ones_below(9'(length));
        background = {32{signed_i && length != 0 && negative}};
        FieldIsEmpty: cover (length == 0);
        FieldRunsPastTheWord: cover (position < 32 && field_end > 32);
      end
      default: begin
        if (operation_i == ShiftRight) {funnel, leftward} = {fill[30:0], a_i, 1'b0};
        if (!wraps_i && b_i[31:5] != 0) mask = '0;
        ShiftClamps: cover (!wraps_i && b_i > 31);
        ShiftWraps: cover (wraps_i && b_i > 31);
      end
    endcase
    return word_t'(funnel >> (leftward ? ~count : count)) & mask | background & ~mask;
  endfunction

  always_ff @(posedge clk_i) if (enable_i) result_o <= shifted();
endmodule
