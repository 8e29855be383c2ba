#include "tlm/memory/crossbar/crossbar.h"

#include <fmt/core.h>

#include "rtl/spec/page_table.h"

namespace heddle::model {
namespace {

constexpr unsigned kAcknowledgementBytes = 8;

unsigned data_bytes(const MemoryRequest& request) {
  if (request.atomics.empty()) return sector_count(request.sectors) * kSectorBytes;
  return std::max<unsigned>(kSectorBytes, request.atomics.size() * request.atomic.bytes);
}

}  // namespace

struct Crossbar::Client final : ResponseChannel {
  Client(Crossbar& owner, unsigned number, Port& its_port)
      : ResponseChannel(fmt::format("from_client{}", number), owner.timeline_),
        crossbar(owner),
        index(number),
        port(its_port) {}

  Cycle requested(Payload& payload, Cycle cycle) override {
    return crossbar.route_request(*this, payload, cycle);
  }
  unsigned transport_dbg(Payload& payload) override {
    return debug_result(payload, crossbar.route_untimed(payload));
  }
  bool get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& region) override {
    const bool granted = crossbar.grant_direct_access(payload.get_address(), region);
    has_direct_access |= granted;
    return granted;
  }

  Crossbar& crossbar;
  unsigned index;
  Port& port;
  bool hears_early = false;
  bool has_direct_access = false;
};

struct Crossbar::Destination final : RequestChannel {
  Destination(Crossbar& owner, const std::string& name, Ticks byte)
      : RequestChannel(name, owner.timeline_),
        crossbar(owner),
        port{byte, {}, {}},
        scope(owner.scope_.child(name)) {
    on_direct_access_revoked = [&owner] { owner.revoke(); };
  }

  void accepted(Cycle cycle) override { crossbar.make_room(*this, cycle); }
  Cycle responded(Payload& payload, Cycle cycle) override {
    if (!payload.is_response_ok() && this != crossbar.destinations_.back().get()) {
      require_success(payload);
    }
    return crossbar.route_response(*this, payload, cycle);
  }

  Crossbar& crossbar;
  Port port;
  unsigned queued = 0;
  Ring<Payload*> refused;

  waves::Scope scope;
  waves::Bits client_signal = scope.bits("client", 16);
  waves::Bits request_signal = scope.bits("request_id", 32);
  waves::Bits response_signal = scope.bits("response_id", 32);
  waves::Bits queued_signal = scope.bits("queued", 16);
};

Crossbar::Crossbar(const sc_core::sc_module_name& name, Config config, const Clocks& clocks)
    : sc_module(name),
      control_(nullptr,
               [this](MemoryCounters& total) {
                 total.crossbar_refusals += std::exchange(refusals_, 0);
               }),
      config_(std::move(config)),
      timeline_(clocks.timeline),
      jitter_(clocks.jitter_seed, this->name()),
      ports_(std::ranges::max(config_.clients, {}, &ClientPort::port).port + 1) {
  const Ticks partition_byte = clocks.core_clock / config_.partition_bytes_per_clock;
  for (const auto [port, wide, hears_early] : config_.clients) {
    ports_[port].byte = wide ? partition_byte / config_.map.count
                             : clocks.core_clock / config_.crossbar.port_bytes_per_clock;
    clients_.push_back(std::make_unique<Client>(*this, clients_.size(), ports_[port]));
    clients_.back()->hears_early = hears_early;
  }
  for (unsigned i = 0; i <= config_.map.count; ++i) {
    destinations_.push_back(std::make_unique<Destination>(
        *this, i < config_.map.count ? fmt::format("to_partition{}", i) : "to_system_link",
        partition_byte));
  }
}

Crossbar::~Crossbar() = default;

TargetSocket& Crossbar::from_client(unsigned client) { return clients_.at(client)->socket; }

InitiatorSocket& Crossbar::to_partition(unsigned partition) {
  return destinations_.at(partition)->socket;
}

InitiatorSocket& Crossbar::to_system_link() { return destinations_.back()->socket; }

Crossbar::Destination& Crossbar::destination_of(std::uint64_t address) {
  return address & HEDDLE_PHYSICAL_SYSTEM ? *destinations_.back()
                                          : *destinations_[config_.map.partition_of(address)];
}

bool Crossbar::exists(std::uint64_t address, std::uint64_t size) const {
  return (address & HEDDLE_PHYSICAL_SYSTEM) != 0 ||
         (address < config_.video_bytes && size <= config_.video_bytes - address);
}

Cycle Crossbar::route_request(Client& client, Payload& payload, Cycle cycle) {
  if (!fits_a_line(payload) || !exists(payload.get_address(), payload.get_data_length())) {
    payload.set_response_status(fits_a_line(payload) ? tlm::TLM_ADDRESS_ERROR_RESPONSE
                                                     : tlm::TLM_BURST_ERROR_RESPONSE);
    client.respond(payload, cycle + config_.crossbar.latency_cycles);
    return cycle;
  }
  auto* request = payload.get_extension<MemoryRequest>();
  if (request == nullptr) {
    request = new MemoryRequest;
    request->sectors = sectors_of(payload, nullptr);
    request->route.lent = true;
    payload.set_extension(request);
  }
  const bool returns_data =
      payload.is_read() || (!request->atomics.empty() && request->returns_values);
  request->route.client = client.index;
  request->route.response_bytes = returns_data ? data_bytes(*request) : kAcknowledgementBytes;

  Destination& destination = destination_of(payload.get_address());
  if (destination.queued < config_.crossbar.queue_packets) {
    return cross(payload, *request, destination, cycle);
  }
  ++refusals_;
  destination.refused.push(&payload);
  return kNever;
}

Cycle Crossbar::cross(Payload& payload, const MemoryRequest& request, Destination& destination,
                      Cycle cycle) {
  const unsigned bytes = payload.is_read() ? kSectorBytes : data_bytes(request);
  Port& entry = clients_[request.route.client]->port;
  const Cycle entered = entry.requests.take(cycle + jitter_(), bytes * entry.byte);
  const Cycle left = destination.port.requests.take(entered + config_.crossbar.latency_cycles,
                                                    bytes * destination.port.byte);
  destination.request(payload, std::max(left, entry.requests.free_cycle()));
  ++destination.queued;
  if (destination.scope) {
    destination.client_signal.pulse(request.route.client, left);
    destination.request_signal.pulse(request.instruction_id, left);
    destination.queued_signal.set(destination.queued);
  }
  return entry.requests.free_cycle();
}

void Crossbar::make_room(Destination& destination, Cycle cycle) {
  destination.queued_signal.set(--destination.queued);
  if (destination.refused.empty()) return;
  Payload& payload = *destination.refused.pop();
  const MemoryRequest& request = *payload.get_extension<MemoryRequest>();
  clients_[request.route.client]->accept(payload, cross(payload, request, destination, cycle));
}

Cycle Crossbar::route_response(Destination& destination, Payload& payload, Cycle cycle) {
  auto* request = payload.get_extension<MemoryRequest>();
  if (request == nullptr) throw LinkError(destination.socket, "answered with a payload of its own");
  const MemoryRequest::Route route = request->route;
  Client& client = *clients_[route.client];
  Port &entry = destination.port, &exit = client.port;
  const Cycle entered = entry.responses.take(cycle, route.response_bytes * entry.byte);
  exit.responses.take(entered + config_.crossbar.latency_cycles, route.response_bytes * exit.byte);
  destination.response_signal.pulse(request->instruction_id, entered);
  if (route.lent) {
    payload.clear_extension(request);
    request->free();
  }
  client.respond(payload, std::max(exit.responses.free_cycle(), entry.responses.free_cycle()),
                 client.hears_early);
  return entry.responses.free_cycle();
}

bool Crossbar::route_untimed(Payload& payload) {
  const std::uint64_t address = payload.get_address();
  const unsigned size = payload.get_data_length();
  const bool system = (address & HEDDLE_PHYSICAL_SYSTEM) != 0;
  if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) {
    auto* clear = payload.get_extension<ClearRequest>();
    if (clear == nullptr || system || !exists(address, clear->size_bytes)) return false;
    clear->done = std::all_of(destinations_.begin(), destinations_.end() - 1, [&](auto& partition) {
      return partition->ask_to_clear(address, clear->size_bytes);
    });
    return clear->done;
  }
  if (!exists(address, size)) return false;
  for (unsigned done = 0, count = 0; done < size; done += count) {
    const std::uint64_t at = address + done;
    count = system ? size : std::min<unsigned>(size - done, kStripeBytes - at % kStripeBytes);
    if (!destination_of(at).transport(payload.get_command(), at, payload.get_data_ptr() + done,
                                      count)) {
      if (system) return false;
      throw LinkError(destination_of(at).socket,
                      fmt::format("refused an untimed access of {} bytes at {:#x}", count, at));
    }
  }
  return true;
}

bool Crossbar::grant_direct_access(std::uint64_t address, tlm::tlm_dmi& region) {
  if (address & HEDDLE_PHYSICAL_SYSTEM) {
    return destinations_.back()->ask_for_direct_access(address, region);
  }
  region.set_end_address(HEDDLE_PHYSICAL_SYSTEM - 1);
  if (refuses_direct_access_ || address >= config_.video_bytes) return false;

  // Each partition is asked for its own stripe of the round, and all must offer the same memory.
  const std::uint64_t round_bytes = std::uint64_t{config_.map.count} * kStripeBytes;
  const std::uint64_t round =
      std::min(address, config_.video_bytes - round_bytes) / round_bytes * round_bytes;
  std::uint64_t first = 0, last = config_.video_bytes - 1;
  std::optional<std::uintptr_t> origin;
  for (std::uint64_t stripe = round; stripe < round + round_bytes; stripe += kStripeBytes) {
    tlm::tlm_dmi offered;
    const bool granted = destination_of(stripe).ask_for_direct_access(stripe, offered);
    const auto zero =
        reinterpret_cast<std::uintptr_t>(offered.get_dmi_ptr()) - offered.get_start_address();
    refuses_direct_access_ =
        !granted || !offered.is_read_write_allowed() || origin.value_or(zero) != zero;
    if (refuses_direct_access_) return false;
    origin = zero;
    first = std::max<std::uint64_t>(first, offered.get_start_address());
    last = std::min<std::uint64_t>(last, offered.get_end_address());
  }
  if (address < first || address > last) return false;
  region.set_dmi_ptr(reinterpret_cast<unsigned char*>(*origin + first));
  region.set_start_address(first);
  region.set_end_address(last);
  region.allow_read_write();
  return true;
}

void Crossbar::revoke() {
  for (const auto& client : clients_) {
    if (std::exchange(client->has_direct_access, false)) revoke_direct_access(client->socket);
  }
}

}  // namespace heddle::model
