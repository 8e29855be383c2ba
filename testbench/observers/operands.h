// What an executed instruction read and wrote, for people to read.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tlm/semantics/observer.h"

namespace heddle::observers {

/// A value in 32 lanes. It has no words if the instruction lacks it.
struct Operand {
  const model::Lanes* words = nullptr;
  unsigned count = 0;
  bool is_float = false;

  std::string hex(unsigned lane) const;
  /// A float as a float, a small integer in decimal, and anything else in hexadecimal.
  std::string readable(unsigned lane) const;
};

struct Operands {
  Operand a, b, c, d;
  bool has_result_predicate = false;
};

/// `d` is there only once the instruction has retired.
Operands operands_of(const model::Executed& executed);

/// Where the lanes of a load, store or atomic go. Nothing for another instruction, or a fault.
std::optional<model::ResolvedAccess> addresses_of(const model::Executed& executed);

/// The lanes of a store or an atomic, or with `loads` of any access, that cover a global address.
model::LaneMask lanes_touching(const model::Executed& executed, std::uint64_t address, bool loads);

/// The file's name without its folder, and the line: "saxpy.cu:12".
std::string short_place(const spec::DebugRecord& debug, std::uint32_t pc);
std::string short_place(const model::Executed& executed);

}  // namespace heddle::observers
