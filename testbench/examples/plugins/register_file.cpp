// Gives each SM a plain memory as its register file: one with no banks, and so no conflicts.
#include <string_view>

#include "plain_memory.h"
#include "tlm/protocol/binder.h"

bool heddle_bind(sc_core::sc_object& from, sc_core::sc_object&) {
  if (std::string_view(from.basename()) != "to_register_file") return false;
  auto* registers = new PlainMemory("my_register_file", sc_core::SC_ZERO_TIME);
  dynamic_cast<heddle::model::InitiatorSocket&>(from).bind(registers->socket);
  return true;
}
