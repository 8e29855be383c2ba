// The compiler's one representation: native opcodes on virtual registers, in a graph of blocks.
//
// A front end may be naive. It may assign a register many times or never, guard any instruction,
// put any kind of operand in any place, and leave results and blocks unused.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "rtl/spec/isa.h"

namespace heddle::compiler::ir {

using spec::Opcode;
using BlockId = std::uint32_t;

/// One 32-bit word, or one predicate.
struct Operand {
  enum class Kind : std::uint8_t {
    kNone,      ///< A result that nobody wants; as a source, zero or true.
    kRegister,  ///< Registers and predicates are numbered together until they are allocated.
    kPredicate,
    kImmediate,  ///< Any word. In a predicate's place, 0 or 1.
    kConstant,   ///< The word at byte `value` of constant bank `bank`.
    /// The address of the module's variable number `value` in its own space (global, shared or
    /// constant), and for a global one the upper word of that.
    kVariable,
    kVariableHigh,
    kFunction,  ///< A pointer to the module's function number `value`. Its upper word is zero.
    kFrame,     ///< The local address of byte `value` of this function's frame.
    kFrameEnd,  ///< The first local address past the frame, from which `alloca` takes.
    kStack,     ///< The register that holds a device function's frame address; passes add it.
  };

  Kind kind = Kind::kNone;
  bool negated = false;  ///< Only a predicate can be.
  std::uint8_t bank = 0;
  std::uint32_t value = 0;

  bool is(Kind other) const { return kind == other; }
  bool is_none() const { return is(Kind::kNone); }
  bool is_immediate() const { return is(Kind::kImmediate); }
  bool is_immediate(std::uint32_t word) const { return is_immediate() && value == word; }
  /// A register or a predicate: something that instructions write.
  bool is_value() const { return is(Kind::kRegister) || is(Kind::kPredicate); }
  bool operator==(const Operand&) const = default;

  /// The opposite predicate.
  Operand operator!() const {
    if (!is_value()) return {.kind = Kind::kImmediate, .value = is_immediate(0) ? 1U : 0U};
    return {.kind = kind, .negated = !negated, .value = value};
  }
};
using Kind = Operand::Kind;

constexpr Operand operand(Kind kind, std::uint32_t value) { return {.kind = kind, .value = value}; }
constexpr Operand immediate(std::uint32_t word) { return operand(Kind::kImmediate, word); }
constexpr Operand constant(std::uint8_t bank, std::uint32_t offset) {
  return {.kind = Kind::kConstant, .bank = bank, .value = offset};
}
inline constexpr Operand kZero = immediate(0), kFalse = immediate(0), kTrue = immediate(1);

/// The words of one operand, lowest first. They need not be neighbours, distinct, or registers.
using Words = std::vector<Operand>;

/// Where an instruction came from.
struct Place {
  std::string_view opcode;  ///< Such as "fma.rn.f64", within the module's text.
  std::uint32_t ptx_line = 0;
  std::uint32_t source_file = 0, source_line = 0;  ///< From `.loc`; line 0 where there is none.
};

/// A freedom that the source grants an instruction.
enum class Licence : std::uint8_t {
  kNone,
  kFuse,        ///< A sum and a product that both have it may become one, rounded once.
  kFuseAndCut,  ///< The same, but they become the 1.x `fmad`.
  kReadOnly,    ///< A load of what the kernel never writes, which may pass any store.
};

/// The fields are those of the instruction table. Words that are left out are as kNone. Also:
///   ld, st, atom   b is the offset: any immediate, which is signed
///   ldc            a is the index in bytes, and b a kConstant: the bank and offset
///   mov            takes any operand, so there is no need for movi
///   plop           a[0] is pa. `plop.and p, x, true` copies a predicate
///   cal            b[0] is a kFunction or a pointer; a holds all argument words, d all results.
///                  If the caller has used alloca, c is the aligned end of what that took
///   ret            a holds all result words; in a kernel it means exit
///   nop            defines d from outside: a function's parameter words, first in its entry block
/// Passes add pbk, brk and joins; a front end uses none of them.
struct Instruction {
  Opcode opcode = Opcode::kNop;
  std::uint32_t modifiers = 0;
  Words d{};
  Operand pd{};
  Words a{}, b{}, c{};
  Operand ps{};
  Operand guard{};
  Licence licence = Licence::kNone;
  Place place{};

  template <class Modifiers>
  Modifiers get() const {
    return Modifiers::unpack(modifiers);
  }
};

/// `to = from`, for a register or a predicate.
Instruction copy(Operand to, Operand from, const Place& place);
/// What a copy reads; kNone for any other instruction.
Operand copied(const Instruction& instruction);

/// Whether its results depend on its sources alone, and it does nothing else.
bool is_pure(const Instruction& instruction);
/// Whether it must run even if nothing reads its results.
bool has_effect(const Instruction& instruction);
/// Nothing may move across such an instruction.
bool reads_clock(const Instruction& instruction);
/// Whether it matters which other lanes run it at the same time.
bool is_convergent(const Instruction& instruction);

inline bool is_barrier(const Instruction& instruction) {
  return instruction.opcode == Opcode::kBar;
}

/// Visits each register and predicate that an instruction reads.
template <class MaybeConstInstruction, class Visit>
void for_each_use(MaybeConstInstruction& in, Visit visit) {
  for (auto* words : {&in.a, &in.b, &in.c}) {
    for (auto& word : *words) {
      if (word.is_value()) visit(word);
    }
  }
  if (in.ps.is_value()) visit(in.ps);
  if (in.guard.is_value()) visit(in.guard);
}

template <class MaybeConstInstruction, class Visit>
void for_each_result(MaybeConstInstruction& in, Visit visit) {
  for (auto& word : in.d) {
    if (word.is_value()) visit(word);
  }
  if (in.pd.is_value()) visit(in.pd);
}

inline bool has_result(const Instruction& in) {
  bool found = false;
  for_each_result(in, [&](Operand) { found = true; });
  return found;
}

/// Its last instruction, and no other, is one of these:
///   bra with no guard    one successor
///   bra with a guard     two: taken, then not taken
///   ret, exit, trap      none, and no guard (the Builder sees to that)
struct Block {
  std::vector<Instruction> phis;  ///< In SSA form: d[0] = a[i] on coming from predecessors[i].
  std::vector<Instruction> code;
  std::vector<BlockId> successors;
  std::vector<BlockId> predecessors;  ///< Kept by the passes.

  /// Adds an instruction just before the last.
  void append(Instruction instruction) { code.insert(code.end() - 1, std::move(instruction)); }
};

/// Every frame starts on a multiple of this.
inline constexpr std::uint32_t kFrameAlignment = 16;
/// Room that stays free after what `alloca` took. A call keeps the caller's frame address there.
inline constexpr std::uint32_t kLinkBytes = kFrameAlignment;

struct Function {
  std::string name;
  bool is_kernel = false;
  std::vector<Block> blocks;  ///< Block 0 is the entry. Keep them in the source's order.
  std::uint32_t values = 0;   ///< Registers and predicates numbered so far.
  std::uint32_t frame_bytes = 0;
  std::uint32_t frame_alignment = kFrameAlignment;  ///< That its kFrame operands count on.
  bool uses_alloca = false;

  Operand new_value(Kind kind) { return operand(kind, values++); }
  /// Room in the frame, as a kFrame operand.
  Operand allocate_frame(std::uint32_t size_bytes, std::uint32_t alignment);
};

/// Whether any of its instructions is `wanted`.
bool holds(const Function& function, bool (*wanted)(const Instruction&));

/// Visits each word of a, b and c, whatever its kind.
template <class Visit>
void for_each_source(Instruction& in, Visit visit) {
  for (Words* words : {&in.a, &in.b, &in.c}) {
    for (Operand& word : *words) visit(word);
  }
}

template <class Visit>
void for_each_source(Function& function, Visit visit) {
  for (Block& block : function.blocks) {
    for (Instruction& in : block.code) for_each_source(in, visit);
  }
}

/// Visits each register and predicate that the function reads, in its phis too.
template <class Visit>
void for_each_use_in(const Function& function, Visit visit) {
  for (const Block& block : function.blocks) {
    for (const Instruction& phi : block.phis) for_each_use(phi, visit);
    for (const Instruction& in : block.code) for_each_use(in, visit);
  }
}

std::string to_string(const Instruction& instruction);
std::string to_string(const Function& function);

}  // namespace heddle::compiler::ir
