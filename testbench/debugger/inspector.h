#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "testbench/debugger/warps.h"
#include "tlm/protocol/page_walk.h"

namespace heddle::model {
class HostInterface;
}

namespace heddle::debugger {

enum class Space : std::uint8_t { kGlobal, kShared, kLocal, kConstant, kPhysical };
inline constexpr std::string_view kSpaceNames[] = {"global", "shared", "local", "constant",
                                                   "physical"};

/// Where bytes are. Shared, local and constant memory are those of a warp, and local of a lane.
struct Location {
  Space space = Space::kGlobal;
  std::uint64_t address = 0;
  unsigned bank = 0;
  std::uint64_t page_table_root = 0;
  const WatchedWarp* warp = nullptr;
  unsigned lane = 0;
};

/// Reaches the chip's registers and memories in no time, by debug transport. Each function throws
/// InputError for what is not there.
class Inspector {
 public:
  /// The host interface is a child of the chip.
  explicit Inspector(model::HostInterface& host) : host_(host) {}

  std::uint32_t read_bar0(std::uint32_t offset) const;
  void access_register(const WatchedWarp& warp, unsigned index, model::Lanes& lanes, bool writing);
  /// One aligned word.
  std::uint32_t read(const Location& where);
  void write(const Location& where, std::uint32_t word);
  model::PageWalk walk(std::uint64_t root, std::uint64_t address);
  spec::Instruction instruction_at(const model::Launch& launch, std::uint32_t pc);

 private:
  void access(const Location& where, std::uint32_t& word, bool writing);
  void access_virtual(std::uint64_t root, std::uint64_t address, std::uint32_t& word, bool writing);
  void access_physical(std::uint64_t address, std::uint32_t& word, bool writing);
  void access_local(const Location& where, std::uint32_t& word, bool writing);
  /// Through an initiator socket of the warp's SM, and so also to a user's model.
  template <class Socket>
  void transport(const WatchedWarp& warp, const char* socket, std::uint64_t address,
                 std::span<std::byte> bytes, bool writing);

  model::HostInterface& host_;
};

}  // namespace heddle::debugger
