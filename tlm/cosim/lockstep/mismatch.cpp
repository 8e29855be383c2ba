#include "tlm/cosim/lockstep/mismatch.h"

#include <fmt/core.h>

namespace heddle::model {
namespace {

std::string describe(const RtlMismatch::Place& place, const std::string& cause) {
  std::string text = fmt::format("RTL mismatch at cycle {}, SM {}", place.cycle, place.sm);
  if (place.warp) text += fmt::format(", warp {}", *place.warp);
  if (place.lane) text += fmt::format(", lane {}", *place.lane);
  text += fmt::format(", in {}: {}", place.block, cause);
  if (!place.instruction.empty()) text += "\n  instruction: " + place.instruction;
  if (place.pc) text += fmt::format("  (pc {:#x})", *place.pc);
  return text;
}

}  // namespace

RtlMismatch::RtlMismatch(const Place& place, const std::string& signal, std::uint64_t actual,
                         std::uint64_t expected, const std::string& judge)
    : RtlMismatch(place,
                  fmt::format("{}: RTL {:#010x}, {} {:#010x}", signal, actual, judge, expected)) {
  signal_ = signal;
}

RtlMismatch::RtlMismatch(const Place& place, const std::string& cause)
    : std::runtime_error(describe(place, cause)), place_(place) {}

RtlMismatch::RtlMismatch(const Place& place, const std::string& cause, const RtlMismatch& symptom)
    : std::runtime_error(describe(place, cause) + "\n  it showed as an " + symptom.what()),
      place_(place),
      signal_(symptom.signal_) {}

}  // namespace heddle::model
