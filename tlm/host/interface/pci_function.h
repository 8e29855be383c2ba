#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "tlm/base/process.h"
#include "tlm/host/interface/msix_table.h"

namespace heddle::model {

/// What PCI Express asks of a function: when it answers, its power states, its resets and the three
/// ways in which it interrupts. Make it a member of a module.
class PciFunction {
 public:
  /// What lies behind it.
  class Board {
   public:
    virtual bool active() const = 0;
    /// As the RESET register does.
    virtual void reset_chip() = 0;
    virtual void wipe_memory() = 0;
    /// Bus mastering is off, so direct access to host memory ends.
    virtual void stop_dma() = 0;
    virtual void send_message(std::uint64_t address, std::uint32_t data) = 0;

   protected:
    ~Board() = default;
  };

  PciFunction(unsigned link_generation, Attention& attention, Board& board);

  /// Whether an access is to be served. It names the mistake of one that is wrong now.
  bool answers(heddle_space space, const std::function<std::string()>& describe_access);
  void read_config(unsigned offset, std::span<std::uint8_t> bytes);
  void write_config(unsigned offset, std::span<const std::uint8_t> bytes);
  /// Call it after each change of `Attention`. Sends the messages that are due, and returns INTA.
  bool signal(std::uint32_t new_causes);
  void power_up();

  const PciConfig& config() const { return config_; }

 private:
  bool asks_by_wire() const;
  void check_settings(const PciConfig& before);
  void change_power_state(std::uint32_t from);
  void reset_function();
  void reset_config();
  void recover(std::uint64_t duration_ns, std::string_view from);

  unsigned link_generation_;
  Attention& attention_;
  Board& board_;
  PciConfig config_;
  /// What the driver must now wait after. Empty once it has waited, or has been told.
  std::string_view recovering_from_;
  std::uint64_t recovered_ns_ = 0;
  /// Keeps time going until then, for a driver that waits.
  Process recovery_{"recovery", [] {}};
  bool gone_ = false;

 public:
  MsixTable msix{config_, attention_};
};

}  // namespace heddle::model
