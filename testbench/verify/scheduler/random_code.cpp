#include "testbench/verify/scheduler/random_code.h"

#include <algorithm>

#include "rtl/spec/isa.h"

namespace heddle::verify {
namespace {

using enum spec::Opcode;

constexpr unsigned kPcBits = spec::kTargetField.bits;

class Writer {
 public:
  Writer(std::mt19937& random, unsigned barriers) : random_(random), barriers_(barriers) {}

  void write(RandomCode& code) {
    const std::uint32_t carry = 1U << (3 + below(kPcBits - 3));
    do {
      origin_ = ((random_() % spec::kNoJoin & -carry) | carry) - size_ / 2;
    } while (!fits(origin_));
    code.origin = origin_;
    for (unsigned index = 0; index + 1 < size_; ++index) {
      code.words.push_back(below(flow_one_in_) == 0 ? flow_word(index) : plain_word());
    }
    code.words.push_back(spec::encode({.opcode = kExit}));
  }

 private:
  std::uint32_t below(unsigned limit) { return random_() % limit; }
  bool fits(std::uint32_t pc) const { return pc < spec::kNoJoin - size_; }

  /// Random bits, so that every field of every instruction takes every value.
  std::uint64_t plain_word() {
    const auto field = [](spec::WordField place, std::uint64_t bits) {
      return bits << place.shift;
    };
    for (;;) {
      std::uint64_t word = random_();
      word = word << 32 | random_();
      const unsigned spared = spec::kZeroRegister & ~register_bits_;
      for (const spec::WordField each :
           {spec::kDField, spec::kAField, spec::kBField, spec::kCField}) {
        word = (word & ~field(each, spared)) | field(each, first_register_ & spared);
        if (below(4) == 0) word &= ~field(each, 3);  // may be a quad
      }
      if (below(guard_one_in_) != 0) word |= field(spec::kGuardField, spec::kTruePredicate);
      const spec::Opcode opcode = spec::decode(word).opcode;
      if (opcode == kIllegal ? below(illegal_one_in_) == 0
                             : spec::info(opcode).unit != spec::Unit::kControl) {
        return word;
      }
    }
  }

  std::uint64_t flow_word(unsigned index) {
    const auto near = [&] { return origin_ + std::min(index + 1 + below(12), size_ - 1); };
    spec::Instruction in{.opcode = mix_[below(mix_.size())],
                         .guard = {static_cast<std::uint8_t>(below(spec::kTruePredicate))}};
    const spec::OpcodeInfo& row = spec::info(in.opcode);
    if (row.has(spec::Operand::kTarget)) {
      in.target = below(6) == 0 ? origin_ + below(size_) : near();
      const std::uint32_t copy = in.target ^ 1U << below(kPcBits);
      if (below(4) == 0 && fits(copy)) in.target = copy;
    }
    if (row.has(spec::Operand::kJoin) && below(8) != 0) in.join = near();
    if (in.opcode == kBra) in.modifiers = below(2);
    if (in.opcode == kBar) {
      // All waiting is at one barrier, so that the flow seldom deadlocks.
      const bool waits = below(2) == 0;
      in.modifiers = spec::BarModifiers{waits ? spec::Barrier::kSync : spec::Barrier::kArrive,
                                        waits ? waiting_barrier_ : below(barriers_)}
                         .pack();
      in.form = spec::Form::kImmediate;
      in.immediate = spec::kWarpLanes * below(3);
    }
    return spec::encode(in);
  }

  /// Some seeds push far more than they pop.
  std::vector<spec::Opcode> choose_mix() {
    std::vector mix = {kBra, kBra, kBra, kBra, kBra, kBrx,  kCal, kCal,
                       kRet, kPbk, kPbk, kBrk, kBar, kExit, kBar, kMembar};
    for (const spec::Opcode opcode : {kPbk, kBrk, kCal, kRet, kMembar}) {
      if (below(3) == 0) mix.insert(mix.end(), 4, opcode);
    }
    return mix;
  }

  std::mt19937& random_;
  const unsigned barriers_;
  const unsigned size_ = 64U << below(3);
  const unsigned register_bits_ = (4U << below(6)) - 1;
  const unsigned first_register_ = below(spec::kZeroRegister + 1);
  const unsigned flow_one_in_ = 2U << below(6);
  const unsigned guard_one_in_ = 1U << 2 * below(3);
  const unsigned illegal_one_in_ = below(4) == 0 ? 100 : 5000;
  const unsigned waiting_barrier_ = below(barriers_);
  const std::vector<spec::Opcode> mix_ = choose_mix();
  std::uint32_t origin_ = 0;
};

}  // namespace

RandomCode::RandomCode(std::mt19937& random, unsigned barriers) {
  Writer(random, barriers).write(*this);
}

}  // namespace heddle::verify
