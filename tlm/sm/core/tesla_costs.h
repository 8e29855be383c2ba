#pragma once

#include <bitset>

#include "tlm/semantics/operation.h"

namespace heddle::model {

/// What one warp's instructions would have cost the lanes in Tesla's instruction set, beyond the
/// turn that an arithmetic one takes anyway.
///
/// There one source of an arithmetic instruction could lie in shared memory, so a load of it takes
/// no turn of its own. Its first reader pays instead: a move for each such value that cannot be
/// that operand. Tesla also had no shift-and-add, and no offset in a global address.
class TeslaCosts {
 public:
  struct Cost {
    unsigned turns = 0;
    bool third_source_is_shared = false;
  };

  static bool reads_operand(const Operation& op) {
    return op.instruction.opcode == spec::Opcode::kLdc || loads_shared(op);
  }

  Cost issue(const Operation& op) {
    const spec::Instruction& in = op.instruction;
    Cost cost;
    if (unread_.any()) {
      cost.turns = take(in.a, op.a_words) + take(in.b, op.b_words) + take(in.c, op.c_words);
      take(in.d, op.d_words);
    }
    if (op.reaches_memory()) {
      cost.turns += reads_operand(op) ? 0 : 1;
      const bool global = op.unit == spec::Unit::kMemory && in.opcode != spec::Opcode::kLdc &&
                          op.access.space == spec::Space::kGlobal;
      cost.turns += global && in.immediate != 0 ? 1 : 0;
    } else if (cost.turns != 0) {
      --cost.turns;
      cost.third_source_is_shared = in.c != spec::kZeroRegister || op.c_is_constant();
    }
    if (in.opcode == spec::Opcode::kLea) ++cost.turns;
    if (loads_shared(op) && in.d != spec::kZeroRegister) {
      for (unsigned word = 0; word < op.d_words; ++word) unread_[in.d + word] = true;
    }
    return cost;
  }

 private:
  static bool loads_shared(const Operation& op) {
    return op.instruction.opcode == spec::Opcode::kLd && op.access.space == spec::Space::kShared;
  }

  /// How many of these registers were unread.
  unsigned take(unsigned first, unsigned words) {
    if (first == spec::kZeroRegister) return 0;
    unsigned count = 0;
    for (unsigned index = first; index < first + words; ++index) {
      count += unread_[index] ? 1 : 0;
      unread_[index] = false;
    }
    return count;
  }

  std::bitset<spec::kZeroRegister + 1> unread_;  ///< Loaded from shared memory.
};

}  // namespace heddle::model
