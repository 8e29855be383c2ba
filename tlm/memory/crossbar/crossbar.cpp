#include "tlm/memory/crossbar/crossbar.h"

#include <fmt/format.h>

#include <deque>

#include "tlm/protocol/packet.h"

namespace heddle::model {
namespace {

constexpr unsigned kAcknowledgementBytes = 8;

unsigned data_bytes(const MemoryRequest& request) {
  if (request.atomic_count == 0) return sector_count(request.sectors) * kSectorBytes;
  return std::max(kSectorBytes, request.atomic_count * request.atomic.bytes);
}

}  // namespace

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
  MemoryRequest* request = request_of(payload);
  if (request == nullptr) {
    request = new MemoryRequest;
    request->sectors = sectors_of(payload);
    request->route.lent = true;
    payload.set_extension(request);
  }
  const bool returns_data =
      payload.is_read() || (request->atomic_count != 0 && request->returns_values);
  request->route.client = client.index;
  request->route.response_bytes = returns_data ? data_bytes(*request) : kAcknowledgementBytes;

  Destination& destination = destination_of(payload);
  if (destination.queued < context_.config.crossbar.queue_packets) {
    return cross(payload, client, destination, cycle);
  }
  ++context_.counters.crossbar_refusals;
  destination.refused.push_back(&payload);
  return kNever;
}

Cycle Crossbar::cross(Payload& payload, Client& client, Destination& destination, Cycle cycle) {
  const unsigned bytes = payload.is_read() ? kSectorBytes : data_bytes(*request_of(payload));
  Throttle& entry = client.port.requests;
  const Cycle entered = entry.take(cycle + context_.jitter(), bytes * client_byte_);
  const Cycle left = destination.port.requests.take(
      entered + context_.config.crossbar.latency_cycles, bytes * partition_byte_);
  destination.request(payload, std::max(left, entry.free_cycle()));
  ++destination.queued;
  if (destination.scope) {
    destination.client_signal.pulse(client.index, left);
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
  Client& client = *clients_[request_of(payload)->route.client];
  client.accept(payload, cross(payload, client, destination, cycle));
}

Cycle Crossbar::route_response(Destination& destination, Payload& payload, Cycle cycle) {
  MemoryRequest* request = request_of(payload);
  const MemoryRequest::Route route = request->route;
  if (route.lent) {
    payload.clear_extension(request);
    request->free();
  }
  Client& client = *clients_[route.client];
  Throttle& entry = destination.port.responses;
  Throttle& exit = client.port.responses;
  const Cycle entered = entry.take(cycle, route.response_bytes * partition_byte_);
  exit.take(entered + context_.config.crossbar.latency_cycles, route.response_bytes * client_byte_);
  client.respond(payload, std::max(exit.free_cycle(), entry.free_cycle()));
  if (destination.scope) destination.response_signal.pulse(instruction_of(payload), entered);
  return entry.free_cycle();
}

}  // namespace heddle::model
