// Takes the texture caches out: each request is translated, and goes to the crossbar by itself.
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <map>
#include <string_view>

#include "tlm/protocol/binder.h"
#include "tlm/protocol/mmu_link.h"

namespace {

using namespace heddle::model;

class NoTextureCache : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<NoTextureCache> from_texture_unit{"from_texture_unit"};
  tlm_utils::simple_initiator_socket<NoTextureCache> to_crossbar{"to_crossbar"};
  MmuPort mmu;

  explicit NoTextureCache(const sc_core::sc_module_name& name) : sc_module(name) {
    from_texture_unit.register_b_transport(this, &NoTextureCache::b_transport);
    from_texture_unit.register_transport_dbg(this, &NoTextureCache::transport_dbg);
  }

 private:
  /// Calls `forward` with the payload's address made physical, unless that is refused.
  template <class Forward>
  void translated(Payload& payload, Forward forward) {
    const std::uint64_t address = payload.get_address();
    const Translate page = mmu.look_up(address);
    if (!page.allows(payload.is_write())) {
      return payload.set_response_status(page.mapped ? tlm::TLM_COMMAND_ERROR_RESPONSE
                                                     : tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }
    payload.set_address(page.physical);
    forward();
    payload.set_address(address);
  }

  void b_transport(Payload& payload, sc_core::sc_time& delay) {
    translated(payload, [&] { to_crossbar->b_transport(payload, delay); });
  }

  unsigned transport_dbg(Payload& payload) {
    unsigned count = 0;
    translated(payload, [&] { count = to_crossbar->transport_dbg(payload); });
    return count;
  }
};

/// By the built-in cache that each replaces.
std::map<const sc_core::sc_object*, NoTextureCache*> models;

}  // namespace

bool heddle_bind(sc_core::sc_object& from, sc_core::sc_object& to) {
  const std::string_view link = from.basename();
  if (link == "to_texture_cache") {
    auto* model = models[to.get_parent_object()] = new NoTextureCache("my_texture_cache");
    dynamic_cast<InitiatorSocket&>(from).bind(model->from_texture_unit);
    return true;
  }
  // The model takes the old cache's place at its targets. The old one is bound after it, and idles.
  if (const auto found = models.find(from.get_parent_object()); found != models.end()) {
    if (link == "to_mmu")
      found->second->mmu.socket.bind(dynamic_cast<MessageTarget<Translate>&>(to));
    if (link == "to_crossbar") found->second->to_crossbar.bind(dynamic_cast<TargetSocket&>(to));
  }
  return false;
}
