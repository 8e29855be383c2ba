#include "tlm/semantics/grid.h"

#include <fmt/core.h>

#include <algorithm>

#include "tlm/base/lane_operations.h"

namespace heddle::model {
namespace {

using spec::Opcode;

bool checks_convergence(const spec::Instruction& in) {
  return in.opcode == Opcode::kWarpsync ||
         (in.opcode == Opcode::kVote && spec::VoteModifiers::unpack(in.modifiers).sync) ||
         (in.opcode == Opcode::kShfl && spec::ShflModifiers::unpack(in.modifiers).sync);
}

heddle_fault_kind trap_kind(const spec::Instruction& in) {
  switch (spec::TrapModifiers::unpack(in.modifiers).cause) {
    case spec::Trap::kAssert:
      return HEDDLE_FAULT_ASSERT;
    case spec::Trap::kStackOverflow:
      return HEDDLE_FAULT_STACK_OVERFLOW;
    default:
      return HEDDLE_FAULT_TRAP;
  }
}

bool fits_registers(const Operation& op, unsigned registers) {
  const auto fits = [registers](unsigned first, unsigned words) {
    return first == spec::kZeroRegister || first + words <= registers;
  };
  const spec::Instruction& in = op.instruction;
  return fits(in.d, op.d_words) && fits(in.a, op.a_words) && fits(in.b, op.b_words) &&
         fits(in.c, op.c_words);
}

}  // namespace

Grid::Grid(const spec::Limits& limits, const heddle_launch& descriptor, Mmu& mmu)
    : limits_(limits), mmu_(mmu) {
  report.descriptor = memory.descriptor = descriptor;
  read_debug_record();
  if (const auto problem = spec::launch_problem(limits, descriptor)) {
    refuse(HEDDLE_FAULT_BAD_LAUNCH, *problem);
    return;
  }
  const heddle_constant_bank& bank = descriptor.banks[HEDDLE_BANK_LAUNCH];
  launch_bank_.resize(bank.size_bytes);
  if (!mmu.read(bank.address, launch_bank_.data(), launch_bank_.size())) {
    report.fault.address = bank.address;
    refuse(HEDDLE_FAULT_UNMAPPED,
           fmt::format("its parameters at {:#x} are not mapped", bank.address));
    return;
  }

  const spec::BlockNeeds needs = spec::needs_of(limits, descriptor);
  threads_per_block_ = needs.threads;
  footprint = spec::footprint_of(limits, needs);
  memory.page_table_root = mmu.root();
  memory.capability = limits.capability;
  memory.shared_carve_bytes =
      spec::shared_carve_bytes(limits, needs, descriptor.shared_carve_bytes);
  memory.launch_bank = launch_bank_;
  report.occupancy = spec::occupancy_of(limits, needs, descriptor.shared_carve_bytes);
  report.blocks = std::uint64_t{descriptor.grid[0]} * descriptor.grid[1] * descriptor.grid[2];
  operations_.resize(descriptor.code_words);
  number_threads();
}

void Grid::refuse(heddle_fault_kind kind, const std::string& cause) {
  report.fault.kind = kind;
  report.fault_text = fmt::format("kernel {} cannot start: {}", report.debug->kernel_name(), cause);
}

void Grid::read_debug_record() {
  const std::uint64_t address = descriptor().debug_record;
  std::vector<std::uint8_t> bytes(spec::DebugRecord::kHeaderBytes);
  std::optional<spec::DebugRecord> record;
  if (address != 0 && mmu_.read(address, bytes.data(), bytes.size())) {
    bytes.resize(spec::DebugRecord::size_from_header(bytes).value_or(0));
    if (mmu_.read(address, bytes.data(), bytes.size())) record = spec::DebugRecord::parse(bytes);
  }
  if (!record) record = {1, {}, {"", fmt::format("code_at_{:#x}", descriptor().code_address)}};
  report.debug = std::make_shared<spec::DebugRecord>(std::move(*record));
}

void Grid::number_threads() {
  thread_index_.resize(footprint.warps);
  std::array<std::uint32_t, 3> index{};
  for (unsigned thread = 0; thread < threads_per_block_; ++thread) {
    for (unsigned axis = 0; axis < 3; ++axis) {
      thread_index_[thread / spec::kWarpLanes][axis][thread % spec::kWarpLanes] = index[axis];
    }
    next_index(index, descriptor().block);
  }
}

void Grid::cancel() {
  cancelled_ = true;
  // A warp may run on past the code's end, to the start of the next line.
  constexpr std::size_t kSpareWords = 16;
  operations_.assign(descriptor().code_words + kSpareWords, nullptr);
}

std::uint64_t Grid::exit_word() {
  static const std::uint64_t word = spec::encode({.opcode = Opcode::kExit});
  return word;
}

const Operation& Grid::fetch(std::uint32_t pc) {
  if (cancelled_) return decode(pc, exit_word());
  std::uint64_t word = 0;
  if (pc >= operations_.size() ||
      !mmu_.read(descriptor().code_address + pc * sizeof word, &word, sizeof word)) {
    word = 0;
  }
  return decode(pc, word);
}

const Operation& Grid::decode(std::uint32_t pc, std::uint64_t word) {
  Operation& op = decoded_.emplace_back();
  if (pc >= operations_.size()) {
    op.fault.kind = HEDDLE_FAULT_BAD_PC;
    op.unusual = true;
    return op;
  }
  operations_[pc] = &op;
  op.word = word;
  op.instruction = spec::decode(word);
  const spec::Instruction& in = op.instruction;
  const spec::OpcodeInfo& row = spec::info(in.opcode);
  op.unit = row.unit;
  op.d_words = row.d.count(in.modifiers);
  op.a_words = row.a.count(in.modifiers);
  op.b_words = row.b.count(in.modifiers);
  op.c_words = row.c.count(in.modifiers);
  op.has_pa = row.has(spec::Operand::kPa);
  op.checks_convergence = checks_convergence(in);
  op.reads_clock = in.opcode == Opcode::kS2r &&
                   spec::S2rModifiers::unpack(in.modifiers).special >= spec::Special::kClock;
  op.alu = select_alu_function(in);
  if (op.unit == spec::Unit::kMemory) op.access = kind_of(in);

  if (in.opcode == Opcode::kIllegal || !fits_registers(op, descriptor().registers)) {
    op.fault = {HEDDLE_FAULT_ILLEGAL_INSTRUCTION, 0, word};
  } else if (in.opcode == Opcode::kTrap) {
    op.fault.kind = trap_kind(in);
  } else if (op.unit != spec::Unit::kMemory && spec::required_capability(in) > limits_.capability) {
    op.fault = {HEDDLE_FAULT_CAPABILITY, 0, 0, spec::required_capability(in)};
  } else if (in.form == spec::Form::kImmediate) {
    // A 64-bit operand is the upper word of a double, or an integer with its sign.
    const bool upper = op.b_words == 2 && row.immediate == spec::Immediate::kF64;
    op.constant[0] = broadcast(upper ? 0 : in.immediate);
    op.constant[1] =
        broadcast(upper ? in.immediate : static_cast<std::int32_t>(in.immediate) >> 31);
  } else if (op.bank_words() != 0) {
    op.fault = read_constant(op);
  }
  op.unusual = op.has_pa || op.checks_convergence || op.fault;
  return op;
}

LaneFault Grid::read_constant(Operation& op) {
  const std::uint32_t offset = op.instruction.immediate, size = op.bank_words() * 4;
  const heddle_constant_bank& bank = descriptor().banks[op.instruction.bank];
  if (offset % size != 0) return {HEDDLE_FAULT_MISALIGNED, 0, offset};
  if (offset + size > bank.size_bytes) return {HEDDLE_FAULT_CONSTANT_RANGE, 0, offset};
  std::uint32_t words[2] = {};
  if (op.instruction.bank == HEDDLE_BANK_LAUNCH) {
    std::copy_n(&launch_bank_[offset], size, reinterpret_cast<std::uint8_t*>(words));
  } else if (!mmu_.read(bank.address + offset, words, size)) {
    return {HEDDLE_FAULT_UNMAPPED, 0, bank.address + offset};
  }
  op.constant[0] = broadcast(words[0]);
  op.constant[1] = broadcast(words[1]);
  return {};
}

}  // namespace heddle::model
