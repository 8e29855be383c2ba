// The control word of a slice: a part for each unit of its lanes. slice_decoder makes it.
package slice_pkg;
  import isa_pkg::*;
  import alu_pkg::*;
  import fp_pkg::*;

  // For int_unit. Its first stage makes an operand x, of which int_alu makes the result.
  typedef enum logic [1:0] {FromA, FromShifter, FromBits, FromComparator} source_e;
  typedef enum logic [2:0] {ShiftLeft, ShiftRight, ScaleLow, ScaleHigh, Extract, Insert} shift_e;
  typedef enum logic [2:0] {CountOnes, FindLeading, CountLeading, Reverse, Permute} bits_e;
  typedef enum logic [2:0] {PassX, PassY, Sum, Bitwise, Select, Compare} int_alu_e;
  typedef enum logic [1:0] {CarryZero, CarryOne, CarryPs} carry_e;

  typedef struct packed {
    shift_e shift;
    bits_e bits;
    logic is_signed;
    logic wraps;
    logic [4:0] scale;  // the count of lea
    logic invert_a, invert_b;
    comparator_control_t comparator;
  } int_prepare_t;

  typedef struct packed {
    source_e source;
    int_alu_e operation;
    carry_e carry;
    logic is_signed;
    logic saturate;
    int_compare_e relations;  // Compare gives x where one of them holds, and otherwise y
    combine_e combine;        // the operator of Bitwise, and that of pd with ps
  } int_alu_control_t;

  // For factor_select and int_accumulator.
  typedef enum logic [2:0] {Parts, Low24, Significands, TimesOne, TimesTwoOverPi} factors_e;
  typedef enum logic [1:0] {WholeProduct, LowWord, MiddleWord, HighWord} portion_e;

  typedef struct packed {
    select_e a_select, b_select;
    logic a_signed, b_signed;
  } parts_t;

  typedef struct packed {
    portion_e portion;
    logic negate_product, negate_c, plus_one;
    logic is_signed;  // c, and the range to saturate to
    scale_e scale;
    logic saturate;
  } accumulator_control_t;

  // For video_unit, which works on one part of each operand, on two halves or on four bytes.
  typedef enum logic [1:0] {Scalar, Halves, Bytes} split_e;
  typedef enum logic [1:0] {Size8, Size16, Size32} size_of_part_e;
  typedef enum logic [3:0] {
    PartAdd, PartSub, PartAbsdiff, PartMin, PartMax, PartShl, PartShr, PartSet, PartAverage
  } part_op_e;
  typedef enum logic [2:0] {Merge, Accumulate, MinWithC, MaxWithC, Extend} finish_e;

  typedef struct packed {
    split_e split;
    part_op_e operation;
    int_compare_e relations;
    logic wraps;
    logic saturate;
    size_of_part_e size;  // of a result
    logic is_signed;      // a result, and c
    finish_e finish;
    logic [3:0] mask;     // the bytes of c that Merge replaces, or the parts that Accumulate sums
  } video_control_t;

  // What only the Prepare stage reads. The rest of the word goes down the pipeline.
  typedef struct packed {
    int_prepare_t quick;
    factors_e factors;
    parts_t parts;
    fma_control_t fma;
    conversion_control_t conversion;
  } prepare_control_t;

  // A byte, a half or all of a word, as a signed number.
  function automatic logic [32:0] part_of(word_t word, select_e part, logic is_signed);
    logic [15:0] half = part inside {SelectB2, SelectB3, SelectH1} ? word[31:16] : word[15:0];
    logic [7:0] octet = part inside {SelectB1, SelectB3} ? half[15:8] : half[7:0];
    if (part == SelectW) part_of = {is_signed && word[31], word};
    else if (part inside {SelectH0, SelectH1}) part_of = {{17{is_signed && half[15]}}, half};
    else part_of = {{25{is_signed && octet[7]}}, octet};
  endfunction
endpackage
