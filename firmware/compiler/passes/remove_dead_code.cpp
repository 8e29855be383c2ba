#include <algorithm>

#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler::ir {
namespace {

void drop_unread_channels(Instruction& in) {
  auto tex = in.get<spec::TexModifiers>();
  const auto is_none = [](Operand word) { return word.is_none(); };
  while (in.d.size() > 1 && std::all_of(in.d.begin() + in.d.size() / 2, in.d.end(), is_none)) {
    in.d.resize(in.d.size() / 2);
    tex.channels = in.d.size() == 1 ? spec::Channels::kX : spec::Channels::kXy;
  }
  in.modifiers = tex.pack();
}

}  // namespace

void remove_dead_code(Function& function) {
  std::vector<const Instruction*> definitions(function.values), work;
  for (const Block& block : function.blocks) {
    for (const Instruction& phi : block.phis) definitions[phi.d[0].value] = &phi;
    for (const Instruction& in : block.code) {
      for_each_result(in, [&](Operand result) { definitions[result.value] = &in; });
      if (has_effect(in)) work.push_back(&in);
    }
  }

  std::vector<bool> needed(function.values);
  while (!work.empty()) {
    const Instruction& in = *work.back();
    work.pop_back();
    for_each_use(in, [&](Operand use) {
      if (!needed[use.value]) work.push_back(definitions[use.value]);
      needed[use.value] = true;
    });
  }

  for (Block& block : function.blocks) {
    std::erase_if(block.phis, [&](const Instruction& phi) { return !needed[phi.d[0].value]; });
    for (Instruction& in : block.code) {
      for_each_result(in, [&](Operand& result) {
        if (!needed[result.value]) result = {};
      });
      if (in.opcode == Opcode::kTex) drop_unread_channels(in);
    }
    std::erase_if(block.code,
                  [&](const Instruction& in) { return !has_result(in) && !has_effect(in); });
  }
}

}  // namespace heddle::compiler::ir
