#include "firmware/compiler/emitter.h"

#include <algorithm>

#include "firmware/compiler/abi.h"
#include "firmware/compiler/limits.h"

namespace heddle::compiler {

using namespace ir;

namespace {

/// Stands for the stub among function numbers.
constexpr std::uint32_t kIndirectStub = ~0U;

spec::Predicate predicate_of(Operand operand) {
  if (!operand.is_value()) return {spec::kTruePredicate, operand == kFalse};
  return {static_cast<std::uint8_t>(operand.value - kFirstPredicate), operand.negated};
}

/// A bare ending is written wherever a branch goes to it.
bool is_laid_out(const Function& function, BlockId id) {
  return id == 0 || !is_bare_ending(function.blocks[id]);
}

}  // namespace

Emitter::Emitter(Kernel& kernel, LiteralPool& pool, const std::string& ptx_file,
                 const std::map<unsigned, std::string>& source_files)
    : kernel_(kernel),
      pool_(pool),
      lines_(kernel.debug),
      ptx_file_(ptx_file),
      source_files_(source_files) {
  kernel.registers = 1;
}

void Emitter::add(std::uint32_t number, const Function& function,
                  const std::vector<Convergence>& plans) {
  if (function.is_kernel) lines_.set_kernel_name(function.name);
  source_ = {};
  const std::uint32_t entry = entries_[number] = code_.size();
  std::vector<std::uint32_t> starts;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    starts.push_back(code_.size());
    if (!is_laid_out(function, id)) continue;
    const std::vector<Instruction>& code = function.blocks[id].code;
    std::for_each(code.begin(), code.end() - 1,
                  [&](const Instruction& in) { add_instruction(in); });
    add_ending(function, id, plans[id]);
  }
  for (spec::Instruction& in : std::span(code_).subspan(entry)) {
    if (in.opcode == Opcode::kBra || in.opcode == Opcode::kPbk) in.target = starts[in.target];
    if (in.join != spec::kNoJoin) in.join = starts[in.join];
  }
}

void Emitter::add_ending(const Function& function, BlockId id, const Convergence& plan) {
  const Block& block = function.blocks[id];
  const Instruction& last = block.code.back();
  if (block.successors.empty()) {
    add_instruction(last);
    return;
  }
  BlockId following = id + 1;
  while (following < function.blocks.size() && !is_laid_out(function, following)) ++following;

  const auto leaves = [&](BlockId to) { return to == plan.breaks || !is_laid_out(function, to); };
  const auto go_to = [&](BlockId to, Operand guard) -> spec::Instruction& {
    Instruction in{.opcode = to == plan.breaks ? Opcode::kBrk : Opcode::kBra, .place = last.place};
    if (!is_laid_out(function, to)) in = function.blocks[to].code[0];
    in.guard = guard;
    spec::Instruction& added = add_instruction(in);
    if (!leaves(to)) added.target = to;
    return added;
  };

  if (plan.opens != kNoBlock)
    add_instruction({.opcode = Opcode::kPbk, .place = last.place}).target = plan.opens;
  BlockId rest = block.successors.back();
  if (block.successors.size() == 2) {
    BlockId taken = block.successors[0];
    // A side that needs no branch goes second; failing that, one that leaves, so that a loop's
    // lanes issue one instruction a turn.
    const auto rank = [&](BlockId to) { return leaves(to) ? 1 : to == following ? 2 : 0; };
    const bool inverts = rank(taken) > rank(rest);
    if (inverts) std::swap(taken, rest);
    spec::Instruction& branch = go_to(taken, inverts ? !last.guard : last.guard);
    if (!leaves(taken)) {
      branch.modifiers =
          spec::BraModifiers{.fall_first = plan.first == rest || leaves(rest)}.pack();
      if (plan.join != kNoBlock) branch.join = plan.join;
    }
  }
  if (leaves(rest) || rest != following) go_to(rest, {});
}

void Emitter::finish(const std::vector<std::uint32_t>& pointed_to) {
  const auto is_indirect = [](const spec::Instruction& in) {
    return in.opcode == Opcode::kCal && in.target == kIndirectStub;
  };
  if (std::ranges::any_of(code_, is_indirect)) add_indirect_stub(pointed_to);
  if (code_.size() >= spec::kNoJoin)
    throw KernelRefused("has more instructions than a branch can reach");
  for (spec::Instruction& in : code_) {
    if (in.opcode == Opcode::kCal) in.target = entries_.at(in.target);
    kernel_.code.push_back(spec::encode(in));
  }
}

void Emitter::add_indirect_stub(const std::vector<std::uint32_t>& pointed_to) {
  // The table's last entry, like those of other functions, leads past the code and faults.
  const std::uint32_t last =
      abi::function_pointer(pointed_to.empty() ? 0 : std::ranges::max(pointed_to) + 1);
  const Operand table = pool_.reserve(last / 4 + 1);
  const Operand pointer = operand(Kind::kRegister, abi::kTargetRegister);
  entries_[kIndirectStub] = code_.size();
  add_instruction(
      {.opcode = Opcode::kImnmx, .d = {pointer}, .a = {pointer}, .b = {immediate(last)}});
  add_instruction({.opcode = Opcode::kLdc,
                   .modifiers = spec::LdcModifiers{spec::Size::kB32}.pack(),
                   .d = {pointer},
                   .a = {pointer},
                   .b = {table}});
  add_instruction({.opcode = Opcode::kBrx, .a = {pointer}});
  for (std::uint32_t offset = 0; offset <= last; offset += 4)
    pool_.set(table.value + offset, code_.size());
  for (const std::uint32_t function : pointed_to) {
    pool_.set(table.value + abi::function_pointer(function), entries_.at(function));
  }
}

void Emitter::add_line(const Place& place) {
  // Code of no source line counts toward the line before it.
  if (place.source_line != 0 && source_files_.contains(place.source_file)) source_ = place;
  if (source_.source_line == 0)
    return lines_.add(code_.size(), ptx_file_, place.ptx_line, 0, place.opcode);
  lines_.add(code_.size(), source_files_.at(source_.source_file), source_.source_line,
             place.ptx_line, place.opcode);
}

spec::Instruction& Emitter::add_instruction(const Instruction& in) {
  add_line(in.place);
  spec::Instruction& out = code_.emplace_back();
  out.opcode = in.opcode;
  out.modifiers = in.modifiers;
  out.guard = predicate_of(in.guard);
  if (in.opcode == Opcode::kCal) {
    out.target = in.b[0].is(Kind::kFunction) ? in.b[0].value : kIndirectStub;
    return out;
  }
  out.d = register_of(in.d);
  out.a = register_of(in.a);
  out.b = register_of(in.b);
  out.c = register_of(in.c);
  out.pd = predicate_of(in.pd).index;
  out.ps = predicate_of(in.ps);
  if (in.opcode == Opcode::kPlop) out.pa = predicate_of(in.a[0]);

  const auto take_constant = [&](const Words& words, spec::Form form) {
    if (words.empty() || !words[0].is(Kind::kConstant)) return;
    out.form = form;
    out.bank = words[0].bank;
    out.immediate = words[0].value;
  };
  take_constant(in.b, spec::Form::kConstantB);
  take_constant(in.c, spec::Form::kConstantC);
  const bool has_offset = spec::info(in.opcode).has(spec::Operand::kOffsetAddress);
  if (!in.b.empty() && in.b.back().is_immediate() && (has_offset || in.b.back() != kZero)) {
    out.form = spec::Form::kImmediate;
    out.immediate = in.b.back().value;
    if (in.opcode == Opcode::kMov && !spec::fits_immediate(in.opcode, out.immediate))
      out.opcode = Opcode::kMovi;
  }
  return out;
}

std::uint8_t Emitter::register_of(const Words& words) {
  if (!words.empty() && words[0].is(Kind::kStack)) return abi::kStackRegister;
  if (words.empty() || !words[0].is(Kind::kRegister)) return spec::kZeroRegister;
  kernel_.registers = std::max(kernel_.registers, words.back().value + 1);
  return words[0].value;
}

}  // namespace heddle::compiler
