// Memories of the kinds that libraries hold, and some broken ones. The variable LINK names the
// sockets to take, and HABIT what the memories do.
#include <sys/mman.h>
#include <tlm_utils/peq_with_cb_and_phase.h>
#include <tlm_utils/simple_target_socket.h>

#include <cstdlib>
#include <string_view>

namespace {

using sc_core::SC_NS;
using sc_core::sc_time;
using Payload = tlm::tlm_generic_payload;

const std::string_view kLink = std::getenv("LINK"), kHabit = std::getenv("HABIT");
constexpr std::size_t kBytes = std::size_t{4} << 30;

class OddMemory : public sc_core::sc_module {
 public:
  tlm_utils::simple_target_socket<OddMemory> socket{"socket"};

  explicit OddMemory(const sc_core::sc_module_name& name) : sc_module(name) {
    const bool pipelined = kHabit == "reorders" || kHabit == "silent" || kHabit == "bad_phase";
    if (pipelined) socket.register_nb_transport_fw(this, &OddMemory::nb_transport_fw);
    if (!pipelined) socket.register_b_transport(this, &OddMemory::b_transport);
    if (kHabit != "no_debug") socket.register_transport_dbg(this, &OddMemory::transport_dbg);
    if (kHabit == "direct")
      socket.register_get_direct_mem_ptr(this, &OddMemory::get_direct_mem_ptr);
  }

 private:
  void perform(Payload& access, const unsigned char* enables) {
    for (unsigned i = 0; i < access.get_data_length(); ++i) {
      if (enables && enables[i % access.get_byte_enable_length()] == 0) continue;
      if (access.is_write()) bytes_[access.get_address() + i] = access.get_data_ptr()[i];
      if (access.is_read()) access.get_data_ptr()[i] = bytes_[access.get_address() + i];
    }
  }

  void b_transport(Payload& access, sc_time& delay) {
    if (kHabit == "throws") throw std::runtime_error("out of order");
    if (kHabit == "no_status") return;
    if (kHabit == "error") return access.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    if (kHabit == "no_enables" && access.get_byte_enable_ptr() != nullptr) {
      return access.set_response_status(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
    }
    if (kHabit == "waits") wait(20, SC_NS);
    delay += sc_time(kHabit == "slow" ? 2000 : 10, SC_NS);
    perform(access, access.get_byte_enable_ptr());
    access.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  // It takes a request at once, and carries it out at some later time.
  tlm::tlm_sync_enum nb_transport_fw(Payload& access, tlm::tlm_phase& phase, sc_time& delay) {
    if (phase != tlm::BEGIN_REQ) return tlm::TLM_COMPLETED;
    if (kHabit == "reorders") {
      due_.notify(access, tlm::BEGIN_RESP, delay + sc_time(10 + ++requests_ * 97 % 300, SC_NS));
    }
    phase = kHabit == "bad_phase" ? tlm::END_RESP : tlm::END_REQ;
    return tlm::TLM_UPDATED;
  }

  void respond(Payload& access, const tlm::tlm_phase&) {
    perform(access, access.get_byte_enable_ptr());
    access.set_response_status(tlm::TLM_OK_RESPONSE);
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    sc_time delay;
    socket->nb_transport_bw(access, phase, delay);
  }

  unsigned transport_dbg(Payload& access) {
    if (kHabit == "throws_in_debug") throw std::runtime_error("out of order");
    perform(access, nullptr);
    return access.get_data_length();
  }

  bool get_direct_mem_ptr(Payload&, tlm::tlm_dmi& region) {
    region.set_dmi_ptr(bytes_);
    region.set_end_address(kBytes - 1);
    region.allow_read_write();
    return true;
  }

  unsigned char* bytes_ = static_cast<unsigned char*>(mmap(
      nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  tlm_utils::peq_with_cb_and_phase<OddMemory> due_{this, &OddMemory::respond};
  unsigned requests_ = 0;
};

}  // namespace

extern "C" [[gnu::visibility("default")]] bool heddle_bind(sc_core::sc_object& from,
                                                           sc_core::sc_object&) {
  if (!std::string_view(from.basename()).starts_with(kLink)) return false;
  auto* memory = new OddMemory(sc_core::sc_gen_unique_name("odd"));
  dynamic_cast<tlm::tlm_initiator_socket<>&>(from).bind(memory->socket);
  return true;
}
