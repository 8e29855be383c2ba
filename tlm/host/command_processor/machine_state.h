#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace heddle::model {

/// What the core's surroundings drive. Times are in the core's cycles since power-up.
struct InterruptLines {
  bool software = false;
  bool external = false;
  std::uint64_t timer_cycle = ~std::uint64_t{0};  ///< The timer's is pending from then on.
};

/// The control and status registers (CSRs) of a RISC-V core that has machine mode only, with four
/// entries of physical memory protection (PMP) and no debug triggers.
class MachineState {
 public:
  struct Csr {
    std::string_view name;
    unsigned number;
  };
  /// The bits of a PMP entry.
  enum Permission : std::uint8_t { kRead = 1, kWrite = 2, kExecute = 4 };
  /// In `mcause`.
  static constexpr std::uint32_t kInterrupt = 1U << 31;

  explicit MachineState(std::uint64_t clock_ps) : clock_ps_(clock_ps) {}

  /// Those that hold anything. The optional others read as 0.
  static std::span<const Csr> csrs();
  /// Nothing if there is no such register.
  std::optional<std::uint32_t> read(unsigned csr) const;
  /// False if it is missing or only read.
  bool write(unsigned csr, std::uint32_t value);

  /// The interrupts that are pending and enabled in `mie`, which end a `wfi`.
  std::uint32_t waking() const { return pending() & mie_; }
  bool timer_wakes() const { return (mie_ & kTimer) != 0; }
  bool takes_interrupts() const { return enabled_ && mie_ != 0; }
  /// The `mcause` of the interrupt to take before the next instruction.
  std::optional<std::uint32_t> interrupt() const;

  /// 0 while the firmware has given none.
  std::uint32_t handler() const { return mtvec_ & ~3U; }
  /// Both return where to go on.
  std::uint32_t enter_trap(std::uint32_t cause, std::uint32_t pc, std::uint32_t value);
  std::uint32_t leave_trap();

  bool allows(std::uint32_t address, Permission permission) const;

  InterruptLines lines;
  std::uint64_t cycle = 0;
  std::uint64_t retired = 0;

 private:
  static constexpr std::uint32_t kSoftware = 1 << 3, kTimer = 1 << 7, kExternal = 1 << 11;
  static constexpr unsigned kPmpEntries = 4;

  std::uint32_t pending() const {
    return (lines.software ? kSoftware : 0) | (cycle >= lines.timer_cycle ? kTimer : 0) |
           (lines.external ? kExternal : 0);
  }
  void write_pmp_address(unsigned entry, std::uint32_t value);
  void write_pmp_settings(std::uint32_t value);
  std::uint32_t pmp_setting(unsigned entry) const { return pmp_settings_ >> 8 * entry & 0xff; }
  bool pmp_matches(unsigned entry, std::uint32_t word_number) const;

  std::uint64_t clock_ps_;
  bool enabled_ = false;      ///< mstatus.MIE
  bool was_enabled_ = false;  ///< mstatus.MPIE
  std::uint32_t mie_ = 0, mtvec_ = 0, mscratch_ = 0, mepc_ = 0, mcause_ = 0, mtval_ = 0;
  std::uint64_t cycle_offset_ = 0, retired_offset_ = 0;
  std::uint32_t pmp_settings_ = 0;
  std::array<std::uint32_t, kPmpEntries> pmp_addresses_{};
};

}  // namespace heddle::model
