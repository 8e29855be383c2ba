// How each instruction of a slice drives the units of its lanes.

// Modifier structs have spare bits, which no function reads.
// verilator lint_off UNUSEDSIGNAL
package slice_decode_pkg;
  import isa_pkg::*;
  import alu_pkg::*;
  import lane_pkg::*;
  import fp_pkg::*;
  import slice_pkg::*;

  function automatic enables_t route_of(opcode_e opcode, rro_modifiers_t rro);
    case (opcode)
      OpFadd, OpFmul, OpFfma, OpFmad:
      route_of = '{multiplier: 1, floating: 1, rounder: 1, default: 0};
      OpI2f, OpF2f: route_of = '{floating: 1, rounder: 1, default: 0};
      OpF2i: route_of = '{floating: 1, to_integer: 1, default: 0};
      OpRro: begin
        if (rro.reduction_m == ReductionEx2) route_of = '{floating: 1, to_integer: 1, default: 0};
        else route_of = '{multiplier: 1, angle: 1, default: 0};
      end
      OpImad, OpImad24, OpImad16, OpVmad: route_of = '{multiplier: 1, accumulator: 1, default: 0};
      OpIsad, OpI2i, OpVideo, OpVsimd: route_of = '{video: 1, default: 0};
      default: route_of = '{quick: 1, default: 0};
    endcase
  endfunction

  typedef struct packed {
    int_prepare_t prepare;
    int_alu_control_t alu;
  } quick_decoded_t;

  function automatic quick_decoded_t decode_quick(opcode_e opcode, modifiers_t bits);
    iadd_modifiers_t iadd = bits;
    lea_modifiers_t lea = bits;
    imnmx_modifiers_t imnmx = bits;
    isetp_modifiers_t isetp = bits;
    plop_modifiers_t plop = bits;
    lop_modifiers_t lop = bits;
    shl_modifiers_t shl = bits;
    shr_modifiers_t shr = bits;
    flo_modifiers_t flo = bits;
    bfe_modifiers_t bfe = bits;
    fmnmx_modifiers_t fmnmx = bits;
    fsetp_modifiers_t fsetp = bits;
    int_prepare_t prepare = '0;
    int_alu_control_t alu = '0;  // passes a on
    case (opcode)
      OpSel: alu.operation = Select;
      OpIadd: begin
        prepare.invert_a = iadd.negate_m == NegateNegA;
        prepare.invert_b = iadd.negate_m == NegateNegB;
        {alu.operation, alu.saturate} = {Sum, iadd.sat_m};
        alu.carry = iadd.x_m ? CarryPs : iadd.negate_m != NegateNone ? CarryOne : CarryZero;
      end
      OpLea: begin
        {prepare.scale, prepare.is_signed} = {lea.shift_m, lea.part_m == PartHiS};
        {alu.source, alu.operation} = {FromShifter, Sum};
        if (lea.part_m == PartLo) prepare.shift = ScaleLow;
        else {prepare.shift, alu.carry} = {ScaleHigh, CarryPs};
      end
      OpImnmx: begin
        {prepare.invert_b, alu.operation, alu.carry} = {1'b1, Compare, CarryOne};
        alu.is_signed = imnmx.is_signed_m;
        alu.relations = imnmx.max_m ? IntCompareGe : IntCompareLt;
      end
      OpIsetp: begin
        {prepare.invert_b, alu.operation, alu.carry} = {1'b1, Compare, CarryOne};
        {alu.is_signed, alu.relations} = {isetp.is_signed_m, isetp.compare_m};
        alu.combine = isetp.combine_m;
      end
      OpPlop: alu.combine = combine_e'(plop.logic_m);
      OpLop: begin
        {prepare.invert_a, prepare.invert_b} = {lop.not_a_m, lop.not_b_m};
        {alu.operation, alu.combine} = {Bitwise, lop.logic_m};
      end
      OpShl: {alu.source, prepare.shift, prepare.wraps} = {FromShifter, ShiftLeft, shl.wrap_m};
      OpShr: begin
        {alu.source, prepare.shift} = {FromShifter, ShiftRight};
        {prepare.wraps, prepare.is_signed} = {shr.wrap_m, shr.is_signed_m};
      end
      OpBfe: begin
        {alu.source, prepare.shift} = {FromShifter, Extract};
        prepare.is_signed = bfe.is_signed_m;
      end
      OpBfi: {alu.source, prepare.shift} = {FromShifter, Insert};
      OpPopc: {alu.source, prepare.bits} = {FromBits, CountOnes};
      OpFlo: begin
        {alu.source, prepare.is_signed} = {FromBits, flo.is_signed_m};
        prepare.bits = flo.shift_amount_m ? CountLeading : FindLeading;
      end
      OpBrev: {alu.source, prepare.bits} = {FromBits, Reverse};
      OpPrmt: {alu.source, prepare.bits} = {FromBits, Permute};
      OpFmnmx: begin
        {alu.source, prepare.comparator.picks} = {FromComparator, 1'b1};
        {prepare.comparator.flush, prepare.comparator.max} = {fmnmx.ftz_m, fmnmx.max_m};
      end
      OpFsetp: begin
        {alu.source, alu.combine} = {FromComparator, fsetp.combine_m};
        {prepare.comparator.flush, prepare.comparator.relations} = {fsetp.ftz_m, fsetp.compare_m};
      end
      default: alu.operation = PassY;
    endcase
    return '{prepare: prepare, alu: alu};
  endfunction

  typedef struct packed {
    factors_e factors;
    parts_t parts;
    accumulator_control_t accumulator;
  } multiply_decoded_t;

  function automatic multiply_decoded_t decode_multiply(opcode_e opcode, modifiers_t bits);
    imad_modifiers_t imad = bits;  // imad24's are alike
    imad16_modifiers_t imad16 = bits;
    vmad_modifiers_t vmad = bits;
    factors_e factors = Parts;
    parts_t parts = '0;
    accumulator_control_t sum = '{portion: LowWord, is_signed: 1, scale: ScaleNone, default: 0};
    case (opcode)
      OpImad, OpImad24: begin
        if (opcode == OpImad24) factors = Low24;
        if (imad.hi_m) sum.portion = opcode == OpImad24 ? MiddleWord : HighWord;
        {parts.a_signed, parts.b_signed, sum.saturate} = {{2{imad.is_signed_m}}, imad.sat_m};
      end
      OpImad16: begin
        parts.a_select = imad16.a_high_m ? SelectH1 : SelectH0;
        parts.b_select = imad16.b_high_m ? SelectH1 : SelectH0;
      end
      OpVmad: begin
        parts = {vmad.a_select_m, vmad.b_select_m, vmad.a_signed_m, vmad.b_signed_m};
        sum = '{
          portion: WholeProduct,
          negate_product: vmad.neg_m,
          negate_c: vmad.neg_c_m,
          plus_one: vmad.plus_one_m,
          is_signed: vmad.a_signed_m || vmad.b_signed_m || vmad.neg_m || vmad.neg_c_m,
          scale: vmad.scale_m,
          saturate: vmad.sat_m
        };
      end
      OpRro: factors = TimesTwoOverPi;
      OpFadd: factors = TimesOne;
      default: factors = Significands;
    endcase
    return '{factors: factors, parts: parts, accumulator: sum};
  endfunction

  typedef struct packed {
    parts_t parts;
    video_control_t video;
  } video_decoded_t;

  function automatic video_decoded_t decode_video(opcode_e opcode, modifiers_t bits);
    isad_modifiers_t isad = bits;
    i2i_modifiers_t i2i = bits;
    video_modifiers_t scalar = bits;
    vsimd_modifiers_t simd = bits;
    parts_t parts = '0;
    video_control_t video = '0;
    {video.split, video.size, video.mask} = {Scalar, Size32, 4'b0001};
    case (opcode)
      OpIsad: begin
        {parts.a_signed, parts.b_signed} = {2{isad.is_signed_m}};
        {video.operation, video.finish} = {PartAbsdiff, Accumulate};
      end
      OpI2i: begin
        parts.b_select = i2i.from_m[2] ? SelectW : i2i.from_m[1] ? SelectH0 : SelectB0;
        parts.b_signed = i2i.from_m[0];
        {video.operation, video.finish, video.saturate} = {PartAdd, Extend, i2i.sat_m};
        {video.size, video.is_signed} = i2i.to_m;
      end
      OpVideo: begin
        parts = {scalar.a_select_m, scalar.b_select_m, scalar.a_signed_m, scalar.b_signed_m};
        video.operation = part_op_e'({1'b0, scalar.op_m});
        {video.relations, video.wraps} = {scalar.compare_m, scalar.b_signed_m};
        {video.saturate, video.is_signed} = {scalar.sat_m, scalar.d_signed_m};
        case (scalar.second_m)
          SecondOpThenAdd: video.finish = Accumulate;
          SecondOpThenMin: video.finish = MinWithC;
          SecondOpThenMax: video.finish = MaxWithC;
          SecondOpToB0: {video.size, video.mask} = {Size8, 4'b0001};
          SecondOpToB1: {video.size, video.mask} = {Size8, 4'b0010};
          SecondOpToB2: {video.size, video.mask} = {Size8, 4'b0100};
          SecondOpToB3: {video.size, video.mask} = {Size8, 4'b1000};
          SecondOpToH0: {video.size, video.mask} = {Size16, 4'b0011};
          SecondOpToH1: {video.size, video.mask} = {Size16, 4'b1100};
          default: video.mask = 4'b1111;
        endcase
      end
      default: begin
        parts = {{2{simd.halves_m ? SelectH0 : SelectB0}}, simd.a_signed_m, simd.b_signed_m};
        {video.split, video.size} = simd.halves_m ? {Halves, Size16} : {Bytes, Size8};
        video.operation = simd.op_m == SimdOpAvrg ? PartAverage :
            simd.op_m == SimdOpSet ? PartSet : part_op_e'({1'b0, simd.op_m});
        video.relations = simd.compare_m;
        {video.saturate, video.is_signed} = {simd.sat_m, simd.d_signed_m};
        video.finish = simd.accumulate_m ? Accumulate : Merge;
        if (!simd.halves_m) video.mask = simd.mask_m;
        else if (simd.accumulate_m) video.mask = {2'b00, simd.mask_m[1:0]};
        else video.mask = {{2{simd.mask_m[1]}}, {2{simd.mask_m[0]}}};
      end
    endcase
    return '{parts: parts, video: video};
  endfunction
endpackage
