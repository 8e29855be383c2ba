#include "testbench/sanitizer/kernel.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <map>

#include "rtl/spec/provenance.h"
#include "rtl/spec/readable_name.h"

namespace heddle::sanitizer {
namespace {

using spec::Form;
using spec::Instruction;
using spec::Opcode;
using spec::Provenance;

constexpr Provenance kNumber{Provenance::Kind::kNumber}, kMixed{Provenance::Kind::kMixed};
constexpr unsigned kRegisters = spec::kZeroRegister + 1;
/// How far after its guess a compare-and-swap is looked for.
constexpr std::uint32_t kGuessReach = 48;

using Registers = std::array<Provenance, kRegisters>;

bool is_guarded(const Instruction& in) { return in.guard != spec::Predicate{}; }

/// Follows pointers from the constant banks through registers, along every path of a kernel.
class PointerTracer {
 public:
  PointerTracer(const std::vector<Kernel::Site>& code, const std::set<std::uint32_t>& pointers)
      : addresses(code.size()), code_(code), pointers_(pointers) {
    for (const Kernel::Site& site : code) {
      const Instruction& in = site.instruction;
      if (in.opcode == Opcode::kBra || in.opcode == Opcode::kPbk) at_label_[in.target];
      if (in.opcode == Opcode::kPbk) break_targets_.push_back(in.target);
    }
    flow_to(0, {});
    while (!changed_.empty()) walk(changed_.extract(changed_.begin()).value());
  }

  std::vector<Provenance> addresses;

 private:
  void flow_to(std::uint32_t pc, const Registers& registers) {
    std::optional<Registers>& known = at_label_[pc];
    Registers merged = known.value_or(registers);
    for (unsigned i = 0; i < kRegisters; ++i) merged[i] = merged[i].either(registers[i]);
    if (merged != known) changed_.insert(pc);
    known = merged;
  }

  /// Up to the next label. A function is not entered, so nothing is known of its pointers.
  void walk(std::uint32_t pc) {
    for (Registers registers = *at_label_[pc]; pc < code_.size();) {
      const Instruction& in = code_[pc].instruction;
      registers[spec::kZeroRegister] = kNumber;
      addresses[pc] = addresses[pc].either(registers[in.a]);
      if (in.opcode == Opcode::kBra) flow_to(in.target, registers);
      if (in.opcode == Opcode::kBrk) {
        for (const std::uint32_t target : break_targets_) flow_to(target, registers);
      }
      if (in.opcode == Opcode::kCal) registers.fill(kMixed);
      if (in.opcode == Opcode::kBrx) return give_up();
      const bool leaves = in.opcode == Opcode::kBra || in.opcode == Opcode::kBrk ||
                          in.opcode == Opcode::kExit || in.opcode == Opcode::kRet;
      if (leaves && !is_guarded(in)) return;
      execute(in, registers);
      if (at_label_.contains(++pc)) return flow_to(pc, registers);
    }
  }

  void execute(const Instruction& in, Registers& registers) const {
    const std::uint32_t word = constant_word(in.bank, in.immediate);
    const Provenance constant =
        pointers_.contains(word) ? Provenance{Provenance::Kind::kPointer, word} : kNumber;
    const Provenance result =
        spec::provenance_of_result(in.opcode, in.modifiers, registers[in.a],
                                   in.form == Form::kConstantB ? constant : registers[in.b],
                                   in.form == Form::kConstantC ? constant : registers[in.c]);
    const unsigned end = std::min(in.d + spec::info(in.opcode).d.count(in.modifiers), kRegisters);
    for (unsigned d = in.d; d < end; ++d)
      registers[d] = is_guarded(in) ? registers[d].either(result) : result;
  }

  void give_up() {
    changed_.clear();
    std::ranges::fill(addresses, kMixed);
  }

  const std::vector<Kernel::Site>& code_;
  const std::set<std::uint32_t>& pointers_;
  std::map<std::uint32_t, std::optional<Registers>> at_label_;
  std::vector<std::uint32_t> break_targets_;
  std::set<std::uint32_t> changed_;
};

}  // namespace

Kernel::Kernel(std::vector<std::uint64_t> words, std::set<std::uint32_t> pointer_words,
               std::shared_ptr<const spec::DebugRecord> record)
    : code(std::move(words)),
      pointers(std::move(pointer_words)),
      debug(std::move(record)),
      name(spec::readable_name(debug->kernel_name())) {
  for (const std::uint64_t word : code) sites_.push_back({spec::decode(word)});
  for (std::uint32_t pc = 0; pc < code.size(); ++pc) sites_[pc].guesses = is_guess(pc);
  find_variables();
  trace_pointers();
}

const std::string& Kernel::ptx_opcode(std::uint32_t pc) const {
  const spec::DebugRecord::Line* line = debug->line_at(pc);
  return debug->strings[line != nullptr ? line->opcode : 0];
}

const spec::VariableUse* Kernel::shared_variable_at(std::uint32_t offset) const {
  const auto found = std::ranges::find_if(sites_, [offset](const Site& site) {
    return site.variable != nullptr && site.instruction.opcode != Opcode::kLdc &&
           offset >= site.variable->offset &&
           offset - site.variable->offset < site.variable->size_bytes;
  });
  return found != sites_.end() ? found->variable : nullptr;
}

void Kernel::find_variables() {
  for (const std::string& text : debug->strings) {
    if (auto use = spec::VariableUse::decode(text)) variables_.push_back(std::move(*use));
  }
  std::map<std::uint32_t, const spec::VariableUse*> by_line;
  for (const spec::VariableUse& use : variables_) by_line[use.ptx_line] = &use;
  for (std::uint32_t pc = 0; pc < sites_.size(); ++pc) {
    const spec::DebugRecord::Line* line = debug->line_at(pc);
    if (line == nullptr || spec::info(sites_[pc].instruction.opcode).unit != spec::Unit::kMemory)
      continue;
    const auto found = by_line.find(line->ptx_line != 0 ? line->ptx_line : line->line);
    if (found != by_line.end() && line->opcode != 0) sites_[pc].variable = found->second;
  }
}

void Kernel::trace_pointers() {
  const PointerTracer tracer(sites_, pointers);
  for (std::uint32_t pc = 0; pc < sites_.size(); ++pc) {
    const Provenance address = tracer.addresses[pc];
    if (address.kind == Provenance::Kind::kPointer) sites_[pc].pointer = address.source;
  }
}

bool Kernel::is_guess(std::uint32_t pc) const {
  if (sites_[pc].instruction.opcode != Opcode::kLd) return false;
  std::bitset<kRegisters> holds;
  holds[sites_[pc].instruction.d] = true;
  for (const auto end = std::min<std::size_t>(pc + kGuessReach, sites_.size()); ++pc < end;) {
    const Instruction& in = sites_[pc].instruction;
    if (in.opcode == Opcode::kCas && holds[in.b]) return true;
    holds[in.d] = in.opcode == Opcode::kMov && holds[in.b];
    holds[spec::kZeroRegister] = false;
  }
  return false;
}

}  // namespace heddle::sanitizer
