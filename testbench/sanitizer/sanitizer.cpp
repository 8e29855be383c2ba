// Keeps track of launches, blocks and warps, and hands each instruction to the checks.
#include "testbench/sanitizer/sanitizer.h"

#include <unordered_map>

#include "testbench/sanitizer/barrier_check.h"
#include "testbench/sanitizer/interests.h"
#include "testbench/sanitizer/process.h"
#include "tlm/semantics/sampler.h"

namespace heddle::sanitizer {
namespace {

using model::Executed;
using spec::Opcode;

/// Kernels mostly read shared memory between two barriers with no write to it. Such reads can race
/// with nothing, so they are only put aside, and entered in the histories if a write does come.
struct RunningBlock : BlockState {
  static constexpr std::size_t kMostPutAside = 1024;
  struct Read {
    model::Lanes addresses;
    Executed executed;
    WarpState* warp;
  };

  std::vector<Read> put_aside;
  bool shared_is_written = false;  ///< Since the last barrier.
  bool shared_is_all_set = false;
};

RunningBlock& block_of(const Step& step) { return static_cast<RunningBlock&>(step.block()); }

/// A launch until its last block has ended, which may be after it has yielded several times.
struct Running {
  std::shared_ptr<Process> process;
  std::shared_ptr<Run> run;
  Targets targets;
  Interests interests;
  std::uint64_t blocks_left = 0;
  std::unordered_map<ThreadId, RunningBlock> blocks{};
};

model::WarpAccess access_of(const Executed& now) {
  model::WarpAccess access;
  access.launch = now.launch;
  access.instruction = now.operation->instruction;
  access.lanes = now.lanes;
  access.a = now.a;
  access.b = now.b;
  access.c = now.c;
  return access;
}

/// Local addresses count from the start of the warp's local memory.
model::LaneFault locate(const Step& step, model::ResolvedAccess& where) {
  return model::resolve(access_of(step.executed), step.access(), where);
}

/// Call it before a write to shared memory, and before all that orders part of the block.
void enter_reads(RunningBlock& block, RaceCheck& races) {
  for (RunningBlock::Read& read : block.put_aside) {
    read.executed.a = &read.addresses;
    const Step step{read.executed, *read.warp};
    if (model::ResolvedAccess where; !locate(step, where)) races.check_shared(step, where);
  }
  block.put_aside.clear();
}

void pass_whole_barrier(RunningBlock& block) {
  block.put_aside.clear();
  if (std::exchange(block.shared_is_written, false) && !block.shared_is_all_set) {
    block.shared_is_all_set = std::ranges::all_of(
        block.shared_set, [](unsigned mask) { return mask == byte_mask(0, kWordBytes); });
  }
}

bool is_for_whole_block(const Step& barrier) {
  const auto mode = spec::BarModifiers::unpack(barrier.site().instruction.modifiers).mode;
  return mode != spec::Barrier::kArrive &&
         (*barrier.executed.b)[*SetBits(barrier.executed.lanes)] == 0;
}

class Watcher final : public Sanitizer {
 public:
  explicit Watcher(const Checks& checks) : checks_(checks) {
    passing_warp_.block = &passing_block_;
  }

  std::vector<Verdict> finish(bool were_cut_short) override {
    for (const auto& [root, process] : processes_) {
      if (!were_cut_short) process->memory.report_leaks();
    }
    return {findings_.entries().begin(), findings_.entries().end()};
  }
  const std::deque<Verdict>& so_far() const override { return findings_.entries(); }

 private:
  bool watches_arithmetic() const override { return false; }

  const model::Interest* interests(const model::Launch& launch) override {
    return by_launch_.at(launch.index)->interests.by_pc();
  }

  void distrust_allocations() {
    for (const auto& [index, running] : by_launch_) running->interests.distrust();
  }

  void channel_used(const model::ChannelView& channel) override {
    const AddressSpace space{channel.memory, channel.page_table_root};
    spec::JournalLink link{};
    struct {
      std::uint64_t id = 0, written = 0;
    } header;
    const bool has_journal = space.read(channel.ring_end, &link, sizeof link) &&
                             link.magic == spec::JournalLink::kMagic &&
                             space.read(link.address, &header, sizeof header);
    std::shared_ptr<Process>& process = processes_[space.root];
    if (!process || (has_journal && process->journal_id != header.id)) {
      if (process) process->memory.report_leaks();
      process = std::make_shared<Process>(space, header.id, checks_, findings_);
    }
    process_of_channel_[channel.number] = process;
    if (has_journal) process->read_journal(link.address, header.written);
    distrust_allocations();
  }

  void launch_started(const model::LaunchReport& launch) override {
    std::unique_ptr<Running>& running = by_channel_[launch.channel];
    if (launch.fault.kind != HEDDLE_FAULT_NONE) return;
    // What is left of a launch that has yielded has fewer blocks than its grid.
    const auto run = std::make_shared<Run>();
    run->descriptor = launch.descriptor;
    if (!running || launch.blocks == run->blocks()) {
      run->index = launch.index;
      run->timed = launch.timed;
      run->first_thread = next_thread_;
      next_thread_ += run->blocks() * run->ids_per_block();
      const std::shared_ptr<Process>& process = process_of_channel_[launch.channel];
      if (process->journal_id == 0) {
        findings_.add(Kind::kNote, "journal", [] {
          return "global memory is not checked: the driver keeps no journal, or the recording was "
                 "made without --sanitize";
        });
      }
      running = std::make_unique<Running>(
          Running{process, run, process->start(*run, launch), {*run, checks_}, launch.blocks});
      process->races.start(run, std::count(by_channel_.begin(), by_channel_.end(), nullptr) + 1 ==
                                    HEDDLE_CHANNEL_COUNT);
    }
    by_launch_[launch.index] = running.get();
    distrust_allocations();
  }

  void launch_ended(const model::LaunchReport& launch) override {
    if (by_launch_.erase(launch.index) == 0) return;
    std::unique_ptr<Running>& running = by_channel_[launch.channel];
    running->blocks_left -= launch.blocks;
    if (running->blocks_left != 0 && launch.fault.kind == HEDDLE_FAULT_NONE) return;
    for (auto& [first_thread, block] : running->blocks) vacate(block);
    running->process->end(*running->run);
    running.reset();
    distrust_allocations();
  }

  /// What stops the chip is a finding too, if it is of a kind that was asked for.
  void faulted(const model::WarpFault& fault, const std::string& text) override {
    const model::WarpPlace& place = fault.place;
    const auto running = by_launch_.find(place.block.launch->index);
    if (running == by_launch_.end()) return;
    const heddle_fault_kind kind = fault.cause.kind;
    const std::shared_ptr<Run>& run = running->second->run;
    const bool at_barrier = place.pc < run->kernel->code.size() &&
                            (*run->kernel)[place.pc].instruction.opcode == Opcode::kBar;
    const bool of_sync =
        kind == HEDDLE_FAULT_DIVERGED_SYNC || (kind == HEDDLE_FAULT_DEADLOCK && at_barrier);
    const bool of_memory = kind == HEDDLE_FAULT_SHARED_RANGE || kind == HEDDLE_FAULT_LOCAL_RANGE ||
                           kind == HEDDLE_FAULT_CONSTANT_RANGE || kind == HEDDLE_FAULT_READ_ONLY;
    if (!(of_sync && checks_.sync) && !(of_memory && checks_.memory)) return;
    const Actor actor{run,
                      run->first_thread_of(place.block.index.data()) +
                          place.warp_in_block * kWarpLanes + fault.cause.lane,
                      place.pc};
    findings_.add(of_sync ? Kind::kBarrier : Kind::kOutOfBounds, actor, {run->index},
                  [&] { return text + "\n  by " + actor.describe(); });
  }

  void issued(const Executed& now, model::Cycle cycle) override {
    const model::Operation& op = *now.operation;
    const Opcode opcode = op.instruction.opcode;
    const bool matters = op.unit == spec::Unit::kMemory || op.unit == spec::Unit::kTexture ||
                         op.checks_convergence || opcode == Opcode::kBar ||
                         opcode == Opcode::kMembar || opcode == Opcode::kExit;
    if (!matters || now.lanes == 0 || op.fault || now.pc >= now.launch->descriptor.code_words)
      return;
    Running& running = running_of(now);
    const Step step{now, warp_of(now, running), cycle};
    Ordering& ordering = running.process->races.ordering;
    if (op.unit == spec::Unit::kMemory) return check_access(step, running);
    if (op.unit == spec::Unit::kTexture) return check_texels(step, running);
    if (!follows_threads(checks_)) return;
    if (opcode == Opcode::kExit) return end_threads(step, running);
    if (opcode == Opcode::kMembar || opcode == Opcode::kWarpsync ||
        (opcode == Opcode::kBar && !is_for_whole_block(step))) {
      enter_reads(block_of(step), running.process->races);
    }
    if (opcode == Opcode::kBar) ordering.arrive(step);
    if (checks_.race && opcode == Opcode::kMembar) ordering.fence(step);
    if (checks_.race && opcode == Opcode::kWarpsync) ordering.sync_warp(step);
    if (checks_.sync && opcode == Opcode::kBar) barriers_.arrive(step);
    if (checks_.sync && op.checks_convergence) barriers_.check_mask(step);
  }

  void retired(const Executed& now, model::Cycle cycle) override {
    const model::Operation& op = *now.operation;
    const bool is_barrier = op.instruction.opcode == Opcode::kBar;
    const bool may_acquire =
        checks_.race && op.unit == spec::Unit::kMemory && acquires(op.access, op.instruction);
    if (!(is_barrier || may_acquire) || now.lanes == 0) return;
    WarpState* warp = warps_[now.sm * model::kWarpsPerSm + now.warp];
    if (warp == nullptr) return;
    const Step step{now, *warp, cycle};
    Ordering& ordering = running_of(now).process->races.ordering;
    if (is_barrier) {
      ordering.pass(step);
      if (!warp->partial_barrier) pass_whole_barrier(block_of(step));
      if (checks_.sync) barriers_.pass(step);
    } else if (model::ResolvedAccess where; ordering.has_flags() && !locate(step, where)) {
      ordering.acquire(step, where);
    }
  }

  void check_access(const Step& step, Running& running) {
    MemoryCheck& memory = running.process->memory;
    RaceCheck& races = running.process->races;
    const model::AccessKind& kind = step.access();
    const bool is_constant = kind.verb == model::AccessKind::Verb::kConstant;
    if (checks_.sync && kind.writes()) barriers_.store(step);
    const bool in_bounds = MemoryCheck::is_plainly_in_bounds(step, running.targets);
    if (const Allocation* usual = MemoryCheck::usual_target(step, running.targets))
      running.interests.trust(step, *usual);
    RunningBlock& block = block_of(step);
    const bool is_shared = kind.space == spec::Space::kShared && !kind.wide_address && !is_constant;
    const bool puts_aside = checks_.race && is_shared && !kind.writes() && !block.shared_is_written;
    if (puts_aside) {
      if (block.put_aside.size() == RunningBlock::kMostPutAside) enter_reads(block, races);
      block.put_aside.push_back({*step.executed.a, step.executed, &step.warp});
    }
    const bool checks_init = checks_.init && !(is_shared && block.shared_is_all_set);
    const bool checks_race = checks_.race && !puts_aside;
    if (in_bounds && (is_constant || !(checks_init || checks_race))) return;

    model::ResolvedAccess where;
    if (locate(step, where)) return;
    if (checks_.memory && !in_bounds) memory.check_variable(step, where);
    if (is_constant) return;
    if (checks_init && (where.shared | where.local) != 0) memory.check_set_on_chip(step, where);
    if (where.shared != 0 && kind.writes()) {
      enter_reads(block, races);
      block.shared_is_written = true;
    }
    if (checks_race && where.shared != 0) races.check_shared(step, where);
    if (where.global != 0) check_global(step, where, running, in_bounds);
    if (checks_.race && kind.writes() && is_strong(kind)) races.ordering.release(step, where);
  }

  void check_global(const Step& step, const model::ResolvedAccess& where, Running& running,
                    bool in_bounds) const {
    Process& process = *running.process;
    if (!in_bounds) {
      for (const unsigned lane : SetBits(where.global)) {
        const std::uint64_t address = where.address[lane];
        check_bytes(step, lane, process,
                    process.memory.check_global(step, lane, address, running.targets), address);
      }
      return;
    }
    Allocation& allocation = *MemoryCheck::usual_target(step, running.targets);
    if (!allocation.is_checked()) return;
    for (const unsigned lane :
         SetBits(checks_.init && allocation.may_be_unset() ? where.global : 0))
      process.memory.check_set(step, lane, allocation, where.address[lane]);
    if (checks_.race) process.races.check_global(step, where, allocation);
  }

  void check_texels(Step step, Running& running) {
    Process& process = *running.process;
    const model::WarpAccess access = access_of(step.executed);
    model::AccessKind kind;
    if (access.instruction.opcode == Opcode::kSust) kind.verb = model::AccessKind::Verb::kStore;
    step.texel = &kind;
    model::Texels texels;
    for (LaneMask left = access.lanes; left != 0; left &= ~texels.lanes) {
      texels.lanes = model::sharing_a_handle(access, left);
      texels.texture =
          process.texture_at(model::descriptor_address(access, *SetBits(left)), running.targets);
      if (model::locate_texels(access, texels)) continue;
      kind.bytes = texels.size_bytes;
      for (unsigned corner = 0; corner < texels.corners; ++corner) {
        for (const unsigned lane : SetBits(texels.touched[corner])) {
          const std::uint64_t address = texels.address[corner][lane];
          check_bytes(step, lane, process,
                      process.memory.check_texel(step, lane, address, texels.texture.base),
                      address);
        }
      }
    }
  }

  void check_bytes(const Step& step, unsigned lane, Process& process, Allocation* allocation,
                   std::uint64_t address) const {
    if (allocation == nullptr || !allocation->is_checked()) return;
    if (checks_.init) process.memory.check_set(step, lane, *allocation, address);
    if (checks_.race) process.races.check_global(step, lane, *allocation, address);
  }

  Running& running_of(const Executed& now) { return *by_launch_.at(now.launch->index); }

  WarpState& warp_of(const Executed& now, Running& running) {
    if (!follows_threads(checks_)) {
      passing_block_.run = running.run.get();
      passing_warp_.first_thread =
          running.run->first_thread_of(now.block) + now.warp_in_block * kWarpLanes;
      return passing_warp_;
    }
    WarpState*& place = warps_[now.sm * model::kWarpsPerSm + now.warp];
    if (place != nullptr) return *place;
    const Run& run = *running.run;
    const auto [found, is_new] = running.blocks.try_emplace(run.first_thread_of(now.block));
    BlockState& block = found->second;
    if (is_new) {
      block.run = &run;
      block.first_thread = found->first;
      block.ids = run.ids_per_block();
      block.warps.resize(block.ids / kWarpLanes);
      const std::size_t words = (run.descriptor.shared_bytes + kWordBytes - 1) / kWordBytes;
      if (checks_.init) block.shared_set.resize(words);
      if (!spare_histories_.empty()) {
        block.shared_history = std::move(spare_histories_.back());
        spare_histories_.pop_back();
      }
      if (checks_.race && block.shared_history.size() < words) block.shared_history.resize(words);
    }
    WarpState& warp = block.warps[now.warp_in_block];
    warp.block = &block;
    warp.first_thread = block.first_thread + now.warp_in_block * kWarpLanes;
    warp.place = &place;
    return *(place = &warp);
  }

  void end_threads(const Step& step, Running& running) {
    BlockState& block = step.block();
    if (checks_.sync) BarrierCheck::exit(step);
    block.ended_threads += std::popcount(step.executed.lanes);
    if (step.executed.lanes == step.executed.live)
      *std::exchange(step.warp.place, nullptr) = nullptr;
    if (block.ended_threads < step.run().threads_per_block()) return;
    vacate(block);
    running.blocks.erase(ThreadId{block.first_thread});
  }

  void vacate(BlockState& block) {
    for (const WarpState& warp : block.warps) {
      if (warp.place != nullptr) *warp.place = nullptr;
    }
    spare_histories_.push_back(std::move(block.shared_history));
  }

  const Checks checks_;
  Findings findings_;
  BarrierCheck barriers_{findings_};
  std::map<std::uint64_t, std::shared_ptr<Process>> processes_;  ///< By their page tables' root.
  std::array<std::shared_ptr<Process>, HEDDLE_CHANNEL_COUNT> process_of_channel_;
  std::array<std::unique_ptr<Running>, HEDDLE_CHANNEL_COUNT> by_channel_;
  std::map<unsigned, Running*> by_launch_;
  std::vector<WarpState*> warps_ = std::vector<WarpState*>(spec::kMostSms * model::kWarpsPerSm);
  /// They stand for any block and warp, if no check keeps anything for those.
  RunningBlock passing_block_;
  WarpState passing_warp_;
  std::vector<std::vector<History>> spare_histories_;
  ThreadId next_thread_ = kWarpLanes;
};

}  // namespace

std::unique_ptr<Sanitizer> Sanitizer::make(const Checks& checks) {
  return std::make_unique<Watcher>(checks);
}

}  // namespace heddle::sanitizer
