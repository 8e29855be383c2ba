// Gives each partition a plain memory of 40 ns in place of its DRAM. It needs no header of
// Heddle's.
#include <string_view>

#include "plain_memory.h"

extern "C" [[gnu::visibility("default")]] bool heddle_bind(sc_core::sc_object& from,
                                                           sc_core::sc_object&) {
  if (!std::string_view(from.basename()).starts_with("to_dram")) return false;
  // Modules last as long as the simulation, which is as long as the process.
  auto* memory = new PlainMemory(sc_core::sc_gen_unique_name("my_dram"), {40, sc_core::SC_NS});
  dynamic_cast<tlm::tlm_initiator_socket<>&>(from).bind(memory->socket);
  return true;
}
