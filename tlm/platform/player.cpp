#include "tlm/platform/player.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "rtl/spec/input_error.h"
#include "tlm/host/host_interface.h"
#include "tlm/host/interface/register_words.h"
#include "tlm/host/trace_text.h"
#include "tlm/platform/platform.h"

namespace heddle::platform {
namespace {

using Kind = Tape::Kind;

/// A kernel that reads nothing but one line of host memory in so many steps waits for the driver.
constexpr unsigned kPollingSteps = 400;

bool within(std::uint32_t offset, std::uint32_t first, std::uint32_t last) {
  return first <= offset && offset <= last;
}

/// Whether a register says how fast the chip is, or which of several events came first. The ROM is
/// among them because the recorded writes to SRAM carry the firmware.
bool depends_on_timing(std::uint32_t offset) {
  return within(offset, HEDDLE_INFO_TIME_LOW, HEDDLE_INFO_TIME_HIGH) ||
         within(offset, HEDDLE_INFO_MEMORY_CLOCK_KHZ, HEDDLE_LIMIT_CAPABILITY - 1) ||
         within(offset, HEDDLE_COUNT_PACKETS, HEDDLE_COUNT_YIELDS) ||
         within(offset, HEDDLE_FAULT_RING_CHANNEL(0), HEDDLE_FAULT_RING_CHANNEL(1) - 1) ||
         within(offset, HEDDLE_SRAM(0), HEDDLE_ROM(0)) ||
         offset >= HEDDLE_CHANNEL_FAULT_DETAIL(0) || offset == HEDDLE_ROM_SIZE ||
         offset == HEDDLE_FIRMWARE_PC || offset == HEDDLE_LIMIT_SHADER_CLOCK_MHZ ||
         offset == HEDDLE_LIMIT_CONCURRENT_KERNELS || offset == HEDDLE_INTERRUPT_STATUS ||
         offset == HEDDLE_MSIX_PENDING(0);
}

}  // namespace

Player::Player(Platform& platform, const std::string& file)
    : platform_(platform), file_(file), script_(file) {}

bool Player::play() {
  for (; position_ < script_.steps.size(); ++position_) {
    const Step& step = script_.steps[position_];
    const bool is_action =
        step.kind == Kind::kRead || step.kind == Kind::kWrite || step.kind == Kind::kReset;
    if (is_action || memory_.has_stores(position_)) catch_up();
    if (memory_.has_early_stores(position_)) {
      run_until([this] { return memory_.in_step_at(position_); });
    }
    memory_.store_through(position_);

    if (step.kind == Kind::kRun) platform_.run(step.address, step.detail != 0);
    if (step.kind == Kind::kReset) platform_.reset_function();
    if (step.kind == Kind::kRead) check_read(step);
    if (step.kind == Kind::kDmaWrite && step.detail != 0) memory_.expect(position_);
    if (step.kind == Kind::kWrite) {
      platform_.write(static_cast<heddle_space>(step.detail), step.address, script_.data(step));
    }
  }
  catch_up();
  if (!run_until([this] { return !memory_.find_missing_item(); })) {
    depart(*memory_.find_missing_item());
  }
  platform_.between_steps();
  return !script_.breaks_off;
}

bool Player::run_until(const std::function<bool()>& done) {
  if (done()) return true;
  platform_.run(0, false);
  for (unsigned polling_steps = 0; !done();) {
    if (!platform_.busy() || polling_steps == kPollingSteps) return false;
    platform_.run(Platform::kStepNs, false);
    if (const std::optional<bool> polled = memory_.take_only_polled()) {
      polling_steps = *polled ? polling_steps + 1 : 0;
    }
  }
  return true;
}

void Player::catch_up() {
  if (run_until([this] { return memory_.has_caught_up(); })) return;
  const bool stopped = platform_.host_.peek(HEDDLE_INFO_STOPPED) != 0;
  if (const std::optional<std::string> wrong = memory_.find_wrong_result(stopped)) depart(*wrong);
}

void Player::check_read(const Step& step) {
  std::vector<std::byte> answer(step.data_bytes);
  std::string wrong;
  const bool agrees = run_until([&] {
    platform_.access(static_cast<heddle_space>(step.detail), step.address, answer, false);
    return (wrong = judge(step, answer)).empty();
  });
  if (!agrees && !(step.detail == HEDDLE_SPACE_BAR1 && is_read_later(step, answer))) depart(wrong);
}

std::string Player::judge(const Step& step, std::span<const std::byte> answer) const {
  for (std::size_t done = 0; done < answer.size(); done += sizeof(std::uint32_t)) {
    const std::uint32_t offset = step.address + done;
    const std::uint32_t recorded = model::word_at(script_.data(step), done),
                        word = model::word_at(answer, done);
    // Past its ID, configuration space describes the link, and not what the chip computes.
    if (word == recorded || (step.detail == HEDDLE_SPACE_CONFIG && offset != HEDDLE_PCI_ID) ||
        (step.detail == HEDDLE_SPACE_BAR0 && may_answer(offset, recorded, word))) {
      continue;
    }
    constexpr const char* kSpaces[] = {"configuration space", "BAR0", "BAR1"};
    const spec::Register* which =
        step.detail == HEDDLE_SPACE_BAR0 ? spec::find_register(offset) : nullptr;
    return fmt::format("{} reads {:#x}, and not {:#x}",
                       which != nullptr ? model::register_name(*which, offset)
                                        : fmt::format("{:#x} of {}", offset, kSpaces[step.detail]),
                       word, recorded);
  }
  return {};
}

// A register that reports progress may show more of it than the driver saw.
bool Player::may_answer(std::uint32_t offset, std::uint32_t recorded, std::uint32_t answer) const {
  const spec::Register* which = spec::find_register(offset);
  if (which == nullptr) return false;
  switch (which->offset) {
    case HEDDLE_CHANNEL_GET(0): {
      const unsigned channel = which->index_of(offset);
      const std::uint32_t put = platform_.host_.peek(HEDDLE_CHANNEL_PUT(channel));
      const std::uint32_t mask =
          (1U << platform_.host_.peek(HEDDLE_SETUP_RING_ORDER(channel)) % 32) - 1;
      return ((put - answer) & mask) <= ((put - recorded) & mask);
    }
    case HEDDLE_FIRMWARE_STATE:
      return recorded == HEDDLE_FIRMWARE_BOOTING ||
             (recorded == HEDDLE_FIRMWARE_READY && answer == HEDDLE_FIRMWARE_TRAPPED);
    case HEDDLE_CHANNEL_BUSY(0):
    case HEDDLE_INFO_ACTIVE:
    case HEDDLE_FIRMWARE_PING:
      return recorded != 0;
    case HEDDLE_INFO_STOPPED:
      return (recorded & ~answer) == 0;
    case HEDDLE_FAULT_RING_PUT:
    case HEDDLE_MEMORY_ERROR_CORRECTED:
    case HEDDLE_MEMORY_ERROR_FATAL:
      return answer > recorded;
    case HEDDLE_MEMORY_ERROR_ADDRESS_LOW:
    case HEDDLE_MEMORY_ERROR_ADDRESS_HIGH:
    case HEDDLE_CHANNEL_CAUSE(0):
    case HEDDLE_CHANNEL_FAULT_KIND(0):
    case HEDDLE_CHANNEL_PARKED(0):
    case HEDDLE_TRAP:
    case HEDDLE_LAST_MISTAKE:
      return recorded == 0;
    default:
      return depends_on_timing(which->offset);
  }
}

// A driver that polls video memory may have seen it before the chip had written it.
bool Player::is_read_later(const Step& step, std::span<const std::byte> answer) const {
  return std::any_of(
      script_.steps.begin() + position_, script_.steps.end(), [&](const Step& later) {
        return later.kind == step.kind && later.detail == step.detail &&
               later.address == step.address && std::ranges::equal(answer, script_.data(later));
      });
}

void Player::depart(const std::string& how) const {
  throw InputError(fmt::format("{}: at {} ns the chip departs from the recording: {}", file_,
                               sc_core::sc_time_stamp().value() / 1000, how));
}

}  // namespace heddle::platform
