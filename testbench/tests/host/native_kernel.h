// The two kernels that the host's tests need, launched without the compiler.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "firmware/driver/device.h"
#include "rtl/spec/isa.h"

namespace heddle::test {

inline std::vector<std::uint64_t> code_of(std::initializer_list<const char*> lines) {
  std::vector<std::uint64_t> words;
  for (const char* line : lines) words.push_back(spec::encode(spec::assemble(line)));
  return words;
}

/// Adds 1 to the word that its parameter points at.
inline std::vector<std::uint64_t> increment_code() {
  return code_of({"mov r0, c[0][0x40]", "mov r1, c[0][0x44]", "ld.global.b32.a64 r2, [r0+0x0]",
                  "iadd r2, pt, r2, 0x1, pt", "st.global.b32.a64 [r0+0x0], r2", "exit"});
}

/// Counts in the word that its parameter points at, for ever.
inline std::vector<std::uint64_t> endless_code() {
  return code_of({"mov r0, c[0][0x40]", "mov r1, c[0][0x44]", "mov r2, rz",
                  "iadd r2, pt, r2, 0x1, pt", "st.global.b32.a64.volatile [r0+0x0], r2",
                  "bra 0x3, none"});
}

inline heddle_launch one_thread(std::uint64_t code_address, std::size_t code_words) {
  heddle_launch launch{};
  launch.version = HEDDLE_LAUNCH_VERSION;
  for (unsigned axis = 0; axis < 3; ++axis) launch.grid[axis] = launch.block[axis] = 1;
  launch.registers = 4;
  launch.code_address = code_address;
  launch.code_words = code_words;
  return launch;
}

inline driver::Region region_of(const void* pointer) {
  return {reinterpret_cast<std::uint64_t>(pointer)};
}

inline void launch(driver::Device& device, driver::Queue queue,
                   const std::vector<std::uint64_t>& code, driver::Address parameter) {
  const driver::Address address = device.allocate(driver::Memory::kVideo, 8 * code.size());
  device.copy(queue, {address}, region_of(code.data()), {8 * code.size()});
  device.launch(queue, one_thread(address, code.size()), 0,
                std::as_bytes(std::span(&parameter, 1)));
}

}  // namespace heddle::test
