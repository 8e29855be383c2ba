#include "testbench/platform/session.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "rtl/spec/page_table.h"

namespace heddle::platform {
namespace {

constexpr std::size_t kMaxHeldBytes = 16 * HEDDLE_MAX_DATA_BYTES;
// Grants are mapped here, and must leave the model mappings and addresses for its own memory.
constexpr std::size_t kMaxGrants = 50'000;
constexpr std::uint64_t kMaxGrantedBytes = std::uint64_t{1} << 40;

}  // namespace

Session::Session(Platform& platform, Descriptor socket, Session*& owner)
    : platform_(platform), socket_(std::move(socket)), owner_(owner) {}

Session::~Session() {
  if (owner_ != this) return;
  owner_ = nullptr;
  platform_.reset_function();
  for (const auto& [address, pages] : grants_) platform_.revoke(address, pages.bytes(), false);
}

void Session::receive() {
  open_ = platform::receive(socket_, input_, files_);
  if (input_.size() > kMaxHeldBytes || files_.size() > kMaxHeldFiles) {
    refuse("too much was sent ahead");
  }
  serve_requests();
  if (owner_ != this) files_.clear();
}

void Session::go_on_waiting() {
  const std::uint64_t part_ns = std::min(*wait_left_ns_, 4 * Platform::kStepNs);
  const heddle_wake wake = platform_.wait_for_interrupt(part_ns);
  *wait_left_ns_ -= part_ns;
  if (wake == HEDDLE_WAKE_BUSY && *wait_left_ns_ > 0) return;
  wait_left_ns_.reset();
  reply(HEDDLE_MESSAGE_WAIT, wake);
  serve_requests();
}

void Session::serve_requests() {
  std::span<const std::byte> rest = input_;
  heddle_message request{};
  while (open_ && !waiting() && rest.size() >= sizeof request) {
    std::memcpy(&request, rest.data(), sizeof request);
    if (owner_ != this) {
      greet(request);
    } else if (request.data_bytes >
               (request.type == HEDDLE_MESSAGE_WRITE ? HEDDLE_MAX_DATA_BYTES : 0)) {
      refuse(fmt::format("a message of type {} cannot carry {} bytes", request.type,
                         request.data_bytes));
    } else if (rest.size() < sizeof request + request.data_bytes) {
      break;
    } else {
      serve(request, rest.subspan(sizeof request, request.data_bytes));
    }
    if (open_) rest = rest.subspan(sizeof request + request.data_bytes);
  }
  input_.erase(input_.begin(), input_.end() - rest.size());
}

void Session::greet(const heddle_message& request) {
  if (request.type != HEDDLE_MESSAGE_HELLO || request.address != HEDDLE_PROTOCOL_MAGIC ||
      request.data_bytes != 0) {
    refuse("the first message is not a greeting");
  } else if (request.value != HEDDLE_PROTOCOL_VERSION) {
    refuse(fmt::format("the protocol's version is {}, not {}", HEDDLE_PROTOCOL_VERSION,
                       request.value));
  } else if (owner_ != nullptr) {
    refuse(fmt::format("process {} has the chip, which takes one client at a time",
                       peer_of(owner_->socket_)));
  } else {
    owner_ = this;
    reply(HEDDLE_MESSAGE_HELLO, HEDDLE_PROTOCOL_VERSION);
  }
}

void Session::serve(const heddle_message& request, std::span<const std::byte> data) {
  if (request.space > HEDDLE_SPACE_BAR1)
    return refuse(fmt::format("there is no space {}", request.space));
  const auto space = static_cast<heddle_space>(request.space);
  switch (request.type) {
    case HEDDLE_MESSAGE_READ: {
      if (request.value > HEDDLE_MAX_DATA_BYTES) return refuse("a read is too long");
      std::vector<std::byte> bytes(request.value);
      platform_.read(space, request.address, bytes);
      return reply(HEDDLE_MESSAGE_READ, 0, bytes);
    }
    case HEDDLE_MESSAGE_WRITE:
      return platform_.write(space, request.address, data);
    case HEDDLE_MESSAGE_GRANT:
      return grant(request.value);
    case HEDDLE_MESSAGE_REVOKE: {
      const auto grant = grants_.extract(request.address);
      if (!grant) return refuse(fmt::format("no grant starts at {:#x}", request.address));
      granted_bytes_ -= grant.mapped().bytes().size();
      return platform_.revoke(request.address, grant.mapped().bytes(), false);
    }
    case HEDDLE_MESSAGE_WORK:
      if (request.value > HEDDLE_MAX_WORK_BYTES) return refuse("the host's copy is too long");
      platform_.work(request.address != 0, request.value);
      return reply(HEDDLE_MESSAGE_WORK, 0);
    case HEDDLE_MESSAGE_WAIT:
      wait_left_ns_ = request.value;
      return;
    default:
      return refuse(fmt::format("there is no request of type {}", request.type));
  }
}

void Session::grant(std::uint64_t size) {
  if (files_.empty() || size % HEDDLE_PAGE_BYTES != 0 ||
      !will_always_hold(files_.front(), 0, size)) {
    return refuse("a grant needs whole pages of a memfd that is sealed against shrinking");
  }
  const bool has_room = grants_.size() < kMaxGrants && size <= kMaxGrantedBytes - granted_bytes_;
  SharedPages pages(files_.front(), 0, has_room ? size : 0);
  files_.pop_front();
  if (pages.bytes().empty()) return reply(HEDDLE_MESSAGE_GRANT, 0);
  const std::uint64_t address = platform_.grant(pages.bytes(), false);
  granted_bytes_ += size;
  grants_.emplace(address, std::move(pages));
  reply(HEDDLE_MESSAGE_GRANT, address);
}

void Session::reply(heddle_message_type type, std::uint64_t value,
                    std::span<const std::byte> data) {
  const heddle_message header{static_cast<std::uint16_t>(type), 0,
                              static_cast<std::uint32_t>(data.size()), 0, value};
  std::vector<std::byte> bytes(sizeof header + data.size());
  std::memcpy(bytes.data(), &header, sizeof header);
  std::ranges::copy(data, bytes.begin() + sizeof header);
  if (!open_ || send_at_once(socket_, bytes)) return;
  open_ = false;
  if (complaint_.empty() && !has_gone(socket_)) complaint_ = "it leaves its replies unread";
}

void Session::refuse(std::string why) {
  complaint_ = std::move(why);
  reply(HEDDLE_MESSAGE_ERROR, 0, std::as_bytes(std::span(complaint_)));
  open_ = false;
}

}  // namespace heddle::platform
