#include "firmware/compiler/ptx/routines.h"

namespace heddle::compiler::ptx {

Value Routines::compute(Emitter& emit, const Value& a, const Value& b, const Sequence& sequence) {
  if (written_out_++ < kMostWrittenOut) return sequence(emit, a, b);
  ir::Words arguments = a.words();
  for (const ir::Operand word : b.words()) arguments.push_back(word);

  const std::string_view opcode = emit.place().opcode;
  const auto [entry, is_new] = numbers_.try_emplace(opcode, kFirstNumber + bodies_.size());
  if (is_new) {
    Emitter routine(std::string(opcode), false, emit.target());
    routine.set_place(emit.place());
    const ir::Words received = routine.receive_parameters(arguments.size());
    const std::span words(received);
    const Value result =
        sequence(routine, Value(words.first(a.size())), Value(words.subspan(a.size())));
    routine.emit({.opcode = Opcode::kRet, .a = result.resized(a.size()).words()});
    bodies_.push_back(routine.finish());
  }
  const Value result = emit.new_value(a.size());
  emit.call(ir::operand(ir::Kind::kFunction, entry->second), std::move(arguments), result.words());
  return result;
}

}  // namespace heddle::compiler::ptx
