#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

#include "tlm/protocol/binder.h"

namespace heddle::model {

class ProtocolViolation : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

/// Passes every call through, and throws ProtocolViolation at the first that breaks the TLM-2.0
/// base protocol: the order of phases and of their times, the request and response exclusion rules,
/// the memory manager, a payload's attributes as it is sent, and those that must not change on its
/// way.
class ProtocolChecker : public sc_core::sc_module,
                        tlm::tlm_fw_transport_if<>,
                        tlm::tlm_bw_transport_if<> {
 public:
  TargetSocket from_initiator{"from_initiator"};
  InitiatorSocket to_target{"to_target"};

  /// Messages call the link `link`.
  ProtocolChecker(const sc_core::sc_module_name& name, std::string link);

  std::size_t open_transactions() const { return open_.size(); }
  std::size_t finished_transactions() const { return finished_; }

 private:
  /// What only the initiator may set.
  struct Attributes {
    explicit Attributes(const Payload& payload);
    bool operator==(const Attributes&) const = default;

    tlm::tlm_command command;
    const unsigned char *data, *enables;
    unsigned length, enables_length, streaming_width;
  };
  struct Transaction {
    Attributes attributes;
    unsigned phase = tlm::BEGIN_REQ;
    sc_core::sc_time time;
  };
  /// A request or a response may begin only once the last has ended.
  struct Exclusion {
    const Payload* holder = nullptr;
    sc_core::sc_time free;
  };

  void b_transport(Payload& payload, sc_core::sc_time& delay) override;
  tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  tlm::tlm_sync_enum nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& region) override;
  unsigned transport_dbg(Payload& payload) override;
  void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) override;

  void require(bool holds, const char* rule) const;
  void check_fresh(const Payload& payload) const;
  void check_answered(const Payload& payload, const Attributes& sent) const;
  void begin(Exclusion& exclusion, const Payload& payload, const sc_core::sc_time& time,
             const char* rule);
  void advance(const Payload& payload, unsigned phase, const sc_core::sc_time& delay);
  void finish(const Payload& payload, const sc_core::sc_time& delay);

  std::string link_;
  std::unordered_map<const Payload*, Transaction> open_;
  Exclusion request_, response_;
  std::size_t finished_ = 0;
};

/// Puts a checker into every link that its `binder` joins.
class ProtocolCheckers {
 public:
  SocketBinder binder();

  std::size_t open_transactions() const;
  std::size_t finished_transactions() const;

 private:
  std::vector<std::unique_ptr<ProtocolChecker>> checkers_;
};

}  // namespace heddle::model
