#include "testbench/verify/alu/block_bench.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <deque>

#include "testbench/verify/alu/stimulus.h"
#include "tlm/cosim/lockstep/alu_handshake.h"
#include "tlm/cosim/lockstep/mismatch.h"
#include "tlm/cosim/lockstep/pipe_timing.h"
#include "tlm/cosim/twins/twin_probes.h"

namespace heddle::verify {
namespace {

using model::PipeKind;
using spec::Opcode;

/// One instruction's operands, with what the twin makes of them.
struct Warp {
  model::AluOperands operands;
  model::Lanes result[2];
  model::LaneMask predicate;
  spec::Instruction instruction;
};

/// What one lane reads, by the names in the instruction, such as " with r2 = 0x7, p1 = 0".
std::string describe_operands(const Warp& warp, unsigned lane) {
  const spec::Instruction& in = warp.instruction;
  const spec::OpcodeInfo& info = spec::info(in.opcode);
  std::string text;
  const auto add = [&](const std::string& name, std::uint64_t value) {
    text += fmt::format("{} {} = {:#x}", text.empty() ? " with" : ",", name, value);
  };
  const auto add_register = [&](unsigned number, spec::RegisterSpan span,
                                const model::Lanes* value) {
    for (unsigned word = 0; word < span.count(in.modifiers); ++word) {
      add(fmt::format("r{}", number + word), value[word][lane]);
    }
  };
  if (info.has(spec::Operand::kPa)) add(fmt::format("p{}", in.pa.index), warp.operands.a[0][lane]);
  if (info.has(spec::Operand::kA)) add_register(in.a, info.a, warp.operands.a);
  if (info.has(spec::Operand::kB)) add_register(in.b, info.b, warp.operands.b);
  if (info.has(spec::Operand::kWord)) add("the immediate", warp.operands.b[0][lane]);
  if (info.has(spec::Operand::kC)) add_register(in.c, info.c, warp.operands.c);
  if (info.has(spec::Operand::kPs)) {
    add(fmt::format("p{}", in.ps.index), warp.operands.predicate >> lane & 1);
  }
  return text;
}

Warp make_warp(AluStimulus& stimulus, HardOperands& random) {
  Warp warp{};
  warp.instruction = stimulus.instruction();
  model::AluOperands& in = warp.operands;
  in.instruction = spec::encode(warp.instruction);
  in.active = random.one_in(2) ? model::kAllLanes : random.integer(32);
  in.predicate = random.integer(32);
  for (unsigned lane = 0; lane < spec::kWarpLanes; ++lane) {
    const HardOperands::Triple values = stimulus.operands(warp.instruction);
    for (const auto& [operand, value] :
         {std::pair{in.a, values[0]}, {in.b, values[1]}, {in.c, values[2]}}) {
      operand[0][lane] = static_cast<std::uint32_t>(value);
      operand[1][lane] = static_cast<std::uint32_t>(value >> 32);
    }
  }
  warp.predicate = model::select_alu_function(warp.instruction)(
      warp.instruction, in.a, in.b, in.c, warp.result, {in.predicate, in.active});
  return warp;
}

class BlockBench {
 public:
  BlockBench(PipeKind kind, std::uint32_t seed, const model::RtlOptions& options,
             model::Cycle& cycle)
      : shape_(model::block_shape(kind)),
        lockstep_(options.lockstep),
        random_(seed),
        stimulus_(kind, random_),
        cycle_(cycle) {
    const std::string scope = "gpu.sm0." + bench_scope(kind);
    rtl_ = model::make_rtl_block<model::AluBlock>(shape_.library, scope, options);
    if (const waves::Scope checked{scope + ".checked"}) {
      probes_.emplace(checked, shape_.port_lanes, kind == PipeKind::kFp64 ? 64 : 32);
    }
  }

  void run(unsigned warps) {
    for (unsigned count = 0; count < warps; ++count) {
      const auto warp = std::make_shared<const Warp>(make_warp(stimulus_, random_));
      if (random_.one_in(8)) stall_odds_ = random_.below(4);
      for (unsigned lane = 0; lane < spec::kWarpLanes; lane += shape_.port_lanes) {
        while (random_.one_in(3)) clock(nullptr);
        const Beat beat{warp, lane, static_cast<std::uint16_t>(random_.bits())};
        while (!clock(&beat) && !reset_at_random()) {
        }
        reset_at_random();
      }
    }
    while (!in_flight_.empty()) clock(nullptr);
  }

 private:
  static constexpr unsigned kPatienceCycles = 100'000;

  struct Beat {
    std::shared_ptr<const Warp> warp;
    unsigned first_lane;
    std::uint16_t tag;
  };

  bool reset_at_random() {
    if (!random_.one_in(500)) return false;
    ++cycle_;
    rtl_->reset();
    handshake_.reset();
    out_ = {};
    in_flight_.clear();
    return true;
  }

  /// Returns whether the block took the beat.
  bool clock(const Beat* offered) {
    model::AluInputs in;
    if (offered != nullptr) in = {&offered->warp->operands, offered->first_lane, offered->tag};
    in.out_ready = random_.below(4) >= stall_odds_;
    const bool stalled = out_.valid && !in.out_ready;
    ++cycle_;
    try {
      rtl_->clock(in, out_);
    } catch (const model::RtlAssertionFailure& failure) {
      throw model::RtlMismatch(place(offered), failure.what());
    }
    if (lockstep_) {
      const bool multiply =
          offered != nullptr && offered->warp->instruction.opcode == Opcode::kFmul;
      const model::AluOutputs twin =
          handshake_.clock(in, multiply ? 1 : shape_.port_lanes / shape_.rated_lanes);
      expect(offered, {}, "in_ready_o", out_.taken, twin.taken);
      expect(offered, {}, "out_valid_o", out_.valid, twin.valid);
      expect(offered, {}, "quiet_o", out_.quiet, twin.quiet);
    }
    if (out_.taken) in_flight_.push_back(*offered);
    // Assertions see to it that a stalled result stays as it was.
    if (out_.valid && !stalled) retire();
    if (cycle_ > last_retired_ + kPatienceCycles) {
      throw model::RtlMismatch(place(offered), "the block has stopped giving results");
    }
    return out_.taken;
  }

  void retire() {
    const auto found = std::find_if(in_flight_.begin(), in_flight_.end(),
                                    [&](const Beat& beat) { return beat.tag == out_.tag; });
    if (found == in_flight_.end()) {
      throw model::RtlMismatch(place(nullptr), "out_tag_o names no beat in the block");
    }
    const Warp& warp = *found->warp;
    if (probes_) show(*found);
    const spec::OpcodeInfo& info = spec::info(warp.instruction.opcode);
    for (unsigned index = 0; index < shape_.port_lanes; ++index) {
      const unsigned lane = found->first_lane + index;
      if ((warp.operands.active >> lane & 1) == 0) continue;
      if (const unsigned words = info.d.count(warp.instruction.modifiers); words != 0) {
        std::uint64_t actual = 0;
        std::memcpy(&actual, static_cast<const char*>(out_.result) + 4 * index, 4 * words);
        const std::uint64_t upper = words == 2 ? warp.result[1][lane] : 0;
        expect(&*found, lane, "out_result_o", actual, upper << 32 | warp.result[0][lane]);
      }
      if (info.has(spec::Operand::kPd)) {
        expect(&*found, lane, "out_predicate_o", out_.predicate >> index & 1,
               warp.predicate >> lane & 1);
      }
    }
    in_flight_.erase(found);
    last_retired_ = cycle_;
  }

  void show(const Beat& beat) {
    model::Lanes result[2]{};
    model::copy_beat(shape_, result, beat.first_lane, out_.result);
    probes_->show({beat.warp->operands, 0, beat.first_lane, result, beat.warp->result,
                   out_.predicate << beat.first_lane, beat.warp->predicate});
  }

  void expect(const Beat* beat, std::optional<unsigned> lane, const char* signal,
              std::uint64_t actual, std::uint64_t expected) const {
    if (actual != expected) throw model::RtlMismatch(place(beat, lane), signal, actual, expected);
  }

  model::RtlMismatch::Place place(const Beat* beat, std::optional<unsigned> lane = {}) const {
    model::RtlMismatch::Place where{.block = shape_.library, .cycle = cycle_, .lane = lane};
    if (beat == nullptr) return where;
    where.instruction = spec::disassemble(beat->warp->instruction);
    if (lane) where.instruction += describe_operands(*beat->warp, *lane);
    return where;
  }

  const model::BlockShape& shape_;
  const bool lockstep_;
  HardOperands random_;
  AluStimulus stimulus_;
  model::Cycle& cycle_;
  std::unique_ptr<model::AluBlock> rtl_;
  std::optional<model::AluTwinProbes> probes_;
  model::AluOutputs out_;
  model::AluHandshake handshake_{shape_.stages};
  std::deque<Beat> in_flight_;
  unsigned stall_odds_ = 0;  ///< Out of four.
  model::Cycle last_retired_ = 0;
};

}  // namespace

void run_block_bench(PipeKind kind, std::uint32_t seed, unsigned warps, model::RtlOptions options,
                     model::Cycle* cycle) {
  options.power_up_seed = seed % 0x7fffffff + 1;
  model::Cycle own_cycle = 0;
  BlockBench(kind, seed, options, cycle != nullptr ? *cycle : own_cycle).run(warps);
}

std::string bench_scope(PipeKind kind) {
  return fmt::format("alu.{}0", model::block_shape(kind).scope);
}

}  // namespace heddle::verify
