#include <algorithm>
#include <utility>

#include "firmware/compiler/abi.h"
#include "firmware/compiler/passes/instructions.h"
#include "firmware/compiler/passes/passes.h"

namespace heddle::compiler::ir {
namespace {

/// Removes and returns the words that have no register.
Words take_overflow(Words& words) {
  if (words.size() <= abi::kRegisterWords) return {};
  Words overflow(words.begin() + abi::kRegisterWords, words.end());
  words.resize(abi::kRegisterWords);
  return overflow;
}

class SignatureLowering {
 public:
  SignatureLowering(Function& function, Operand frame_size)
      : function_(function), frame_size_(frame_size) {}

  void run() {
    for (Block& block : function_.blocks) {
      for (const Instruction& in : block.code) {
        returns_overflow_ |= in.opcode == Opcode::kRet && in.a.size() > abi::kRegisterWords;
      }
    }
    for (Block& block : function_.blocks) {
      for (Instruction& in : block.code) lower(std::move(in));
      block.code = std::exchange(code_, {});
    }
    function_.frame_bytes += most_padding();
  }

 private:
  void lower(Instruction in) {
    const Place place = in.place;
    Words later_loads;
    Operand buffer = own_buffer_;
    if (in.opcode == Opcode::kNop && (in.d.size() > abi::kRegisterWords || returns_overflow_)) {
      later_loads = take_overflow(in.d);
      buffer = own_buffer_ = in.d.emplace_back(function_.new_value(Kind::kRegister));
    } else if (in.opcode == Opcode::kRet) {
      store(take_overflow(in.a), buffer, place);
    } else if (in.opcode == Opcode::kCal &&
               std::max(in.a.size(), in.d.size()) > abi::kRegisterWords) {
      const Words arguments = take_overflow(in.a);
      later_loads = take_overflow(in.d);
      buffer = function_.allocate_frame(4 * std::max(arguments.size(), later_loads.size()), 4);
      store(arguments, buffer, place);
      in.a.push_back(buffer);
    }
    emit(std::move(in));
    for (std::uint32_t i = 0; i < later_loads.size(); ++i) {
      emit(local_load({later_loads[i]}, buffer, 4 * i, place));
    }
  }

  void store(const Words& words, Operand buffer, const Place& place) {
    for (std::uint32_t i = 0; i < words.size(); ++i)
      emit(local_store({words[i]}, buffer, 4 * i, place));
  }

  void emit(Instruction in) {
    for_each_source(in, [&](Operand& word) {
      if (word.is(Kind::kFrame)) word = frame_address(word.value, in.place);
      if (word.is(Kind::kFrameEnd)) word = sum(frame_base(function_), frame_size_, in.place);
    });
    code_.push_back(std::move(in));
  }

  Operand frame_address(std::uint32_t offset, const Place& place) {
    if (function_.is_kernel) return immediate(offset);
    if (most_padding() == 0) return sum(frame_base(function_), immediate(offset), place);
    const Operand padded = sum(frame_base(function_), immediate(most_padding()), place);
    const Operand start = function_.new_value(Kind::kRegister);
    code_.push_back(
        logic(start, padded, spec::Logic::kAnd, immediate(-function_.frame_alignment), place));
    return sum(start, immediate(offset), place);
  }

  /// Variables that need more alignment than frames have start this far into the frame at most.
  std::uint32_t most_padding() const {
    return function_.is_kernel ? 0 : function_.frame_alignment - kFrameAlignment;
  }

  Operand sum(Operand a, Operand b, const Place& place) {
    const Operand result = function_.new_value(Kind::kRegister);
    code_.push_back(add(result, a, b, place));
    return result;
  }

  Function& function_;
  const Operand frame_size_;
  std::vector<Instruction> code_;
  bool returns_overflow_ = false;
  Operand own_buffer_;
};

}  // namespace

void lower_signatures(Function& function, Operand frame_size) {
  SignatureLowering(function, frame_size).run();
}

}  // namespace heddle::compiler::ir
