#include "testbench/platform/gdb_link.h"

#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <numeric>

#include "rtl/spec/input_error.h"

namespace heddle::platform {
namespace {

constexpr char kControlC = 3;
constexpr int kOn = 1;

std::string checksum(std::string_view packet) {
  return fmt::format("{:02x}", std::accumulate(packet.begin(), packet.end(), 0U) % 256);
}

}  // namespace

GdbLink::GdbLink(std::uint16_t port, std::function<bool()> run_ends)
    : run_ends_(std::move(run_ends)), listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  setsockopt(listener_.number(), SOL_SOCKET, SO_REUSEADDR, &kOn, sizeof kOn);
  if (bind(listener_.number(), generic, size) != 0 || listen(listener_.number(), 1) != 0 ||
      getsockname(listener_.number(), generic, &size) != 0) {
    throw InputError(fmt::format("cannot listen on 127.0.0.1:{}: {}", port, std::strerror(errno)));
  }
  port_ = ntohs(address.sin_port);
}

bool GdbLink::has_input(const Descriptor& socket, bool wait) const {
  while (!readable({socket.number()}, wait ? kTickMs : 0)[0]) {
    if (!wait || run_ends_()) return false;
  }
  return true;
}

bool GdbLink::accept(bool wait) {
  if (!has_input(listener_, wait)) return false;
  socket_ = Descriptor(accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC));
  setsockopt(socket_.number(), IPPROTO_TCP, TCP_NODELAY, &kOn, sizeof kOn);
  return connected();
}

void GdbLink::hang_up() {
  socket_ = {};
  input_.clear();
}

bool GdbLink::take_input() {
  char bytes[4096];
  const ssize_t count = recv(socket_.number(), bytes, sizeof bytes, MSG_DONTWAIT);
  if (count > 0) input_.append(bytes, count);
  if (count <= 0 || input_.size() > 2 * kMaxPacketBytes) hang_up();
  return connected();
}

std::optional<std::string> GdbLink::receive() {
  while (connected()) {
    const std::size_t start = std::min(input_.find('$'), input_.size());
    const bool asks_again = input_.find('-') < start;
    input_.erase(0, start);
    if (asks_again) send_bytes(last_sent_);
    const std::size_t end = input_.find('#');
    if (end == input_.npos || input_.size() < end + 3) {
      if (!connected() || !has_input(socket_, true) || !take_input()) break;
      continue;
    }
    std::string packet = input_.substr(1, end - 1);
    const bool whole = strcasecmp(checksum(packet).c_str(), input_.substr(end + 1, 2).c_str()) == 0;
    input_.erase(0, end + 3);
    send_bytes(whole ? "+" : "-");
    if (whole) return packet;
  }
  return std::nullopt;
}

void GdbLink::send(std::string_view packet) {
  last_sent_ = fmt::format("${}#{}", packet, checksum(packet));
  send_bytes(last_sent_);
}

void GdbLink::send_bytes(std::string_view bytes) {
  if (connected() && !send_at_once(socket_, std::as_bytes(std::span(bytes)))) hang_up();
}

bool GdbLink::wants_stop() {
  if (connected() && has_input(socket_, false)) take_input();
  return std::erase(input_, kControlC) != 0;
}

}  // namespace heddle::platform
