#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "firmware/driver/protocol.h"
#include "testbench/platform/posix.h"
#include "tlm/platform/platform.h"

namespace heddle::platform {

/// One client of the socket protocol (docs/protocol.md). The first to greet has the chip until it
/// goes; then the chip is reset and its grants end.
class Session {
 public:
  /// `owner` is shared by all sessions of the platform.
  Session(Platform& platform, Descriptor socket, Session*& owner);
  Session(const Session&) = delete;
  ~Session();

  int socket() const { return socket_.number(); }
  bool open() const { return open_; }
  /// Why the connection was ended, if the client was at fault.
  const std::string& complaint() const { return complaint_; }
  bool waiting() const { return wait_left_ns_.has_value(); }

  /// Takes what has arrived, and serves the requests that are whole, up to the first wait.
  void receive();
  /// Lets a little of the wait's time pass.
  void go_on_waiting();

 private:
  void serve_requests();
  void serve(const heddle_message& request, std::span<const std::byte> data);
  void greet(const heddle_message& request);
  void grant(std::uint64_t size);
  void reply(heddle_message_type type, std::uint64_t value, std::span<const std::byte> data = {});
  void refuse(std::string why);

  Platform& platform_;
  Descriptor socket_;
  Session*& owner_;
  bool open_ = true;
  std::string complaint_;
  std::vector<std::byte> input_;
  std::deque<Descriptor> files_;
  std::map<std::uint64_t, SharedPages> grants_;
  std::uint64_t granted_bytes_ = 0;
  std::optional<std::uint64_t> wait_left_ns_;
};

}  // namespace heddle::platform
