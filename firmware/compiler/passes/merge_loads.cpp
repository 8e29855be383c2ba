#include <algorithm>
#include <span>
#include <utility>

#include "firmware/compiler/passes/facts.h"
#include "firmware/compiler/passes/instructions.h"
#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler::ir {
namespace {

/// Before this compute capability, shared memory serves a wide load as so many narrow ones.
constexpr std::uint32_t kFirstWideSharedLoads = 20;
/// How far a load may move up, which keeps its register so much longer.
constexpr std::size_t kReach = 32;

bool is_shared_word_load(const Instruction& in) {
  return in.opcode == Opcode::kLd &&
         in.modifiers ==
             spec::LdModifiers{.space = spec::Space::kShared, .size = spec::Size::kB32}.pack();
}

/// Widens the first instruction if the others load all its neighbours, and clears their results.
bool widen(std::span<Instruction> code, std::uint32_t words, const Facts& facts) {
  Instruction& first = code[0];
  if (facts.alignment(first.a[0]) < 4 * words || first.b[0].value % 4 != 0) return false;
  const std::uint32_t start = first.b[0].value & -(4 * words);
  std::vector<Instruction*> parts(words);
  for (Instruction& in : code.first(std::min(code.size(), kReach))) {
    if (has_effect(in)) break;
    if (!is_shared_word_load(in) || in.a != first.a || !has_result(in)) continue;
    const std::uint32_t offset = in.b[0].value - start;
    if (offset % 4 == 0 && offset / 4 < words && parts[offset / 4] == nullptr)
      parts[offset / 4] = &in;
  }
  if (std::ranges::count(parts, nullptr) != 0) return false;
  Words results;
  for (Instruction* part : parts) results.push_back(std::exchange(part->d[0], {}));
  first.modifiers =
      spec::LdModifiers{.space = spec::Space::kShared, .size = size_of(results)}.pack();
  first.d = results;
  first.b[0].value = start;
  return true;
}

}  // namespace

void merge_loads(Function& function, const Target& target) {
  if (target.capability < kFirstWideSharedLoads) return;
  Facts facts(function, target);
  for (Block& block : function.blocks) {
    for (std::size_t i = 0; i < block.code.size(); ++i) {
      const std::span rest = std::span(block.code).subspan(i);
      if (is_shared_word_load(rest[0]) && has_result(rest[0]) && !widen(rest, 4, facts))
        widen(rest, 2, facts);
      facts.learn(rest[0]);
    }
    std::erase_if(block.code,
                  [](const Instruction& in) { return is_shared_word_load(in) && !has_result(in); });
  }
}

}  // namespace heddle::compiler::ir
