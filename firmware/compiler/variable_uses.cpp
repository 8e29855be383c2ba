// A front end assigns most registers once, so all the assignments to one are taken together.
#include "firmware/compiler/variable_uses.h"

#include <utility>
#include <vector>

namespace heddle::compiler {

using spec::Provenance;

void find_variable_uses(const ir::Function& function, VariableUses& uses) {
  std::vector<Provenance> values(function.values);
  const auto of = [&](const ir::Words& words) -> Provenance {
    const ir::Operand word = words.empty() ? ir::Operand{} : words[0];
    if (word.is(ir::Kind::kVariable)) return {Provenance::Kind::kPointer, word.value};
    return word.is(ir::Kind::kRegister) ? values[word.value]
                                        : Provenance{Provenance::Kind::kNumber};
  };

  std::vector<const ir::Instruction*> work, accesses;
  std::vector<std::vector<const ir::Instruction*>> readers(function.values);
  for (const ir::Block& block : function.blocks) {
    for (const ir::Instruction& in : block.code) {
      work.push_back(&in);
      ir::for_each_use(in, [&](ir::Operand word) { readers[word.value].push_back(&in); });
      if (spec::info(in.opcode).unit == spec::Unit::kMemory) accesses.push_back(&in);
    }
  }
  for (std::size_t done = 0; done < work.size(); ++done) {
    const ir::Instruction& in = *work[done];
    const Provenance result =
        spec::provenance_of_result(in.opcode, in.modifiers, of(in.a), of(in.b), of(in.c));
    for (const ir::Operand word : in.d) {
      if (!word.is(ir::Kind::kRegister)) continue;
      Provenance& value = values[word.value];
      if (const Provenance before = std::exchange(value, value.either(result)); before != value)
        work.insert(work.end(), readers[word.value].begin(), readers[word.value].end());
    }
  }
  for (const ir::Instruction* in : accesses) {
    if (in->place.ptx_line == 0) continue;
    Provenance& use = uses[in->place.ptx_line];
    use = use.either(of(in->a));
  }
}

}  // namespace heddle::compiler
