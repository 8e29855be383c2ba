#include <algorithm>
#include <bitset>
#include <cstddef>
#include <utility>

#include "firmware/compiler/abi.h"
#include "firmware/compiler/liveness.h"
#include "firmware/compiler/passes/instructions.h"
#include "firmware/compiler/passes/passes.h"
#include "rtl/spec/round_up.h"

namespace heddle::compiler::ir {
namespace {

using RegisterSet = std::bitset<kFirstPredicate>;

constexpr Operand physical(std::uint32_t number) { return operand(Kind::kRegister, number); }

/// What lives through each call, from the last call to the first.
std::vector<RegisterSet> find_survivors(const Function& function) {
  const Liveness liveness(function);
  std::vector<RegisterSet> survivors;
  for (BlockId id = function.blocks.size(); id-- > 0;) {
    RegisterSet live;
    const auto mark = [&](ValueId value, bool is_live) {
      if (value < kFirstPredicate) live[value] = is_live;
    };
    for (const ValueId value : liveness.out[id]) mark(value, true);
    const std::vector<Instruction>& code = function.blocks[id].code;
    for (auto in = code.rbegin(); in != code.rend(); ++in) {
      for_each_result(*in, [&](Operand result) { mark(result.value, false); });
      if (in->opcode == Opcode::kCal) survivors.push_back(live);
      for_each_use(*in, [&](Operand use) { mark(use.value, true); });
    }
  }
  return survivors;
}

class CallExpander {
 public:
  explicit CallExpander(Function& function)
      : function_(function), survivors_(find_survivors(function)) {
    std::size_t most = 0;
    for (const RegisterSet& set : survivors_) most = std::max(most, set.count());
    save_area_ = function.allocate_frame(4 * most, 4).value;
    function.frame_bytes = round_up(function.frame_bytes, kFrameAlignment);
    if (function.uses_alloca) function.frame_bytes += kLinkBytes;
  }

  void run(bool check_stack) {
    if (check_stack && !function_.is_kernel && function_.frame_bytes != 0) {
      place_ = function_.blocks[0].code[0].place;
      emit_stack_check();
    }
    bool is_first = true;
    for (Block& block : function_.blocks) {
      for (Instruction& in : block.code) {
        place_ = in.place;
        const bool holds_parameters = std::exchange(is_first, false);
        if (in.opcode == Opcode::kCal) {
          expand_call(in);
        } else if (in.opcode == Opcode::kNop) {
          if (holds_parameters) move_at_once(in.d, argument_registers(in.d.size()));
        } else {
          if (in.opcode == Opcode::kRet) {
            move_at_once(argument_registers(in.a.size()), in.a);
            in.a.clear();
          }
          code_.push_back(std::move(in));
        }
      }
      block.code = std::exchange(code_, {});
    }
  }

 private:
  static Words argument_registers(std::size_t count) {
    Words words(count);
    for (std::size_t i = 0; i < count; ++i) words[i] = physical(abi::kFirstArgument + i);
    return words;
  }

  void emit_stack_check() {
    const Operand end = physical(abi::kTargetRegister),
                  overflows = operand(Kind::kPredicate, kFirstPredicate);
    const Operand limit =
        constant(HEDDLE_BANK_LAUNCH, offsetof(heddle_launch_constants, local_bytes));
    code_.push_back(add(end, frame_base(function_), immediate(function_.frame_bytes), place_));
    code_.push_back(compare(overflows, end, spec::IntCompare::kGt, limit, place_));
    code_.push_back({.opcode = Opcode::kTrap,
                     .modifiers = spec::TrapModifiers{spec::Trap::kStackOverflow}.pack(),
                     .guard = overflows,
                     .place = place_});
  }

  void expand_call(const Instruction& call) {
    const RegisterSet saved = survivors_.back();
    survivors_.pop_back();
    const auto transfer = [&](auto make) {
      for (std::uint32_t number = 0, offset = save_area_; number < saved.size(); ++number) {
        if (!saved[number]) continue;
        code_.push_back(make({physical(number)}, frame_base(function_), offset, place_));
        offset += 4;
      }
    };
    transfer(local_store);

    Words to = argument_registers(call.a.size()), from = call.a;
    Operand callee = call.b[0];
    if (!callee.is(Kind::kFunction)) {
      from.push_back(callee);
      callee = to.emplace_back(physical(abi::kTargetRegister));
    }
    const Operand stack = physical(abi::kStackRegister);
    const bool follows_alloca = !call.c.empty();
    if (follows_alloca) {
      if (!function_.is_kernel) code_.push_back(local_store({stack}, call.c[0], 0, place_));
      from.push_back(call.c[0]);
      to.push_back(stack);
    }
    move_at_once(to, from);
    const std::uint32_t step = follows_alloca ? kLinkBytes : function_.frame_bytes;
    if (function_.is_kernel || step != 0) {
      code_.push_back(
          add(stack, follows_alloca ? stack : frame_base(function_), immediate(step), place_));
    }
    code_.push_back({.opcode = Opcode::kCal, .b = {callee}, .place = place_});
    if (!function_.is_kernel && step != 0) {
      code_.push_back(follows_alloca ? local_load({stack}, stack, -step, place_)
                                     : add(stack, stack, immediate(-step), place_));
    }
    move_at_once(call.d, argument_registers(call.d.size()));
    transfer(local_load);
  }

  /// Copies as if every source were read before any register is written.
  void move_at_once(const Words& to, const Words& from) {
    struct Move {
      Operand to, from;
    };
    std::vector<Move> moves;
    for (std::size_t i = 0; i < to.size(); ++i) moves.push_back({to[i], from[i]});
    for (;;) {
      std::erase_if(moves,
                    [](const Move& move) { return move.to.is_none() || move.to == move.from; });
      if (moves.empty()) return;
      const auto free = std::ranges::find_if(moves, [&](const Move& move) {
        return std::ranges::count(moves, move.to, &Move::from) == 0;
      });
      if (free != moves.end()) {
        code_.push_back(copy(free->to, free->from, place_));
        moves.erase(free);
        continue;
      }
      // Only cycles are left, and no register is free: exchange two.
      const auto [x, y] = moves[0];
      for (const Operand result : {x, y, x})
        code_.push_back(logic(result, x, spec::Logic::kXor, y, place_));
      for (Move& move : moves) move.from = move.from == x ? y : move.from == y ? x : move.from;
    }
  }

  Function& function_;
  std::vector<RegisterSet> survivors_;
  std::uint32_t save_area_ = 0;
  std::vector<Instruction> code_;
  Place place_;
};

}  // namespace

void expand_calls(Function& function, bool check_stack) { CallExpander(function).run(check_stack); }

}  // namespace heddle::compiler::ir
