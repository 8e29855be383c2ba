#include "tlm/memory/crossbar.h"

#include <fmt/format.h>

#include <deque>

#include "tlm/memory/memory_request.h"

namespace heddle::model {
namespace {

constexpr unsigned kAcknowledgementBytes = 8;

}  // namespace

/// Stays on a payload once it has crossed, so that a pooled one needs no other.
struct Crossbar::Route : tlm::tlm_extension<Route> {
  Client* client = nullptr;
  unsigned request_bytes = 0;
  unsigned response_bytes = 0;

  void measure(const Payload& payload) {
    const unsigned data_bytes = sector_count(sectors_of(payload)) * kSectorBytes;
    request_bytes = payload.is_write() ? data_bytes : kSectorBytes;
    response_bytes = payload.is_read() ? data_bytes : kAcknowledgementBytes;
    const auto* request = payload.get_extension<MemoryRequest>();
    if (request != nullptr && request->atomic_count != 0) {
      request_bytes = std::max(kSectorBytes, request->atomic_count * request->atomic.bytes);
      if (request->returns_values) response_bytes = request_bytes;
    }
  }

  tlm::tlm_extension_base* clone() const override { return new Route(*this); }
  void copy_from(const tlm::tlm_extension_base&) override {}
};

struct Crossbar::Client final : ResponseChannel {
  Client(Crossbar& owner, unsigned number, Port& its_port)
      : ResponseChannel(fmt::format("from_client{}", number), owner.context_.timeline),
        crossbar(owner),
        index(number),
        port(its_port) {}

  Cycle requested(Payload& payload, Cycle cycle) override {
    return crossbar.route_request(*this, payload, cycle);
  }
  void b_transport(Payload& payload, sc_core::sc_time& delay) override;
  unsigned transport_dbg(Payload& payload) override;

  Crossbar& crossbar;
  unsigned index;
  Port& port;
};

struct Crossbar::Destination final : RequestChannel {
  Destination(Crossbar& owner, unsigned index)
      : RequestChannel(fmt::format("to_partition{}", index), owner.context_.timeline),
        crossbar(owner),
        scope(owner.scope_.child(socket.basename())) {}

  void accepted(Cycle cycle) override { crossbar.make_room(*this, cycle); }
  Cycle responded(Payload& payload, Cycle cycle) override {
    return crossbar.route_response(*this, payload, cycle);
  }

  Crossbar& crossbar;
  Port port;
  unsigned queued = 0;
  std::deque<Payload*> refused;

  waves::Scope scope;
  waves::Bits client_signal = scope.bits("client", 8);
  waves::Bits request_signal = scope.bits("request_id", 32);
  waves::Bits response_signal = scope.bits("response_id", 32);
  waves::Bits queued_signal = scope.bits("queued", 16);
};

void Crossbar::Client::b_transport(Payload& payload, sc_core::sc_time& delay) {
  const MemoryContext& context = crossbar.context_;
  delay += sc_core::sc_time::from_value(2 * context.options.cycle_ps *
                                        context.config.crossbar.latency_cycles);
  crossbar.destination_of(payload).socket->b_transport(payload, delay);
}

unsigned Crossbar::Client::transport_dbg(Payload& payload) {
  return crossbar.destination_of(payload).socket->transport_dbg(payload);
}

Crossbar::Crossbar(const sc_core::sc_module_name& name, MemoryContext& context,
                   const std::vector<unsigned>& port_of_client)
    : sc_module(name),
      context_(context),
      client_byte_(context.core_clock / context.config.crossbar.port_bytes_per_clock),
      partition_byte_(context.core_clock / (kSectorBytes * context.config.partitions.slices)),
      ports_(*std::max_element(port_of_client.begin(), port_of_client.end()) + 1) {
  for (const unsigned port : port_of_client) {
    clients_.push_back(std::make_unique<Client>(*this, clients_.size(), ports_[port]));
  }
  for (unsigned i = 0; i < context.config.partitions.count; ++i) {
    destinations_.push_back(std::make_unique<Destination>(*this, i));
  }
}

Crossbar::~Crossbar() = default;

TargetSocket& Crossbar::from_client(unsigned client) { return clients_.at(client)->socket; }

InitiatorSocket& Crossbar::to_partition(unsigned partition) {
  return destinations_.at(partition)->socket;
}

Crossbar::Destination& Crossbar::destination_of(const Payload& payload) {
  return *destinations_[partition_of(context_.config.partitions, payload.get_address())];
}

Cycle Crossbar::route_request(Client& client, Payload& payload, Cycle cycle) {
  auto* route = payload.get_extension<Route>();
  if (route == nullptr) payload.set_extension(route = new Route);
  route->client = &client;
  route->measure(payload);

  Destination& destination = destination_of(payload);
  if (destination.queued < context_.config.crossbar.queue_packets) {
    return cross(payload, *route, destination, cycle);
  }
  ++context_.counters.crossbar_refusals;
  destination.refused.push_back(&payload);
  return kNever;
}

Cycle Crossbar::cross(Payload& payload, const Route& route, Destination& destination, Cycle cycle) {
  Throttle& entry = route.client->port.requests;
  const Cycle entered = entry.take(cycle + context_.jitter(), route.request_bytes * client_byte_);
  const Cycle left = destination.port.requests.take(
      entered + context_.config.crossbar.latency_cycles, route.request_bytes * partition_byte_);
  destination.request(payload, std::max(left, entry.free_cycle()));
  ++destination.queued;
  if (destination.scope) {
    destination.client_signal.pulse(route.client->index, left);
    destination.request_signal.pulse(instruction_of(payload), left);
    destination.queued_signal.set(destination.queued);
  }
  return entry.free_cycle();
}

void Crossbar::make_room(Destination& destination, Cycle cycle) {
  destination.queued_signal.set(--destination.queued);
  if (destination.refused.empty()) return;
  Payload& payload = *destination.refused.front();
  destination.refused.pop_front();
  const Route& route = *payload.get_extension<Route>();
  route.client->accept(payload, cross(payload, route, destination, cycle));
}

Cycle Crossbar::route_response(Destination& destination, Payload& payload, Cycle cycle) {
  const Route& route = *payload.get_extension<Route>();
  Throttle& entry = destination.port.responses;
  Throttle& exit = route.client->port.responses;
  const Cycle entered = entry.take(cycle, route.response_bytes * partition_byte_);
  exit.take(entered + context_.config.crossbar.latency_cycles, route.response_bytes * client_byte_);
  route.client->respond(payload, std::max(exit.free_cycle(), entry.free_cycle()));
  if (destination.scope) destination.response_signal.pulse(instruction_of(payload), entered);
  return entry.free_cycle();
}

}  // namespace heddle::model
