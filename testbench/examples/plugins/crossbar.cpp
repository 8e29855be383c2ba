// Replaces the crossbar by a loosely timed bus, on which each client has one request at a time.
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <algorithm>
#include <string_view>
#include <vector>

#include "rtl/spec/page_table.h"
#include "tlm/protocol/address_map.h"
#include "tlm/protocol/binder.h"

namespace {

using namespace heddle::model;

struct Exit : sc_core::sc_module {
  tlm_utils::simple_initiator_socket<Exit> socket{"socket"};

  Exit(const sc_core::sc_module_name& name, TargetSocket& target) : sc_module(name) {
    socket.bind(target);
  }
};

Exit* system_link = nullptr;
std::vector<Exit*> partitions;

/// Any map will do that keeps a stripe together.
Exit& exit_for(std::uint64_t address) {
  if (address & HEDDLE_PHYSICAL_SYSTEM) return *system_link;
  return *partitions[address / kStripeBytes % partitions.size()];
}

struct Entrance : sc_core::sc_module {
  tlm_utils::simple_target_socket<Entrance> socket{"socket"};

  explicit Entrance(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.register_b_transport(this, &Entrance::b_transport);
    socket.register_transport_dbg(this, &Entrance::transport_dbg);
  }

  void b_transport(Payload& payload, sc_core::sc_time& delay) {
    delay += sc_core::sc_time(5, sc_core::SC_NS);
    exit_for(payload.get_address()).socket->b_transport(payload, delay);
  }

  unsigned transport_dbg(Payload& payload) {
    Payload stripe;
    unsigned done = 0;
    for (unsigned size = 0; done < payload.get_data_length(); done += size) {
      const std::uint64_t address = payload.get_address() + done;
      size = std::min<unsigned>(payload.get_data_length() - done,
                                kStripeBytes - address % kStripeBytes);
      prepare(stripe, payload.get_command(), address, payload.get_data_ptr() + done, size);
      if (exit_for(address).socket->transport_dbg(stripe) != size) break;
    }
    return done;
  }
};

bool is_of_crossbar(const sc_core::sc_object& socket) {
  return std::string_view(socket.get_parent_object()->basename()) == "crossbar";
}

}  // namespace

bool heddle_bind(sc_core::sc_object& from, sc_core::sc_object& to) {
  auto* initiator = dynamic_cast<InitiatorSocket*>(&from);
  if (initiator == nullptr) return false;
  if (is_of_crossbar(to)) {
    initiator->bind((new Entrance(sc_core::sc_gen_unique_name("my_entrance")))->socket);
    return true;
  }
  // The bus takes the old crossbar's place at its targets. The old one is bound after it, and
  // idles.
  if (is_of_crossbar(from)) {
    auto* exit = new Exit(sc_core::sc_gen_unique_name("my_exit"), dynamic_cast<TargetSocket&>(to));
    if (std::string_view(from.basename()) == "to_system_link") {
      system_link = exit;
    } else {
      partitions.push_back(exit);
    }
  }
  return false;
}
