#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "testbench/platform/gdb_link.h"
#include "tlm/host/command_processor/firmware_debugger.h"

namespace heddle::platform {

/// Serves GDB's remote protocol for the command processor. Unless GDB has been there already, the
/// core waits for it at its first instruction. One GDB may follow another.
class GdbServer final : public model::FirmwareDebugger {
 public:
  /// The first two are as for GdbLink. GDB sees `rom` in the core's memory until the
  /// core first runs.
  GdbServer(std::uint16_t port, std::function<bool()> run_ends, std::vector<std::uint8_t> rom);
  ~GdbServer() override;

  std::uint16_t port() const { return link_.port(); }

  void connect(model::DebugTarget& target) override { target_ = &target; }
  bool before_instruction() override;
  void before_access(std::uint32_t address, std::uint32_t size, bool writing) override;
  void before_halt(heddle_trap trap) override;
  void between_steps() override;

 private:
  struct Watchpoint {
    char kind;  ///< As in the packet that set it: '2' for writes, '3' for reads, '4' for both.
    std::uint32_t address, size;
    bool operator==(const Watchpoint&) const = default;
  };

  /// Answers GDB until it lets the core go on. With `at_instruction` that one runs first.
  void stop(const std::string& reason, bool at_instruction = true);
  /// Nothing for a packet that lets the core go on.
  std::optional<std::string> answer(std::string_view packet);
  std::string answer_query(std::string_view packet) const;
  std::string change_stop_point(std::string_view packet);
  std::string read_register(unsigned number) const;
  bool write_register(unsigned number, std::string_view digits);
  std::string read_memory(std::uint32_t address, std::uint32_t size) const;
  bool write_memory(std::uint32_t address, std::string_view digits);
  void detach();

  GdbLink link_;
  std::vector<std::uint8_t> rom_;
  model::DebugTarget* target_ = nullptr;
  std::set<std::uint32_t> breakpoints_;
  std::vector<Watchpoint> watchpoints_;
  std::string reason_;
  bool awaited_ = true;          ///< No GDB has come yet.
  bool expects_reason_ = false;  ///< GDB let the core go on, and waits to hear why it stops.
  bool stepping_ = false;
  bool interrupted_ = false;
  bool between_instructions_ = false;  ///< The last stop came while the core did not run.
};

}  // namespace heddle::platform
