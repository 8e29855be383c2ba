// Textures and surfaces.
#include "firmware/compiler/ptx/access.h"

namespace heddle::compiler::ptx {
namespace {

using spec::Geometry;

Geometry take_geometry(Lowering& in) {
  return in.take_one<Geometry>({"1d", "2d", "3d", "a1d", "a2d", "cube", "acube"});
}

/// Reads the first element of `[handle, ...]`, which has `count` of them.
Value read_handle(Lowering& in, std::size_t index, std::size_t count) {
  const Operand& brackets = in.operand(index);
  if (brackets.kind != Operand::kAddress || brackets.elements.size() != count) {
    in.refuse(count == 1 ? "expected [handle]" : "expected [handle, {coordinates}]");
  }
  const Symbol* symbol = in.find_symbol(brackets.elements[0]);
  const bool is_variable = symbol != nullptr && symbol->space != Space::kReg;
  const std::string wanted = in.opcode().starts_with("su") ? "surfref" : "texref";
  if (is_variable && (symbol->variable == nullptr || symbol->variable->type != wanted))
    in.refuse("expected an object's handle or a ." + wanted);
  return in.read(brackets.elements[0], kU64)[0];
}

/// Operands a and b of a native access. PTX may pad the coordinates, and so may we.
Sources read_place(Lowering& in, std::size_t index, Geometry geometry, Type type) {
  static constexpr unsigned kCoordinates[] = {1, 2, 3, 2, 3, 3, 4};
  const unsigned needed = kCoordinates[static_cast<unsigned>(geometry)];
  Sources sources{.b = read_handle(in, index, 2)};
  const Operand& vector = in.operand(index).elements[1];
  const std::size_t given = std::max<std::size_t>(vector.elements.size(), needed);
  const bool is_layered =
      geometry == Geometry::kA1d || geometry == Geometry::kA2d || geometry == Geometry::kAcube;
  if (vector.kind != Operand::kVector) {
    for (const Value& each : in.read_vector(vector, type, needed)) sources.a.append(each[0]);
  } else if (given == vector.elements.size()) {
    for (unsigned i = 0; i < needed; ++i) {
      sources.a.append(in.read(vector.elements[i], i == 0 && is_layered ? kU32 : type)[0]);
    }
  } else {
    in.refuse("there are too few coordinates");
  }
  sources.a = sources.a.resized(std::bit_ceil(needed));
  return sources;
}

void lower_fetch(Lowering& in) {
  spec::TexModifiers how{take_geometry(in), spec::Channels::kXyzw};
  if (in.opcode() == "tld4") {
    how.gather = in.take_one<spec::Gather>({"", "r", "g", "b", "a"});
  } else {
    how.lod = in.take_any({"base", "level"}) == 1;
  }
  in.take_one({"v4"});
  const Shape texel{in.take_type({kU32, kS32, kF32}), 4};
  const Type coordinate = in.take_type({kS32, kF32});
  how.integer = coordinate == kS32;
  Sources sources = read_place(in, 1, how.geometry, coordinate);
  if (how.lod) sources.c = in.read(2, coordinate);
  if (in.take("grad")) in.operand(3);  // Gradients choose among mipmaps, and textures have none.
  if (in.operand(0).kind == Operand::kPair) in.refuse("sparse textures are not supported");
  write_unpacked(in, texel, in.emit.compute({Opcode::kTex, how}, sources));
}

void lower_query(Lowering& in) {
  if (in.take_any({"channel_data_type", "channel_order"}))
    in.refuse("this query is OpenCL's, and not supported");
  const auto query = in.take_one<spec::Query>(
      {"width", "height", "depth", "array_size", "num_mipmap_levels", "normalized_coords",
       "filter_mode", "", "", "addr_mode_0", "addr_mode_1", "addr_mode_2"});
  const Value handle = read_handle(in, 1, 1);
  in.write(in.take_type({kB32}),
           in.emit.compute({Opcode::kTxq, spec::TxqModifiers{query}}, {.b = handle}));
}

void lower_surface_access(Lowering& in) {
  if (!in.take("b")) in.refuse("only unformatted surface access (.b) is supported");
  const Geometry geometry = take_geometry(in);
  const Shape shape = take_shape(in);
  const auto boundary =
      in.take_any<spec::Boundary>({"trap", "clamp", "zero"}).value_or(spec::Boundary::kTrap);
  in.take_any({"ca", "cg", "cs", "cv", "wb", "wt"});
  if (in.opcode() == "suld") {
    const spec::SuldModifiers how{geometry, shape.native_size(), boundary};
    return write_unpacked(in, shape,
                          in.emit.compute({Opcode::kSuld, how}, read_place(in, 1, geometry, kS32)));
  }
  Sources sources = read_place(in, 0, geometry, kS32);
  sources.c = read_packed(in, 1, shape);
  in.emit.perform({Opcode::kSust, spec::SustModifiers{geometry, shape.native_size(), boundary}},
                  sources);
}

constexpr Rule kRules[] = {
    {"tex", lower_fetch}, {"tld4", lower_fetch},          {"txq", lower_query},
    {"suq", lower_query}, {"suld", lower_surface_access}, {"sust", lower_surface_access},
};

}  // namespace

Rules texture_rules() { return kRules; }

}  // namespace heddle::compiler::ptx
