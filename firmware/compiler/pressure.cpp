#include "firmware/compiler/pressure.h"

#include <utility>

#include "firmware/compiler/flow.h"

namespace heddle::compiler::ir {

Pressures::Pressures(const Function& function, const Liveness& liveness) {
  std::vector<BlockId> read_in(function.values, kNoBlock);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const std::vector<Instruction>& code = function.blocks[id].code;
    std::vector<Pressure>& row = before.emplace_back(code.size());
    Pressure live;
    const auto read = [&](ValueId value) {
      live.add(liveness.kinds[value], std::exchange(read_in[value], id) != id);
    };
    for (const ValueId value : liveness.out[id]) read(value);
    for (std::size_t i = code.size(); i-- > 0;) {
      for_each_result(
          code[i], [&](Operand result) { live.add(result.kind, -(read_in[result.value] == id)); });
      for_each_use(code[i], [&](Operand use) { read(use.value); });
      row[i] = live;
    }
    block_peaks.push_back(std::ranges::max(row, {}, &Pressure::registers).registers);
  }
}

int Pressures::peak(BlockId first, BlockId end) const {
  return *std::max_element(block_peaks.begin() + first, block_peaks.begin() + end);
}

Residency::Residency(const Target& target, int registers) {
  constexpr std::uint32_t kFewestUsualThreads = 256;
  const std::uint32_t count = std::clamp<std::uint32_t>(registers, 1, target.registers_per_thread);
  for (std::uint32_t threads = target.threads_per_block; threads >= kFewestUsualThreads;
       threads /= 2) {
    const std::uint32_t held = spec::occupancy_of(target, {threads, count, 0}).warps_per_sm;
    refused_sizes += held == 0;
    warps += held;
  }
}

int registers_at_same_occupancy(const Target& target, int registers) {
  const Residency wanted(target, registers);
  int most = target.registers_per_thread;
  while (Residency(target, most) != wanted) --most;
  return most;
}

}  // namespace heddle::compiler::ir
