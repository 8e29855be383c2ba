#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "testbench/platform/posix.h"

namespace heddle::platform {

/// The connection to one GDB at a time, and the framing of its packets.
class GdbLink {
 public:
  static constexpr std::size_t kMaxPacketBytes = 0x4000;

  /// Listens on 127.0.0.1; port 0 is any that is free. Throws InputError. A wait is given up once
  /// `run_ends` holds.
  GdbLink(std::uint16_t port, std::function<bool()> run_ends);

  std::uint16_t port() const { return port_; }
  bool connected() const { return bool{socket_}; }
  /// False if none came.
  bool accept(bool wait);
  void hang_up();

  /// Waits for a packet. Nothing if GDB has gone, or the run ends.
  std::optional<std::string> receive();
  void send(std::string_view packet);
  /// Whether the user has pressed Ctrl-C in GDB. It does not wait.
  bool wants_stop();

 private:
  bool has_input(const Descriptor& socket, bool wait) const;
  bool take_input();
  void send_bytes(std::string_view bytes);

  std::function<bool()> run_ends_;
  Descriptor listener_, socket_;
  std::uint16_t port_;
  std::string input_, last_sent_;
};

}  // namespace heddle::platform
