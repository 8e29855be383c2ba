#include "tlm/sm/register_file/register_file.h"

#include <algorithm>
#include <cstring>

#include "tlm/base/lane_operations.h"

namespace heddle::model {
namespace {

std::size_t index_of(const tlm::tlm_generic_payload& access) {
  return access.get_address() / sizeof(Lanes);
}

}  // namespace

RegisterFile::RegisterFile(const sc_core::sc_module_name& name, const RegisterFileConfig& config,
                           const Timeline& timeline)
    : sc_module(name),
      config_(config),
      timeline_(timeline),
      bank_ps_(config.bank_cycles * timeline.cycle_ps()),
      bank_free_ps_(config.ports * config.banks) {
  from_core.bind(*this);
  // Reserved whole so that it never moves, but it costs the host only what launches use.
  registers_.reserve(config.registers);
}

inline Lanes* RegisterFile::locate(const tlm::tlm_generic_payload& access) {
  const std::size_t end = index_of(access) + access.get_data_length() / sizeof(Lanes);
  if (end > config_.registers ||
      (access.get_address() | access.get_data_length()) % sizeof(Lanes) != 0) {
    return nullptr;
  }
  if (end > registers_.size()) registers_.resize(end);
  return registers_.data() + index_of(access);
}

inline std::uint64_t RegisterFile::take_bank(tlm::tlm_generic_payload& access, std::size_t index,
                                             std::uint64_t now_ps) {
  const auto* reader = extension_of<RegisterAccess>(access);
  const unsigned port = reader != nullptr ? reader->scheduler & (config_.ports - 1) : 0;
  std::uint64_t& free_ps = bank_free_ps_[port * config_.banks + (index & (config_.banks - 1))];
  const std::uint64_t start_ps = std::max(free_ps, now_ps);
  free_ps = start_ps + bank_ps_;
  return start_ps - now_ps;
}

// Most accesses are of one whole register.
void RegisterFile::b_transport(tlm::tlm_generic_payload& access, sc_core::sc_time& delay) {
  const std::size_t index = index_of(access);
  if (access.get_data_length() != sizeof(Lanes) || access.get_address() % sizeof(Lanes) != 0 ||
      index >= registers_.size() || access.get_byte_enable_ptr() != nullptr || scope_) {
    return transport_many(access, delay);
  }
  access.set_response_status(tlm::TLM_OK_RESPONSE);
  Lanes& data = *reinterpret_cast<Lanes*>(access.get_data_ptr());
  if (access.is_write()) registers_[index] = data;
  if (!access.is_read()) return;
  data = registers_[index];
  const std::uint64_t wait_ps = take_bank(access, index, timeline_.now_ps() + delay.value());
  delay += picoseconds(wait_ps);
}

[[gnu::noinline]] void RegisterFile::transport_many(tlm::tlm_generic_payload& access,
                                                    sc_core::sc_time& delay) {
  Lanes* stored = locate(access);
  access.set_response_status(stored != nullptr ? tlm::TLM_OK_RESPONSE
                                               : tlm::TLM_ADDRESS_ERROR_RESPONSE);
  if (stored == nullptr) return;
  auto* data = reinterpret_cast<Lanes*>(access.get_data_ptr());
  const unsigned words = access.get_data_length() / sizeof(Lanes);
  std::uint64_t wait_ps = 0;

  if (access.is_write()) {
    const auto* enables = reinterpret_cast<const Lanes*>(access.get_byte_enable_ptr());
    for (unsigned word = 0; word < words; ++word) {
      if (enables == nullptr) {
        stored[word] = data[word];
      } else {
        merge(stored[word], data[word], *enables);
      }
    }
  } else if (access.is_read()) {
    const std::uint64_t now_ps = timeline_.now_ps() + delay.value();
    for (unsigned word = 0; word < words; ++word) {
      data[word] = stored[word];
      wait_ps = std::max(wait_ps, take_bank(access, index_of(access) + word, now_ps));
    }
    delay += picoseconds(wait_ps);
  }
  if (scope_) show(access, wait_ps);
}

unsigned RegisterFile::transport_dbg(tlm::tlm_generic_payload& access) {
  Lanes* stored = locate(access);
  if (stored == nullptr) return 0;
  if (access.is_write()) std::memcpy(stored, access.get_data_ptr(), access.get_data_length());
  if (access.is_read()) std::memcpy(access.get_data_ptr(), stored, access.get_data_length());
  return access.get_data_length();
}

void RegisterFile::show(const tlm::tlm_generic_payload& access, std::uint64_t wait_ps) const {
  (access.is_write() ? write_register_ : read_register_).pulse(index_of(access));
  if (access.is_write()) write_lane0_.pulse(registers_[index_of(access)][0]);
  if (wait_ps != 0) bank_conflict_.pulse(true, waves::kNow, wait_ps / timeline_.cycle_ps());
}

}  // namespace heddle::model
