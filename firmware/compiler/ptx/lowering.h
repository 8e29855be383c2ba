#pragma once

#include <initializer_list>
#include <span>

#include "firmware/compiler/options.h"
#include "firmware/compiler/ptx/float_emitter.h"
#include "firmware/compiler/ptx/half_products.h"
#include "firmware/compiler/ptx/routines.h"
#include "firmware/compiler/ptx/symbols.h"

namespace heddle::compiler::ptx {

/// What is shared by the statements of one function.
struct FunctionContext {
  const Module& module;
  const Function& function;
  const Body& body;
  Emitter& emit;
  Symbols& symbols;
  Routines& routines;
  const Options& options;
  std::vector<Emitter::Label> labels;
  Predicate carry;  // PTX's CC.CF
  bool tesla_float;
  bool fuses_products;
  HalfProducts half_products{body};
};

inline constexpr const char* kNoClusters = "thread block clusters are not supported";

using Names = std::initializer_list<std::string_view>;

/// One statement being lowered. A rule takes the modifiers and operands that it understands, and
/// `finish` refuses whatever is left, so that nothing is ignored. Errors are thrown as InputError.
class Lowering {
 public:
  Lowering(FunctionContext& function_context, const Statement& statement);

  FunctionContext& context;
  Emitter& emit;

  const Statement& statement() const { return statement_; }
  std::string_view opcode() const { return statement_.opcode; }
  /// The opcode with its modifiers, as written.
  std::string_view full_name() const;
  [[noreturn]] void refuse(const std::string& cause) const;
  void finish() const;

  // Modifiers, in any order.
  bool has(std::string_view modifier) const;
  bool take(std::string_view modifier);
  /// Which of `names` is there, as an index or the enumerator with that number. "" skips one.
  template <class Choice = unsigned>
  std::optional<Choice> take_any(Names names) {
    const auto index = take_index(names);
    return index ? std::optional(static_cast<Choice>(*index)) : std::nullopt;
  }
  template <class Choice = unsigned>
  Choice take_one(Names names) {
    if (const auto choice = take_any<Choice>(names)) return *choice;
    refuse_missing(names);
  }
  /// The first type not yet taken.
  Type peek_type() const;
  Type take_type();
  Type take_type(std::initializer_list<Type> allowed);
  /// An integer type of `narrowest` to `widest` bits.
  Type take_integer_type(unsigned narrowest = 16, unsigned widest = 64);
  std::optional<spec::Rounding> take_rounding() {
    return take_any<spec::Rounding>({"rn", "rz", "rm", "rp"});
  }
  /// Whether FP32 denormals are flushed, by `.ftz` or by the arithmetic of sm_1x.
  bool take_ftz() { return take("ftz") || context.tesla_float; }

  // Operands. A value of 8 or 16 bits lies in a word whose other bits may be anything.
  std::size_t operand_count() const { return statement_.operands.size(); }
  const Operand& operand(std::size_t index);
  /// Lets registers be wider than the instruction's type, as ld, st and cvt do.
  void allow_wide_registers() { allows_wide_registers_ = true; }

  Value read(const Operand& source, Type type);
  Value read(std::size_t index, Type type) { return read(operand(index), type); }
  /// As `read`, extended to a whole word.
  Value read_extended(std::size_t index, Type type) { return emit.extend(read(index, type), type); }
  Predicate read_predicate(std::size_t index) { return read(index, kPred)[0]; }
  std::vector<Value> read_vector(const Operand& source, Type type, unsigned count);

  /// `is_extended` promises that `value` fills its words as `type` would extend.
  void write(const Operand& destination, Type type, const Value& value, bool is_extended = false);
  void write(Type type, const Value& value) { write(operand(0), type, value); }
  void write_vector(const Operand& destination, Type type, std::span<const Value> values,
                    bool is_extended = false);
  /// Writes the `p` of a first operand `d|p`, if there is one, and returns `d`.
  const Operand& write_paired_predicate(Predicate value);

  Symbol* find_symbol(const Operand& name) const;
  const Symbol& symbol(const Operand& name) const;
  /// What a label, a list of targets or a call's prototype was declared as.
  unsigned find_declared(std::string_view name, Name::Kind kind, std::string_view what) const;

 private:
  std::optional<unsigned> take_index(Names names);
  [[noreturn]] void refuse_missing(Names names) const;
  Value register_words(const Symbol& symbol, const Operand& name, Type type) const;
  Value read_name(const Operand& source, Type type);

  const Statement& statement_;
  std::vector<std::string_view> modifiers_;  // Those not yet taken.
  std::size_t operands_used_ = 0;
  bool allows_wide_registers_;
};

/// How the instructions with one opcode are lowered.
struct Rule {
  std::string_view opcode;
  void (*lower)(Lowering&);
};
using Rules = std::span<const Rule>;

Rules integer_rules();
Rules bit_rules();
Rules float_rules();
Rules half_rules();
Rules comparison_rules();
Rules conversion_rules();
Rules video_rules();
Rules memory_rules();
Rules atomic_rules();
Rules async_rules();
Rules matrix_rules();
Rules texture_rules();
Rules warp_rules();
Rules control_rules();

/// `bra` takes its guard itself, where other instructions are branched around.
void lower_branch(Lowering& statement, Predicate guard);
spec::IntCompare take_integer_relation(Lowering& statement);
Extremum take_extremum(Lowering& statement, bool ftz);
/// Lowers a `cvt` if it is one that packs or unpacks, and says whether it was.
bool lower_packing(Lowering& statement);

}  // namespace heddle::compiler::ptx
