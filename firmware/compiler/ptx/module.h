#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace heddle::compiler::ptx {

enum class Space : std::uint8_t { kGeneric, kGlobal, kConstant, kShared, kLocal, kParam, kReg };

/// Bytes of an initialiser that hold the address of a variable or function.
struct AddressInitialiser {
  std::uint64_t offset = 0;
  unsigned size_bytes = 0;
  unsigned first_byte = 0;  // Of the address: `0xff00(name)` stores byte 1 alone.
  std::string symbol;
  std::int64_t addend = 0;
  bool generic = false;  // `generic(name)`, as opposed to an offset in the variable's own space.
};

struct Variable {
  std::string name;
  Space space = Space::kGlobal;
  std::string type;              // As written, without the dot: "u32", "b8".
  std::uint64_t size_bytes = 0;  // 0 for an `.extern` array with no size.
  unsigned alignment = 1;
  std::uint32_t bank_offset = 0;  // Of a constant.
  bool is_array = false;
  bool is_extern = false;
  bool is_managed = false;
  bool is_reference = false;          // A "texref" or "surfref": a constant that holds a handle.
  std::vector<std::uint8_t> initial;  // May be shorter than the variable; the rest is zero.
  std::vector<AddressInitialiser> addresses;
  unsigned line = 0;
};

/// A kernel, a function, or the declaration of one.
struct Function {
  std::string name;
  bool is_kernel = false;
  std::vector<Variable> parameters;
  std::vector<Variable> results;
  std::optional<std::array<unsigned, 3>> max_threads;       // .maxntid
  std::optional<std::array<unsigned, 3>> required_threads;  // .reqntid
  unsigned min_blocks_per_sm = 0;                           // .minnctapersm
  unsigned max_registers = 0;                               // .maxnreg
  bool needs_cluster = false;                               // .reqnctapercluster and its like
  unsigned line = 0;
  std::size_t body_offset = 0;  // Of the opening brace in Module::text; 0 if there is no body.
  unsigned body_line = 0;

  bool is_defined() const { return body_offset != 0; }
};

/// A PTX file with its declarations read. Bodies stay text until `lower` is asked for them.
struct Module {
  std::string file;
  std::string text;
  unsigned target = 0;  // 13 for sm_13.
  unsigned address_bits = 32;
  bool doubles_are_floats = false;        // `.target map_f64_to_f32`
  bool is_for_debugging = false;          // `.target debug`, from nvcc -G
  bool parameters_are_in_bodies = false;  // As before PTX 1.4.
  std::uint32_t constant_bytes = 0;       // That the .const variables take.
  /// Every .global, .const and .shared variable. One declared in a body is named FUNCTION:NAME.
  std::vector<Variable> variables;
  std::vector<Function> functions;
  std::map<unsigned, std::string> source_files;  // .file

  std::unordered_map<std::string, unsigned> variable_index;
  std::unordered_map<std::string, unsigned> function_index;
  /// For variables declared in a body, by the offset of their name in `text`.
  std::unordered_map<std::size_t, unsigned> variable_declared_at;
};

/// Reads the declarations of `text`, in time linear in its size. Throws InputError.
Module parse_module(std::string text, std::string file);

/// The functions that an indirect call could reach: those named other than as a call's target.
std::vector<unsigned> address_taken_functions(const Module& module);

/// The threads in a block of this shape, saturating.
std::uint32_t volume(const std::array<unsigned, 3>& shape);

/// Where each parameter starts when they are packed in order, each at its own alignment, and as a
/// last element where they end. Kernels receive their parameters this way. The alignment is that
/// within the launch's bank, and the offsets count from HEDDLE_PARAMETERS_OFFSET.
std::vector<std::uint32_t> packed_offsets(const std::vector<Variable>& parameters);

}  // namespace heddle::compiler::ptx
