#include <map>
#include <utility>

#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler::ir {
namespace {

void copy_words(const Words& to, const Words& from, const Place& place, Block& block) {
  for (std::size_t i = 0; i < to.size(); ++i) {
    if (to[i].is_value())
      block.code.push_back(copy(to[i], i < from.size() ? from[i] : kZero, place));
  }
}

/// Appends `callee`'s blocks in place of `call`. They return to the block that comes after them.
void append_body(Function& function, const Function& callee, const Instruction& call,
                 std::uint32_t frame) {
  const std::uint32_t first_value = function.values;
  const BlockId first_block = function.blocks.size();
  function.values += callee.values;
  for (const Block& original : callee.blocks) {
    Block& block = function.blocks.emplace_back();
    for (const BlockId to : original.successors) block.successors.push_back(first_block + to);
    for (Instruction in : original.code) {
      for_each_use(in, [&](Operand& use) { use.value += first_value; });
      for_each_result(in, [&](Operand& result) { result.value += first_value; });
      for_each_source(in, [&](Operand& word) { word.value += word.is(Kind::kFrame) ? frame : 0; });
      if (in.place.ptx_line == 0) in.place = call.place;
      if (in.opcode == Opcode::kCal) in.c = call.c;

      if (in.opcode == Opcode::kNop) {
        copy_words(in.d, call.a, in.place, block);
      } else if (in.opcode == Opcode::kRet) {
        copy_words(call.d, in.a, in.place, block);
        block.code.push_back({.opcode = Opcode::kBra, .place = in.place});
        block.successors = {static_cast<BlockId>(first_block + callee.blocks.size())};
      } else {
        block.code.push_back(std::move(in));
      }
    }
  }
}

}  // namespace

void inline_calls(Function& function,
                  const std::function<const Function*(std::uint32_t callee)>& body_for) {
  // Copies of one callee never run at once, so they share a part of the frame.
  std::map<const Function*, std::uint32_t> frames;
  const BlockId original_blocks = function.blocks.size();
  for (BlockId id = 0; id < original_blocks; ++id) {
    Block original = std::exchange(function.blocks[id], {});
    BlockId current = id;
    for (Instruction& in : original.code) {
      const bool is_direct = in.opcode == Opcode::kCal && in.b[0].is(Kind::kFunction);
      const Function* callee = is_direct ? body_for(in.b[0].value) : nullptr;
      if (callee == nullptr) {
        function.blocks[current].code.push_back(std::move(in));
        continue;
      }
      if (!frames.contains(callee)) {
        frames[callee] =
            function.allocate_frame(callee->frame_bytes, callee->frame_alignment).value;
      }
      function.blocks[current].code.push_back({.opcode = Opcode::kBra, .place = in.place});
      function.blocks[current].successors = {static_cast<BlockId>(function.blocks.size())};
      append_body(function, *callee, in, frames[callee]);
      current = function.blocks.size();
      function.blocks.emplace_back();
    }
    function.blocks[current].successors = std::move(original.successors);
  }
  tidy_flow(function);
}

}  // namespace heddle::compiler::ir
