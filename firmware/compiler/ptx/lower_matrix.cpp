// Moves of 8 × 8 matrices of 16-bit elements. They were made to feed tensor cores, but Triton also
// uses them for plain transposes. Lane i holds elements 2i and 2i + 1, counted row by row.
#include "firmware/compiler/ptx/access.h"
#include "firmware/compiler/ptx/bit_fields.h"

namespace heddle::compiler::ptx {
namespace {

using spec::Size;

constexpr unsigned kSide = 8;

struct Element {
  Value row, column;
};

void take_matrix_shape(Lowering& in) {
  for (const std::string_view modifier : {"sync", "aligned", "m8n8", "b16"})
    in.take_one({modifier});
  in.emit.perform(Opcode::kWarpsync, {.b = ~0U});
}

/// Where half `index` of this lane's register lies in the matrix, or in its transpose.
Element element_of(Emitter& emit, unsigned index, bool is_transposed) {
  const Value lane = emit.special(spec::Special::kLaneid);
  const Value row = emit.shift_right(lane, 2);
  const Value column = emit.add(emit.shift_left(emit.bit_and(lane, 3), 1), index);
  return is_transposed ? Element{column, row} : Element{row, column};
}

/// Each lane gives the address of one row, the first matrix's first.
void lower_matrix_access(Lowering& in) {
  Emitter& emit = in.emit;
  take_matrix_shape(in);
  const bool loads = in.opcode() == "ldmatrix", is_transposed = in.take("trans");
  const unsigned matrices = 1U << in.take_one({"x1", "x2", "x4"}), parts = is_transposed ? 2 : 1;
  const Size size = is_transposed ? Size::kU16 : Size::kB32;
  const Location rows = read_location(in, loads);
  std::vector<Value> words =
      loads ? std::vector<Value>(matrices) : in.read_vector(in.operand(1), kB32, matrices);
  const Value own_row = rows.address(emit);
  for (unsigned matrix = 0; matrix < matrices; ++matrix) {
    std::vector<Value> loaded;
    for (unsigned part = 0; part < parts; ++part) {
      const Element element = element_of(emit, part, is_transposed);
      const Value row = emit.value_in_lane(own_row, emit.add(element.row, kSide * matrix));
      const Location at{rows.space, emit.add(row, emit.shift_left(element.column, 1))};
      if (loads) {
        loaded.push_back(load(emit, at, size, spec::Cache::kCa));
      } else {
        store(emit, at, size, unpack(emit, words[matrix], part, 32 / parts));
      }
    }
    if (loads) words[matrix] = pack(emit, loaded, 32 / parts);
  }
  if (loads) in.write_vector(in.operand(0), kB32, words);
}

void lower_transpose(Lowering& in) {
  Emitter& emit = in.emit;
  take_matrix_shape(in);
  in.take_one({"trans"});
  std::vector<Value> halves;
  for (unsigned index = 0; index < 2; ++index) {
    const Element element = element_of(emit, index, true);
    const Value place = emit.multiply_add(element.row, kSide, element.column);
    const Value word = emit.value_in_lane(in.read(1, kB32), emit.shift_right(place, 1));
    halves.push_back(emit.shift_right(word, emit.shift_left(emit.bit_and(place, 1), 4)));
  }
  in.write(kB32, pack(emit, halves, 16));
}

constexpr Rule kRules[] = {{"ldmatrix", lower_matrix_access},
                           {"stmatrix", lower_matrix_access},
                           {"movmatrix", lower_transpose}};

}  // namespace

Rules matrix_rules() { return kRules; }

}  // namespace heddle::compiler::ptx
