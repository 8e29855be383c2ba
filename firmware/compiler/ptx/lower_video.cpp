// The video instructions: scalar, 2-way and 4-way.
#include <fmt/core.h>

#include <algorithm>

#include "firmware/compiler/ptx/bit_fields.h"
#include "firmware/compiler/ptx/lowering.h"

namespace heddle::compiler::ptx {
namespace {

using spec::SecondOp;
using spec::Select;
using spec::SimdOp;
using spec::VideoOp;

bool take_signedness(Lowering& in) { return in.take_type({kU32, kS32}).is_signed(); }

/// The operand without the selector that its instruction has already read.
Operand bare(Operand operand) {
  operand.selector = {};
  return operand;
}

[[noreturn]] void refuse_selector(const Lowering& in, const Operand& operand) {
  in.refuse(fmt::format("'.{}' is not one of its selectors", operand.selector));
}

Select part_of(Lowering& in, std::size_t index) {
  static constexpr std::array<std::string_view, 7> kParts = {"",   "b0", "b1", "b2",
                                                             "b3", "h0", "h1"};
  const auto found = std::find(kParts.begin(), kParts.end(), in.operand(index).selector);
  if (found == kParts.end()) refuse_selector(in, in.operand(index));
  return static_cast<Select>(found - kParts.begin());
}

template <VideoOp kOp>
void lower_scalar(Lowering& in) {
  spec::VideoModifiers how{kOp, part_of(in, 1), part_of(in, 2)};
  how.d_signed = kOp != VideoOp::kSet && take_signedness(in);
  how.a_signed = take_signedness(in);
  how.b_signed = take_signedness(in);
  how.sat = kOp != VideoOp::kSet && in.take("sat");
  if (kOp == VideoOp::kSet) how.compare = take_integer_relation(in);
  if (kOp == VideoOp::kShl || kOp == VideoOp::kShr) how.b_signed = in.take_one({"clamp", "wrap"});
  if (const Select merged = part_of(in, 0); merged != Select::kW) {
    how.second =
        static_cast<SecondOp>(static_cast<int>(SecondOp::kToB0) + static_cast<int>(merged) - 1);
  } else {
    how.second = in.take_any<SecondOp>({"", "add", "min", "max"}).value_or(SecondOp::kNone);
  }
  const Sources sources{in.read(bare(in.operand(1)), kB32), in.read(bare(in.operand(2)), kB32),
                        how.second == SecondOp::kNone ? 0 : in.read(3, kB32)};
  in.write(bare(in.operand(0)), kB32, in.emit.compute({Opcode::kVideo, how}, sources));
}

void lower_multiply_add(Lowering& in) {
  spec::VmadModifiers how{part_of(in, 1), part_of(in, 2)};
  take_signedness(in);  // The result's follows from the operands and their signs.
  how.a_signed = take_signedness(in);
  how.b_signed = take_signedness(in);
  how.neg = in.operand(1).is_negated != in.operand(2).is_negated;
  how.neg_c = in.operand(3).is_negated;
  how.plus_one = in.take("po");
  how.scale = in.take_any<spec::Scale>({"", "shr7", "shr15"}).value_or(spec::Scale::kNone);
  how.sat = in.take("sat");
  const auto read = [&](Operand source) {
    source.is_negated = false;
    return in.read(source, kB32);
  };
  const Sources sources{read(bare(in.operand(1))), read(bare(in.operand(2))), read(in.operand(3))};
  in.write(kB32, in.emit.compute({Opcode::kVmad, how}, sources));
}

/// The digits of a selector such as `.b3210`, each below `limit`.
std::vector<unsigned> selector_digits(Lowering& in, std::size_t index, bool halves,
                                      unsigned limit) {
  const Operand& operand = in.operand(index);
  if (operand.selector.size() < 2 || operand.selector[0] != (halves ? 'h' : 'b'))
    refuse_selector(in, operand);
  std::vector<unsigned> digits(operand.selector.begin() + 1, operand.selector.end());
  for (unsigned& digit : digits) {
    if ((digit -= '0') >= limit) refuse_selector(in, operand);
  }
  return digits;
}

/// Operand 1 or 2, whose selector picks each part from the two of them together.
Value gather_parts(Lowering& in, std::size_t index, bool halves) {
  if (in.operand(index).selector.empty()) return in.read(index, kB32);
  const unsigned parts = halves ? 2 : 4;
  const std::vector<unsigned> digits = selector_digits(in, index, halves, 2 * parts);
  if (digits.size() != parts) refuse_selector(in, in.operand(index));
  std::uint32_t bytes = 0;
  for (const unsigned digit : digits)
    bytes = halves ? bytes << 8 | (0x22 * digit + 0x10) : bytes << 4 | digit;
  const Value a = in.read(bare(in.operand(1)), kB32), b = in.read(bare(in.operand(2)), kB32);
  return bytes == 0x3210 ? a : bytes == 0x7654 ? b : permute_bytes(in.emit, a, b, bytes);
}

template <SimdOp kOp>
void lower_simd(Lowering& in) {
  spec::VsimdModifiers how{kOp, in.opcode().ends_with('2')};
  const unsigned parts = how.halves ? 2 : 4;
  how.d_signed = kOp != SimdOp::kSet && take_signedness(in);
  how.a_signed = take_signedness(in);
  how.b_signed = take_signedness(in);
  how.accumulate = in.take("add");
  how.sat = kOp != SimdOp::kSet && !how.accumulate && in.take("sat");
  if (kOp == SimdOp::kSet) how.compare = take_integer_relation(in);
  if (in.operand(0).selector.empty()) {
    how.mask = (1U << parts) - 1;
  } else {
    for (const unsigned digit : selector_digits(in, 0, how.halves, parts)) how.mask |= 1U << digit;
  }
  const Sources sources{gather_parts(in, 1, how.halves), gather_parts(in, 2, how.halves),
                        in.read(3, kB32)};
  in.write(bare(in.operand(0)), kB32, in.emit.compute({Opcode::kVsimd, how}, sources));
}

constexpr Rule kRules[] = {
    {"vadd", lower_scalar<VideoOp::kAdd>},
    {"vsub", lower_scalar<VideoOp::kSub>},
    {"vabsdiff", lower_scalar<VideoOp::kAbsdiff>},
    {"vmin", lower_scalar<VideoOp::kMin>},
    {"vmax", lower_scalar<VideoOp::kMax>},
    {"vshl", lower_scalar<VideoOp::kShl>},
    {"vshr", lower_scalar<VideoOp::kShr>},
    {"vset", lower_scalar<VideoOp::kSet>},
    {"vmad", lower_multiply_add},
    {"vadd2", lower_simd<SimdOp::kAdd>},
    {"vadd4", lower_simd<SimdOp::kAdd>},
    {"vsub2", lower_simd<SimdOp::kSub>},
    {"vsub4", lower_simd<SimdOp::kSub>},
    {"vabsdiff2", lower_simd<SimdOp::kAbsdiff>},
    {"vabsdiff4", lower_simd<SimdOp::kAbsdiff>},
    {"vmin2", lower_simd<SimdOp::kMin>},
    {"vmin4", lower_simd<SimdOp::kMin>},
    {"vmax2", lower_simd<SimdOp::kMax>},
    {"vmax4", lower_simd<SimdOp::kMax>},
    {"vavrg2", lower_simd<SimdOp::kAvrg>},
    {"vavrg4", lower_simd<SimdOp::kAvrg>},
    {"vset2", lower_simd<SimdOp::kSet>},
    {"vset4", lower_simd<SimdOp::kSet>},
};

}  // namespace

Rules video_rules() { return kRules; }

}  // namespace heddle::compiler::ptx
