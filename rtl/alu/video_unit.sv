// One lane's video instructions, scalar and SIMD, and with them isad and i2i. Of its four parts the
// first takes a word, a half or a byte, the second a half or a byte, and the others a byte each.
// A scalar instruction uses the first alone. Latency 4.
//
//   Prepare    extracts the parts of a and b
//   Multiply   video_part operates
//   Combine    video_part saturates
//   Align      combines the results with c

// Each stage reads only its own part of the control word.
// verilator lint_off UNUSEDSIGNAL
module video_unit
  import isa_pkg::*;
  import alu_pkg::*;
  import lane_pkg::*;
  import slice_pkg::*;
(
  input  logic                           clk_i,
  input  logic           [Align:Prepare] enable_i,
  input  video_control_t [Align:Prepare] control_i,
  // Into Prepare
  input  parts_t                         parts_i,
  input  word_t                          a_i,
  input  word_t                          b_i,
  input  word_t                          c_i,
  // Out of Align
  output word_t                          result_o
);
  word_t c_q;

  delay_line #(.data_t(word_t), .Stages(3)) c_wait (
    .clk_i,
    .enable_i(enable_i[Combine:Prepare]),
    .data_i  (c_i),
    .data_o  (c_q)
  );

  for (genvar part = 0; part < 4; part++) begin : parts
    localparam int unsigned Bits = part == 0 ? 32 : part == 1 ? 16 : 8;
    localparam select_e OwnByte = select_e'(SelectB0 + 3'(part));

    logic signed [Bits:0] a_q, b_q;
    logic signed [Bits+1:0] result_q;

    always_ff @(posedge clk_i) begin
      if (enable_i[Prepare] && (part == 0 || control_i[Prepare].split != Scalar)) begin
        automatic logic takes_half = part == 1 && control_i[Prepare].split == Halves;
        automatic select_e own = takes_half ? SelectH1 : OwnByte;
        a_q <= (Bits + 1)'(part_of(a_i, part == 0 ? parts_i.a_select : own, parts_i.a_signed));
        b_q <= (Bits + 1)'(part_of(b_i, part == 0 ? parts_i.b_select : own, parts_i.b_signed));
        // i2i adds b to zero.
        if (part == 0 && control_i[Prepare].finish == Extend) a_q <= '0;
      end
    end

    video_part #(.Bits(Bits)) arithmetic (
      .clk_i,
      .operate_i  (enable_i[Multiply] && (part == 0 || control_i[Multiply].split != Scalar)),
      .operation_i(control_i[Multiply].operation),
      .relations_i(control_i[Multiply].relations),
      .wraps_i    (control_i[Multiply].wraps),
      .a_i        (a_q),
      .b_i        (b_q),
      .clamp_i    (enable_i[Combine] && (part == 0 || control_i[Combine].split != Scalar)),
      .saturate_i (control_i[Combine].saturate),
      .size_i     (control_i[Combine].size),
      .signed_i   (control_i[Combine].is_signed),
      .result_o   (result_q)
    );
  end

  function automatic word_t finished();
    video_control_t control = control_i[Align];
    logic signed [33:0] first = parts[0].result_q;
    case (control.finish)
      Merge: begin
        // Each byte of the result has a copy of the part that it may be asked for.
        word_t spread = first[31:0];
        if (control.split == Bytes)
          spread[31:8] = {parts[3].result_q[7:0], parts[2].result_q[7:0], parts[1].result_q[7:0]};
        else if (control.split == Halves) spread[31:16] = parts[1].result_q[15:0];
        else if (control.size == Size16) spread = {2{first[15:0]}};
        else if (control.size == Size8) spread = {4{first[7:0]}};
        for (int i = 0; i < 4; i++)
          finished[8*i+:8] = control.mask[i] ? spread[8*i+:8] : c_q[8*i+:8];
      end
      Accumulate: begin
        finished = c_q + (control.mask[0] ? first[31:0] : '0) +
            (control.mask[1] ? 32'(parts[1].result_q) : '0) +
            (control.mask[2] ? 32'(parts[2].result_q) : '0) +
            (control.mask[3] ? 32'(parts[3].result_q) : '0);
      end
      Extend: begin
        case (control.size)
          Size8: finished = {{24{control.is_signed && first[7]}}, first[7:0]};
          Size16: finished = {{16{control.is_signed && first[15]}}, first[15:0]};
          default: finished = first[31:0];
        endcase
      end
      default: begin
        logic less = first < signed'({{2{control.is_signed && c_q[31]}}, c_q});
        finished = less == (control.finish == MinWithC) ? first[31:0] : c_q;
      end
    endcase
  endfunction

  always_ff @(posedge clk_i) if (enable_i[Align]) result_o <= finished();
endmodule
