#include "firmware/compiler/ptx/special_registers.h"

#include "rtl/spec/launch.h"

namespace heddle::compiler::ptx {
namespace {

using spec::Special;

std::optional<Value> read_axis(Emitter& emit, std::string_view name, std::size_t axis) {
  const auto native = [&](Special x) {
    return emit.special(static_cast<Special>(static_cast<std::size_t>(x) + axis));
  };
  if (name == "%tid") return native(Special::kTidX);
  if (name == "%ctaid") return native(Special::kCtaidX);
  if (name == "%ntid") return launch_constant(offsetof(heddle_launch_constants, block) + 4 * axis);
  if (name == "%nctaid") return launch_constant(offsetof(heddle_launch_constants, grid) + 4 * axis);
  return std::nullopt;
}

}  // namespace

Value launch_constant(std::size_t offset, unsigned words) {
  Value value;
  while (value.size() < words)
    value.append(ir::constant(HEDDLE_BANK_LAUNCH, offset + 4 * value.size()));
  return value;
}

std::optional<Value> read_special_register(Emitter& emit, std::string_view name,
                                           std::string_view selector) {
  static constexpr std::pair<std::string_view, Special> kNative[] = {
      {"%laneid", Special::kLaneid},
      {"%warpid", Special::kWarpid},
      {"%smid", Special::kSmid},
      {"%nwarpid", Special::kNwarpid},
      {"%nsmid", Special::kNsmid},
      {"%lanemask_eq", Special::kLanemaskEq},
      {"%lanemask_lt", Special::kLanemaskLt},
      {"%lanemask_le", Special::kLanemaskLe},
      {"%lanemask_gt", Special::kLanemaskGt},
      {"%lanemask_ge", Special::kLanemaskGe},
      {"%clock", Special::kClock},
      {"%clock64", Special::kClock64},
      {"%globaltimer", Special::kTimer64},
      {"%globaltimer_lo", Special::kTimer64}};
  // The fourth element of a size or an index is unused.
  if (selector == "w" && read_axis(emit, name, 0)) return 0;
  if (selector == "x" || selector == "y" || selector == "z") {
    return read_axis(emit, name, selector[0] - 'x');
  }
  if (!selector.empty()) return std::nullopt;
  for (const auto& [known, special] : kNative) {
    if (known == name) return emit.special(special);
  }
  if (name == "%clock_hi") return emit.special(Special::kClock64)[1];
  if (name == "%globaltimer_hi") return emit.special(Special::kTimer64)[1];
  if (name == "%dynamic_smem_size") {
    return launch_constant(offsetof(heddle_launch_constants, dynamic_shared_bytes));
  }
  for (unsigned i = 0; i < std::extent_v<decltype(heddle_environment::registers)>; ++i) {
    if (name == "%envreg" + std::to_string(i)) return ir::constant(HEDDLE_BANK_ENVIRONMENT, 4 * i);
  }
  return std::nullopt;
}

}  // namespace heddle::compiler::ptx
