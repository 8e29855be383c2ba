// Binary floating-point formats, and what the stages of fp_datapath hand each other.
// verilator lint_off UNUSEDPARAM
package fp_pkg;
  import isa_pkg::*;

  // UpperDouble is the upper word of an FP64, which is all that the SFU gives of one.
  typedef enum logic [1:0] {Single, Half, Double, UpperDouble} format_e;

  function automatic int bias_of(format_e format);
    return format == Single ? 127 : format == Half ? 15 : 1023;
  endfunction

  // These only give parameters their values.
  // verilator coverage_off
  function automatic int exponent_bits(format_e format);
    return format == Single ? 8 : format == Half ? 5 : 11;
  endfunction

  function automatic int fraction_bits(format_e format);
    return format == Single ? 23 : format == Half ? 10 : format == Double ? 52 : 20;
  endfunction

  function automatic int bits_of(format_e format);
    return 1 + exponent_bits(format) + fraction_bits(format);
  endfunction

  // Sums are formed in a window that holds a carry, the exact product, and three more bits. The
  // last of those is sticky: it is set if alignment has shifted out any one. Three suffice even
  // when a subnormal factor leaves the product with no more bits than the result needs.
  function automatic int window_bits(format_e format);
    return 1 + 2 * (fraction_bits(format) + 1) + 3;
  endfunction
  // verilator coverage_on

  // Biased as the result's is, in two's complement, and wide enough for any product. It gives the
  // weight of a significand's top bit, which need not be set.
  typedef logic [12:0] exponent_t;
  localparam exponent_t LowestExponent = 1;  // of subnormals, and of the smallest normal numbers
  localparam exponent_t HighestExponent = 2047;

  typedef logic [6:0] distance_t;

  // An infinity or a NaN goes through the datapath as an addend with no product.
  // Only the SFU marks zeros; elsewhere they are finite.
  typedef enum logic [1:0] {Finite, Infinite, Nan, Zero} kind_e;

  // All of a number but its significand.
  typedef struct packed {
    kind_e kind;
    logic negative;
    logic zero_is_positive;  // even if it is a negative number that was flushed
    exponent_t exponent;
  } head_t;

  // What becomes of the product.
  typedef struct packed {
    logic subtracts;  // its sign is not the addend's
    logic exists;
    logic is_cut;
  } product_t;

  // The two terms of a sum, but for their significands.
  typedef struct packed {
    product_t product;
    exponent_t product_exponent;
    head_t addend;
  } terms_t;

  // How they line up. The leading term, whose head this is, stays where it is.
  typedef struct packed {
    product_t product;
    logic addend_leads;
    distance_t distance;
    head_t head;
  } alignment_t;

  // The control word: for fp_fma_terms, for fp_conversion_terms, and for the later stages.
  typedef struct packed {
    logic multiplies;    // otherwise the product is a times one, and b is the addend
    logic adds_c;
    logic cuts_product;  // to the format's precision, as the 1.x mad does
    logic flush;
    logic abs_a, negate_a;
    logic abs_addend, negate_addend;
  } fma_control_t;

  typedef struct packed {
    logic from_integer;
    long_type_e integer_type;
    format_e format;
    logic flush;
    exponent_t rebias;  // added to the operand's exponent
    exponent_t anchor;  // the least exponent that the sum may have
  } conversion_control_t;

  typedef struct packed {
    logic converts;
    logic to_whole;  // the adder rounds to a whole number
    rounding_e rounding;
    format_e format;
    logic flush;
    logic saturate;
    long_type_e integer_type;
    logic to_power;  // the integer is what rro.ex2 gives
  } fp_control_t;

  typedef struct packed {
    logic flush;
    logic picks;  // one of the operands; otherwise the result is 1 if a relation holds
    logic max;
    float_compare_e relations;
  } comparator_control_t;

  // Integer types come in pairs of one size, the unsigned one first. This masks a size's bits.
  function automatic logic [63:0] mask_of_type(logic [1:0] size);
    return {{32{size == 3}}, {16{size >= 2}}, {8{size >= 1}}, 8'hff};
  endfunction

  function automatic logic points_outward(rounding_e rounding, logic negative);
    return rounding == (negative ? RoundingRm : RoundingRp);
  endfunction

  // Whether to add one to a magnitude, given the first bit cut from it and the OR of the others.
  function automatic logic rounds_up(rounding_e rounding, logic negative, logic odd, logic half,
                                     logic sticky);
    if (rounding == RoundingRn) rounds_up = half && (sticky || odd);
    else rounds_up = (half || sticky) && points_outward(rounding, negative);
  endfunction
endpackage
