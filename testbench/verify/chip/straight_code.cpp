#include "testbench/verify/chip/straight_code.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <utility>

#include "rtl/spec/launch.h"

namespace heddle::verify {
namespace {

using spec::Form;
using spec::Opcode;
using spec::Space;
using spec::Unit;

// The literal bank has three tables of 16-byte rows: three FP32 operands and an integer; two FP64
// factors; and their addend with a 64-bit integer.
constexpr unsigned kRows = 32, kRowBytes = 16, kTableBytes = kRows * kRowBytes;
constexpr unsigned kSingles = 0, kDoubles = kTableBytes, kDoubleAddends = 2 * kTableBytes;
constexpr unsigned kLiteralBytes = 3 * kTableBytes;

constexpr unsigned kSharedWindow = offsetof(heddle_launch_constants, shared_window);
constexpr unsigned kLocalWindow = offsetof(heddle_launch_constants, local_window);

unsigned bytes_of(spec::Size size) {
  return std::to_array({1, 1, 2, 2, 4, 8, 16})[static_cast<unsigned>(size)];
}
unsigned bytes_of(spec::AtomicType type) { return type == spec::AtomicType::kU64 ? 8 : 4; }

}  // namespace

StraightCode::StraightCode(Draft& draft)
    : draft_(draft), weights_(draft.profile.instruction_weights) {
  // Each program favours a few instructions, so that they meet each other.
  for (unsigned& weight : weights_) weight *= draft.random.one_in(8) ? 16 : 1;
  weights_[static_cast<unsigned>(Opcode::kIllegal)] = 0;
  // It could read a lane that has no thread, whose registers hold anything.
  if (draft.threads % spec::kWarpLanes != 0) weights_[static_cast<unsigned>(Opcode::kShfl)] = 0;
}

std::string StraightCode::literals() {
  HardOperands& random = draft_.random;
  std::array<std::string, 3> tables;
  const auto append = [](std::string& table, std::uint64_t value, unsigned bytes) {
    for (unsigned i = 0; i < bytes; ++i) table += fmt::format("{:02x}", value >> 8 * i & 0xff);
  };
  const auto triple = [&](FloatFormat format) {
    if (random.one_in(3))
      return HardOperands::Triple{random.real(format), random.real(format), random.real(format)};
    return random.one_in(2) ? random.addends(format) : random.factors_and_addend(format);
  };
  for (unsigned row = 0; row < kRows; ++row) {
    for (const std::uint64_t word : triple(kSingle)) append(tables[0], word, 4);
    append(tables[0], random.integer(32), 4);
    const HardOperands::Triple doubles = triple(kDouble);
    for (unsigned i = 0; i < doubles.size(); ++i) append(tables[1 + i / 2], doubles[i], 8);
    append(tables[2], random.integer(64), 8);
  }
  return fmt::format(".bytes {}\n.bytes {}\n.bytes {}\n", tables[0], tables[1], tables[2]);
}

void StraightCode::prologue() {
  Draft& d = draft_;
  d.begin_kept();
  const auto flatten = [&](unsigned into, const char* special,
                           const std::array<std::uint32_t, 3>& shape) {
    d.add("s2r.{}_x r{}", special, into);
    for (unsigned axis = 1, stride = shape[0]; axis < 3; stride *= shape[axis++]) {
      if (shape[axis] == 1) continue;
      d.add("s2r.{}_{} r{}", special, "xyz"[axis], d.temporary);
      d.add("imad r{0}, r{1}, {2}, r{0}", into, d.temporary, stride);
    }
  };
  flatten(d.shared_place, "tid", d.launch.block);
  flatten(d.checksum, "ctaid", d.launch.grid);
  d.add("imad r{0}, r{0}, {1}, r{2}", d.checksum, d.threads, d.shared_place);
  d.add("shl r{0}, r{0}, {1}", d.shared_place, std::countr_zero(Draft::kSharedBytes));
  d.add("mov r{}, {}", d.slot, Draft::kCommonBytes);
  d.add("imad r{0}, r{1}, {2}, r{0}", d.slot, d.checksum, Draft::kSlotBytes);
  d.add("iadd r{0}, p{1}, r{0}, c[0][{2}], pt", d.slot, d.condition, +HEDDLE_PARAMETERS_OFFSET);
  d.add("iadd.x r{}, pt, rz, c[0][{}], p{}", d.slot + 1, HEDDLE_PARAMETERS_OFFSET + 4, d.condition);

  choose_row();
  for (std::size_t i = 0; i < d.data_quads.size(); ++i)
    load_row(d.data_quads[i], 4, i % 3 * kTableBytes);
  for (unsigned predicate = 0; predicate < spec::kTruePredicate; ++predicate) {
    d.add("isetp.lt p{}, r{}, r{}, pt", predicate, d.data_register(), d.data_register());
  }
  if (d.shared_bytes() != 0) d.add("st.shared.b128 [r{}], r{}", d.shared_place, d.data_quads[0]);
  d.add("st.local.b128 [rz], r{}", d.data_quads[1]);
}

void StraightCode::epilogue() {
  Draft& d = draft_;
  const char* address = d.limits.address_bits == 64 ? "a64" : "a32";
  for (unsigned predicate = 0; predicate < spec::kTruePredicate; ++predicate) {
    d.begin();
    if (predicate != d.condition)
      d.add("@p{0} iadd r{1}, pt, r{1}, {2}, pt", predicate, d.checksum, 1 << predicate);
  }
  unsigned offset = Draft::kScratchBytes;
  d.begin();
  d.add("st.global.b32.{} [r{}+{}], r{}", address, d.slot, offset, d.checksum);
  for (const unsigned quad : d.data_quads) {
    d.begin();
    d.add("st.global.b128.{} [r{}+{}], r{}", address, d.slot, offset += 16, quad);
  }
  d.begin_kept();
  d.add("exit");
}

void StraightCode::update_checksum() {
  draft_.begin();
  const unsigned factor = 2 * draft_.random.below(1 << 16) + 1;
  draft_.add("imad r{0}, r{0}, {1}, r{2}", draft_.checksum, factor, draft_.data_register());
}

/// Leaves in the temporary the offset of a row that depends on the thread and its past.
void StraightCode::choose_row() {
  draft_.add("imad r{}, r{}, {}, rz", draft_.temporary, draft_.checksum,
             (2 * draft_.random.below(kRows) + 1) * kRowBytes);
  draft_.add("lop.and r{0}, r{0}, {1}", draft_.temporary, kTableBytes - kRowBytes);
}

void StraightCode::load_row(unsigned first, unsigned count, unsigned offset) {
  draft_.add("ldc.b{} r{}, c[{}][r{}+{}]", 32 * count, first, +HEDDLE_BANK_LITERALS,
             draft_.temporary, offset);
}

std::optional<spec::Instruction> StraightCode::pick(const Filter& allowed) {
  std::array<unsigned, spec::kOpcodes> weights{};
  for (unsigned i = 0; i < spec::kOpcodes; ++i) {
    const spec::OpcodeInfo& row = spec::kOpcodeTable[i];
    if (row.capability <= draft_.limits.capability && allowed(row)) weights[i] = weights_[i];
  }
  const std::size_t chosen = draft_.weighted(weights);
  if (chosen == weights.size()) return std::nullopt;
  draft_.begin();
  for (;;) {
    const spec::Instruction in = random_instruction(static_cast<Opcode>(chosen));
    if (spec::required_capability(in) <= draft_.limits.capability) return in;
  }
}

spec::Instruction StraightCode::random_instruction(Opcode opcode) {
  Draft& d = draft_;
  const spec::OpcodeInfo& row = spec::info(opcode);
  spec::Instruction in{.opcode = opcode, .guard = d.guard()};
  for (const spec::ModifierInfo& modifier : row.modifiers) {
    in.modifiers |=
        d.random.below(modifier.values.empty() ? 1U << modifier.bits : modifier.values.size())
        << modifier.shift;
  }
  const auto any_register = [&](const spec::RegisterSpan& span) {
    const unsigned count = span.count(in.modifiers);
    return count == 0 || d.random.one_in(24) ? spec::kZeroRegister : d.data_register(count);
  };
  in.d = any_register(row.d);
  in.a = any_register(row.a);
  in.b = any_register(row.b);
  in.c = any_register(row.c);
  if (row.has(spec::Operand::kPd)) in.pd = d.data_predicate().index;
  if (row.has(spec::Operand::kPa)) in.pa = d.data_predicate();
  if (row.has(spec::Operand::kPs)) in.ps = d.data_predicate();
  if (row.has(spec::Operand::kWord)) in.immediate = d.random.integer(32);
  if (row.has(spec::Operand::kB)) randomise_b(in);
  return in;
}

void StraightCode::randomise_b(spec::Instruction& in) {
  HardOperands& random = draft_.random;
  const spec::OpcodeInfo& row = spec::info(in.opcode);
  const Form form = draft_.any(Form::kConstantC);
  if (random.one_in(3) || !row.allows(form)) return;
  in.form = form;
  if (form != Form::kImmediate) {
    in.bank = HEDDLE_BANK_LITERALS;
    in.immediate = random.below(kLiteralBytes / 8) * 8;
  } else if (row.immediate == spec::Immediate::kInt) {
    in.immediate =
        random.one_in(2) ? random.below(40) : static_cast<std::int32_t>(random.integer(32)) >> 12;
  } else {
    in.immediate = (row.immediate == spec::Immediate::kF32 ? random.real(kSingle)
                                                           : random.real(kDouble) >> 32) &
                   ~0xfffU;
  }
}

void StraightCode::arithmetic(bool converged) {
  auto in = pick([](const spec::OpcodeInfo& row) { return row.unit <= Unit::kCrossLane; });
  if (!in) return;
  // A `sync` form faults if it names a lane that is elsewhere.
  for (const spec::ModifierInfo& modifier : spec::info(in->opcode).modifiers) {
    if (modifier.name != "sync") continue;
    if (!converged) in->modifiers &= ~(1U << modifier.shift);
    if (modifier.get(in->modifiers) != 0) in->guard = {};
  }
  draft_.add(*in);
}

void StraightCode::hard_float() {
  auto in =
      pick([](const spec::OpcodeInfo& row) { return row.immediate != spec::Immediate::kInt; });
  if (!in) return;
  const bool is_double = spec::info(in->opcode).immediate == spec::Immediate::kF64;
  const unsigned first = draft_.data_quads[0], step = is_double ? 2 : 1;
  choose_row();
  load_row(first, 4, is_double ? kDoubles : kSingles);
  if (is_double) load_row(draft_.data_quads[1], 2, kDoubleAddends);
  in->form = Form::kRegister;
  in->a = first;
  in->b = first + step;
  in->c = is_double ? draft_.data_quads[1] : first + 2;
  draft_.add(*in);
}

void StraightCode::memory() {
  auto in = pick([](const spec::OpcodeInfo& row) { return row.unit == Unit::kMemory; });
  if (!in) return;
  switch (in->opcode) {
    case Opcode::kLd:
      return place_access<spec::LdModifiers>(
          *in, bytes_of(spec::LdModifiers::unpack(in->modifiers).size));
    case Opcode::kSt:
      return place_access<spec::StModifiers>(
          *in, bytes_of(spec::StModifiers::unpack(in->modifiers).size));
    case Opcode::kCas:
      return place_access<spec::CasModifiers>(
          *in, bytes_of(spec::CasModifiers::unpack(in->modifiers).type));
    case Opcode::kAtom:
      if (draft_.random.one_in(3)) return contend(*in);
      return place_access<spec::AtomModifiers>(
          *in, bytes_of(spec::AtomModifiers::unpack(in->modifiers).type));
    default:
      choose_row();
      in->a = draft_.temporary;
      in->bank = HEDDLE_BANK_LITERALS;
      in->immediate = draft_.random.below(3) * kTableBytes;
      draft_.add(*in);
  }
}

/// Points an access at the thread's own global, shared or local memory.
template <class Modifiers>
void StraightCode::place_access(spec::Instruction& in, unsigned bytes) {
  Draft& d = draft_;
  auto access = Modifiers::unpack(in.modifiers);
  const bool is_atomic = in.opcode == Opcode::kAtom || in.opcode == Opcode::kCas;
  Space reached = access.space == Space::kGeneric ? d.any(Space::kLocal) : access.space;
  if ((is_atomic && reached == Space::kLocal) ||
      (reached == Space::kShared && d.shared_bytes() == 0) ||
      spec::required_capability(in, reached == Space::kShared) > d.limits.capability) {
    reached = Space::kGlobal;
  }
  if (access.space != Space::kGeneric) access.space = reached;
  const bool is_offset = access.space == Space::kShared || access.space == Space::kLocal;
  if (is_offset || d.limits.address_bits == 64)
    access.address = is_offset ? spec::Address::kA32 : spec::Address::kA64;
  in.modifiers = access.pack();

  // Atomics pass the L1 cache by, so they keep to a half of the scratch that only they use.
  static_assert(Draft::kScratchBytes == 2 * Draft::kSharedBytes);
  in.immediate = d.random.below(Draft::kSharedBytes / bytes) * bytes;
  if (is_atomic && reached == Space::kGlobal) in.immediate += Draft::kSharedBytes;
  in.a = reached == Space::kGlobal   ? d.slot
         : reached == Space::kShared ? d.shared_place
                                     : spec::kZeroRegister;
  if (access.space == Space::kGeneric && reached != Space::kGlobal) {
    const unsigned window = reached == Space::kShared ? kSharedWindow : kLocalWindow;
    d.add({.opcode = Opcode::kIadd,
           .d = static_cast<std::uint8_t>(d.temporary),
           .a = in.a,
           .form = Form::kConstantB,
           .immediate = window});
    d.add("mov r{}, c[0][{}]", d.temporary + 1, window + 4);
    in.a = d.temporary;
  }
  if (in.opcode == Opcode::kCas) {
    // It takes no offset.
    if (!is_offset && in.a == d.slot) d.add("mov r{}, r{}", d.temporary + 1, d.slot + 1);
    d.add("iadd r{}, pt, r{}, {}, pt", d.temporary, in.a, std::exchange(in.immediate, 0));
    in.a = d.temporary;
  }
  d.add(in);
}

/// All threads update one word, which has one operation that gives the same in any order.
void StraightCode::contend(spec::Instruction in) {
  using enum spec::AtomicOp;
  Draft& d = draft_;
  const spec::AtomicOp op = std::to_array({kAdd, kMin, kMax, kAnd, kOr, kXor})[d.random.below(6)];
  in.modifiers = spec::AtomModifiers{.op = op, .address = spec::Address::kA64}.pack();
  in.a = d.temporary;
  in.d = d.random.one_in(2) ? d.temporary : spec::kZeroRegister;
  in.immediate = 4 * static_cast<unsigned>(op);
  for (const unsigned word : {0, 1})
    d.add("mov r{}, c[0][{}]", d.temporary + word, HEDDLE_PARAMETERS_OFFSET + 4 * word);
  d.add(in);
}

void StraightCode::texture() {
  auto in = pick([](const spec::OpcodeInfo& row) { return row.unit == Unit::kTexture; });
  if (!in) return;
  static_assert(kTextureHandle == 0);
  in->b = spec::kZeroRegister;
  if (in->opcode == Opcode::kSuld || in->opcode == Opcode::kSust) place_surface_access(*in);
  draft_.add(*in);
}

/// A load reads the texture's first texel. A store writes the unused end of the thread's slot.
void StraightCode::place_surface_access(spec::Instruction& in) {
  Draft& d = draft_;
  in.a = spec::kZeroRegister;
  if (in.opcode == Opcode::kSuld) return;
  using enum spec::Geometry;
  const spec::Geometry geometry = spec::SustModifiers::unpack(in.modifiers).geometry;
  const unsigned count = spec::info(in.opcode).a.count(in.modifiers);
  in.a = d.data_register(count);
  in.b = d.temporary;
  const unsigned x = in.a + (geometry == kA1d || geometry == kA2d || geometry == kAcube ? 1 : 0);
  for (unsigned i = 0; i < count; ++i) d.add("mov r{}, rz", in.a + i);
  d.add("iadd.neg_b r{}, pt, r{}, c[0][{}], pt", x, d.slot, +HEDDLE_PARAMETERS_OFFSET);
  d.add("iadd r{0}, pt, r{0}, {1}, pt", x, Draft::kSlotBytes - bytes_of(spec::Size::kB128));
  d.add("mov r{}, {}", in.b, kSurfaceHandle);
}

void StraightCode::system() {
  Draft& d = draft_;
  if (d.random.one_in(6)) {
    d.begin();
    return d.add(random_instruction(Opcode::kMembar));
  }
  auto in = pick([](const spec::OpcodeInfo& row) { return row.unit == Unit::kSystem; });
  if (!in) return;
  if (in->opcode == Opcode::kTrap) in->guard = {spec::kTruePredicate, true};
  if (in->opcode == Opcode::kWarpsync) {
    d.add("s2r.activemask r{}", d.temporary);
    if (in->form == Form::kRegister) in->guard = {};
    in->b = d.temporary;
    in->bank = HEDDLE_BANK_LAUNCH;
    in->immediate = in->form == Form::kConstantB ? Draft::kZeroConstant : 0;
  }
  if (in->opcode == Opcode::kS2r) {
    using enum spec::Special;
    const spec::Special special = spec::S2rModifiers::unpack(in->modifiers).special;
    if (special == kWarpid || special == kSmid || special >= kClock) in->d = d.temporary;
  }
  d.add(*in);
}

void StraightCode::fault() {
  Draft& d = draft_;
  d.begin();
  switch (d.random.below(8)) {
    case 0:
      return d.add("trap.{}", d.random.one_in(2) ? "abort" : "assert");
    case 1:
      return d.add("ld.shared.b32 rz, [r{}+1]", d.shared_place);
    case 2:
      return d.add("bra {}, none", spec::kNoJoin - 1 - d.random.below(1 << 20));
    case 3:
      return d.add("atom.local rz, [rz], rz");
    case 4:
      return d.add("cas.local rz, [rz], rz, rz");
    default:
      for (;;) {
        const std::uint64_t word = d.random.bits();
        if (spec::decode(word).opcode == Opcode::kIllegal) return d.add(".word {:#x}", word);
      }
  }
}

}  // namespace heddle::verify
