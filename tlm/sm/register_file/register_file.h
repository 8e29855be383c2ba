#pragma once

#include <cstdint>
#include <vector>

#include "tlm/base/timeline.h"
#include "tlm/protocol/register_access.h"
#include "waveforms/probe.h"

namespace heddle::model {

struct RegisterFileConfig {
  unsigned registers = 0;  ///< Warp-wide ones.
  unsigned ports = 1;      ///< One for each scheduler, with banks of its own.
  unsigned banks = 1;      ///< A power of two.
  unsigned bank_cycles = 0;
};

/// One SM's registers; tlm/protocol/register_access.h says what a transaction means. A read holds
/// its register's bank, and its `delay` is the wait for that bank. Writes have ports of their own.
/// An address past the end gets TLM_ADDRESS_ERROR_RESPONSE.
class RegisterFile : public sc_core::sc_module, BlockingTarget {
 public:
  TargetSocket from_core{"from_core"};

  RegisterFile(const sc_core::sc_module_name& name, const RegisterFileConfig& config,
               const Timeline& timeline);

 private:
  void b_transport(tlm::tlm_generic_payload& access, sc_core::sc_time& delay) override;
  /// Any number of whole registers, with no delay.
  unsigned transport_dbg(tlm::tlm_generic_payload& access) override;
  void transport_many(tlm::tlm_generic_payload& access, sc_core::sc_time& delay);
  /// Takes the bank of a register, and returns the wait for it.
  std::uint64_t take_bank(tlm::tlm_generic_payload& access, std::size_t index,
                          std::uint64_t now_ps);
  Lanes* locate(const tlm::tlm_generic_payload& access);
  void show(const tlm::tlm_generic_payload& access, std::uint64_t wait_ps) const;

  RegisterFileConfig config_;
  const Timeline& timeline_;
  std::uint64_t bank_ps_;
  std::vector<Lanes> registers_;
  std::vector<std::uint64_t> bank_free_ps_;

  waves::Scope scope_{name()};
  waves::Bits read_register_ = scope_.bits("read_register", 16);
  waves::Bits write_register_ = scope_.bits("write_register", 16);
  waves::Bits write_lane0_ = scope_.bits("write_lane0", 32);
  waves::Bits bank_conflict_ = scope_.bits("bank_conflict", 1);
};

}  // namespace heddle::model
