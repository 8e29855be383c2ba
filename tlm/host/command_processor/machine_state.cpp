#include "tlm/host/command_processor/machine_state.h"

#include <bit>
#include <utility>

#include "tlm/host/halves.h"

namespace heddle::model {
namespace {

// clang-format off
enum Number : unsigned {
  kMstatus = 0x300, kMisa = 0x301, kMie = 0x304, kMtvec = 0x305, kMstatush = 0x310,
  kMscratch = 0x340, kMepc = 0x341, kMcause = 0x342, kMtval = 0x343, kMip = 0x344,
  kPmpcfg0 = 0x3a0, kPmpaddr0 = 0x3b0,
  kMcycle = 0xb00, kMinstret = 0xb02, kCycle = 0xc00, kTime = 0xc01, kInstret = 0xc02,
  kUpperHalf = 0x80,
};
constexpr MachineState::Csr kCsrs[] = {
  {"mstatus", kMstatus}, {"misa", kMisa}, {"mie", kMie}, {"mtvec", kMtvec},
  {"mscratch", kMscratch}, {"mepc", kMepc}, {"mcause", kMcause}, {"mtval", kMtval}, {"mip", kMip},
  {"pmpcfg0", kPmpcfg0}, {"pmpaddr0", kPmpaddr0}, {"pmpaddr1", kPmpaddr0 + 1},
  {"pmpaddr2", kPmpaddr0 + 2}, {"pmpaddr3", kPmpaddr0 + 3},
  {"mcycle", kMcycle}, {"mcycleh", kMcycle + kUpperHalf},
  {"minstret", kMinstret}, {"minstreth", kMinstret + kUpperHalf},
  {"time", kTime}, {"timeh", kTime + kUpperHalf},
};
// clang-format on

/// First and last of: mstatush, mcountinhibit, event selectors, further PMP entries, triggers,
/// event counters and their upper halves, and the numbers of vendor, design and hart.
constexpr std::pair<unsigned, unsigned> kAlwaysZero[] = {
    {kMstatush, kMstatush}, {0x320, 0x320}, {0x323, 0x33f}, {0x3a1, 0x3ef},
    {0x7a0, 0x7a3},         {0xb03, 0xb1f}, {0xb83, 0xb9f}, {0xf11, 0xf15}};

constexpr std::uint32_t kEnabled = 1 << 3, kWasEnabled = 1 << 7, kWasMachineMode = 3 << 11;
constexpr std::uint32_t kRv32Imc =
    1U << 30 | 1 << ('I' - 'A') | 1 << ('M' - 'A') | 1 << ('C' - 'A');

constexpr std::uint32_t kPmpLocked = 0x80;
enum class PmpRange : std::uint8_t { kOff, kUpTo, kOneWord, kPowerOfTwo };
PmpRange range_of(std::uint32_t setting) { return static_cast<PmpRange>(setting >> 3 & 3); }

/// Makes a counter read as `half` in one half, from the next instruction on.
void set_counter(std::uint64_t& offset, std::uint64_t count, bool upper, std::uint32_t half) {
  std::uint64_t shown = count + offset;
  set_half(shown, upper, half);
  offset = shown - (count + 1);
}

}  // namespace

std::span<const MachineState::Csr> MachineState::csrs() { return kCsrs; }

std::optional<std::uint32_t> MachineState::read(unsigned csr) const {
  const bool upper = (csr & kUpperHalf) != 0;
  // clang-format off
  switch (csr >= kMcycle ? csr & ~kUpperHalf : csr) {
    case kMstatus: return (enabled_ ? kEnabled : 0) | (was_enabled_ ? kWasEnabled : 0) | kWasMachineMode;
    case kMisa: return kRv32Imc;
    case kMie: return mie_;
    case kMtvec: return mtvec_;
    case kMscratch: return mscratch_;
    case kMepc: return mepc_;
    case kMcause: return mcause_;
    case kMtval: return mtval_;
    case kMip: return pending();
    case kPmpcfg0: return pmp_settings_;
    case kMcycle: case kCycle: return half_of(cycle + cycle_offset_, upper);
    case kMinstret: case kInstret: return half_of(retired + retired_offset_, upper);
    case kTime: return half_of(cycle * clock_ps_ / 1000, upper);
    default: break;
  }
  // clang-format on
  if (csr - kPmpaddr0 < kPmpEntries) return pmp_addresses_[csr - kPmpaddr0];
  for (const auto& [first, last] : kAlwaysZero) {
    if (csr >= first && csr <= last) return 0;
  }
  return std::nullopt;
}

bool MachineState::write(unsigned csr, std::uint32_t value) {
  if (csr >= kCycle || !read(csr)) return false;
  const bool upper = (csr & kUpperHalf) != 0;
  // clang-format off
  switch (csr >= kMcycle ? csr & ~kUpperHalf : csr) {
    case kMstatus:
      enabled_ = (value & kEnabled) != 0;
      was_enabled_ = (value & kWasEnabled) != 0;
      break;
    case kMie: mie_ = value & (kSoftware | kTimer | kExternal); break;
    case kMtvec: mtvec_ = value & ~2U; break;
    case kMscratch: mscratch_ = value; break;
    case kMepc: mepc_ = value & ~1U; break;
    case kMcause: mcause_ = value; break;
    case kMtval: mtval_ = value; break;
    case kPmpcfg0: write_pmp_settings(value); break;
    case kMcycle: set_counter(cycle_offset_, cycle, upper, value); break;
    case kMinstret: set_counter(retired_offset_, retired, upper, value); break;
    default: if (csr - kPmpaddr0 < kPmpEntries) write_pmp_address(csr - kPmpaddr0, value);
  }
  // clang-format on
  return true;
}

std::optional<std::uint32_t> MachineState::interrupt() const {
  if (!enabled_) return std::nullopt;
  for (const std::uint32_t line : {kExternal, kSoftware, kTimer}) {
    if ((waking() & line) != 0) return kInterrupt | std::countr_zero(line);
  }
  return std::nullopt;
}

std::uint32_t MachineState::enter_trap(std::uint32_t cause, std::uint32_t pc, std::uint32_t value) {
  mcause_ = cause;
  mepc_ = pc;
  mtval_ = value;
  was_enabled_ = std::exchange(enabled_, false);
  const bool vectored = (mtvec_ & 1) != 0 && (cause & kInterrupt) != 0;
  return handler() + (vectored ? 4 * (cause & ~kInterrupt) : 0);
}

std::uint32_t MachineState::leave_trap() {
  enabled_ = std::exchange(was_enabled_, true);
  return mepc_;
}

void MachineState::write_pmp_settings(std::uint32_t value) {
  for (unsigned entry = 0; entry < kPmpEntries; ++entry) {
    if ((pmp_setting(entry) & kPmpLocked) != 0) continue;
    std::uint32_t setting = value >> 8 * entry & 0x9f;
    if ((setting & kRead) == 0) setting &= ~std::uint32_t{kWrite};
    pmp_settings_ ^= (pmp_setting(entry) ^ setting) << 8 * entry;
  }
}

void MachineState::write_pmp_address(unsigned entry, std::uint32_t value) {
  const std::uint32_t next = entry + 1 < kPmpEntries ? pmp_setting(entry + 1) : 0;
  const bool starts_locked_range = (next & kPmpLocked) != 0 && range_of(next) == PmpRange::kUpTo;
  if ((pmp_setting(entry) & kPmpLocked) == 0 && !starts_locked_range) pmp_addresses_[entry] = value;
}

bool MachineState::pmp_matches(unsigned entry, std::uint32_t word_number) const {
  const std::uint32_t address = pmp_addresses_[entry];
  switch (range_of(pmp_setting(entry))) {
    case PmpRange::kUpTo:
      return word_number >= (entry == 0 ? 0 : pmp_addresses_[entry - 1]) && word_number < address;
    case PmpRange::kOneWord:
      return word_number == address;
    case PmpRange::kPowerOfTwo:
      return ((word_number ^ address) & ~(address ^ (address + 1))) == 0;
    default:
      return false;
  }
}

bool MachineState::allows(std::uint32_t address, Permission permission) const {
  for (unsigned entry = 0; pmp_settings_ != 0 && entry < kPmpEntries; ++entry) {
    if (!pmp_matches(entry, address / 4)) continue;
    // Only a locked entry binds machine mode.
    return (pmp_setting(entry) & kPmpLocked) == 0 || (pmp_setting(entry) & permission) != 0;
  }
  return true;
}

}  // namespace heddle::model
