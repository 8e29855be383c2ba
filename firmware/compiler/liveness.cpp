#include "firmware/compiler/liveness.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "firmware/compiler/flow.h"
#include "firmware/compiler/limits.h"

namespace heddle::compiler::ir {
namespace {

/// What blocks do with one value.
struct Mentions {
  std::vector<BlockId> written_in, read_on_entry, read_on_exit;
};

void add_once(std::vector<std::uint32_t>& list, std::uint32_t element) {
  if (list.empty() || list.back() != element) list.push_back(element);
}

}  // namespace

Liveness::Liveness(const Function& function)
    : in(function.blocks.size()), out(in.size()), kinds(function.values) {
  // Most values never leave their block, and cost only a note of where they were last written.
  std::vector<Mentions> mentions(function.values);
  std::vector<BlockId> last_written(function.values, kNoBlock);
  for (BlockId id = 0; id < in.size(); ++id) {
    const Block& block = function.blocks[id];
    const auto write = [&](Operand result) {
      kinds[result.value] = result.kind;
      const BlockId before = std::exchange(last_written[result.value], id);
      if (before != kNoBlock && before != id) mentions[result.value].written_in.push_back(before);
    };
    for (const Instruction& phi : block.phis) {
      write(phi.d[0]);
      for (std::size_t i = 0; i < phi.a.size(); ++i) {
        if (phi.a[i].is_value())
          mentions[phi.a[i].value].read_on_exit.push_back(block.predecessors[i]);
      }
    }
    for (const Instruction& instruction : block.code) {
      for_each_use(instruction, [&](Operand use) {
        kinds[use.value] = use.kind;
        if (last_written[use.value] != id) add_once(mentions[use.value].read_on_entry, id);
      });
      for_each_result(instruction, write);
    }
  }

  constexpr ValueId kNoValue = ~ValueId{0};
  std::vector<ValueId> writes(in.size(), kNoValue);
  std::uint64_t total = 0;
  for (ValueId value = 0; value < function.values; ++value) {
    std::vector<BlockId>& entries = mentions[value].read_on_entry;
    for (const BlockId id : mentions[value].written_in) writes[id] = value;
    const auto live_out = [&](BlockId id) {
      add_once(out[id], value);
      if (writes[id] != value && last_written[value] != id) entries.push_back(id);
    };
    for (const BlockId id : mentions[value].read_on_exit) live_out(id);
    while (!entries.empty()) {
      const BlockId id = entries.back();
      entries.pop_back();
      if (!in[id].empty() && in[id].back() == value) continue;
      in[id].push_back(value);
      if (++total > kMaxLiveValues) {
        throw KernelRefused(
            fmt::format("keeps too much live: its blocks start with more than {} values in all",
                        kMaxLiveValues));
      }
      for (const BlockId from : function.blocks[id].predecessors) live_out(from);
    }
  }
}

LiveRanges::LiveRanges(const Function& function) : segments(function.values) {
  Liveness liveness(function);
  kinds = std::move(liveness.kinds);
  for (const Block& block : function.blocks) positions += 2 * block.code.size();

  // Going backward, a value is live while its latest segment reaches the start of the block.
  std::uint32_t position = positions;
  for (BlockId id = function.blocks.size(); id-- > 0;) {
    const std::vector<Instruction>& code = function.blocks[id].code;
    const std::uint32_t start = position - 2 * code.size();
    const auto live_until = [&](ValueId value, std::uint32_t to) -> Segment& {
      std::vector<Segment>& list = segments[value];
      if (list.empty() || list.back().from > to) list.push_back({start, to});
      list.back().from = start;
      return list.back();
    };
    for (const ValueId value : liveness.out[id]) live_until(value, position);
    for (auto in = code.rbegin(); in != code.rend(); ++in) {
      position -= 2;
      for_each_result(
          *in, [&](Operand result) { live_until(result.value, position + 2).from = position + 1; });
      for_each_use(*in, [&](Operand use) { live_until(use.value, position + 1); });
    }
  }
  for (std::vector<Segment>& list : segments) std::ranges::reverse(list);
}

}  // namespace heddle::compiler::ir
