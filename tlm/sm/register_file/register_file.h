#pragma once

#include <cstdint>
#include <vector>

#include "tlm/base/lanes.h"
#include "tlm/protocol/sockets.h"
#include "waveforms/probe.h"

namespace heddle::model {

struct RegisterFileConfig {
  unsigned registers = 0;  ///< Warp-wide ones.
  unsigned ports = 1;      ///< One for each scheduler, with banks of its own.
  unsigned banks = 1;      ///< A power of two.
  unsigned bank_cycles = 0;
  std::uint64_t cycle_ps = 1000;
};

/// One SM's registers. A transaction is one to four whole warp-wide registers at `address_of`, in a
/// buffer aligned as Lanes are; on a write, byte enables for one register mark the lanes to keep.
///
/// A read holds its register's bank, and its `delay` is the wait for that bank. Writes have ports
/// of their own. It never waits. An address past the end gets TLM_ADDRESS_ERROR_RESPONSE.
class RegisterFile : public sc_core::sc_module, BlockingTarget {
 public:
  TargetSocket from_sm{"from_sm"};

  RegisterFile(const sc_core::sc_module_name& name, const RegisterFileConfig& config);

  static constexpr std::uint64_t address_of(unsigned port, std::uint32_t index) {
    return std::uint64_t{port} << 32 | index * sizeof(Lanes);
  }

 private:
  void b_transport(tlm::tlm_generic_payload& access, sc_core::sc_time& delay) override;
  /// Any number of whole registers, with no delay.
  unsigned transport_dbg(tlm::tlm_generic_payload& access) override;
  Lanes* locate(const tlm::tlm_generic_payload& access);
  void show(const tlm::tlm_generic_payload& access, std::uint64_t wait_ps) const;

  RegisterFileConfig config_;
  std::vector<Lanes> registers_;
  std::vector<std::uint64_t> bank_free_ps_;

  waves::Scope scope_{name()};
  waves::Bits read_register_ = scope_.bits("read_register", 16);
  waves::Bits write_register_ = scope_.bits("write_register", 16);
  waves::Bits write_lane0_ = scope_.bits("write_lane0", 32);
  waves::Bits bank_conflict_ = scope_.bits("bank_conflict", 1);
};

}  // namespace heddle::model
