#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "rtl/spec/launch.h"
#include "rtl/spec/register_table.h"
#include "tlm/host/fault_ring.h"

namespace heddle::model {

/// "CHANNEL_PUT(3)"
std::string register_name(const spec::Register& which, std::uint32_t offset);
/// "0x3 FENCE|FAULT"
std::string register_value(const spec::Register& which, std::uint32_t value);
/// The packet that `bytes` start with.
std::string describe_packet(std::span<const std::uint8_t> bytes);
std::string describe_launch(const heddle_launch& launch);
/// ", a WRITE by COPY; the walk ended at level 1 with entry 0x0 at 0x2100", or nothing for none.
std::string describe_access_fault(const AccessFault& fault);

}  // namespace heddle::model
