// Links that carry no memory access. Each has a transaction type of its own, and so protocol traits
// of its own: it cannot be bound to a socket of another kind.
#pragma once

#include <functional>

#include "tlm/protocol/sockets.h"

namespace heddle::model {

template <class Message>
struct MessageProtocol {
  using tlm_payload_type = Message;
  using tlm_phase_type = tlm::tlm_phase;
};

template <class Message>
using MessageInitiator = InitiatorSocketOf<MessageProtocol<Message>>;
template <class Message>
using MessageTarget = TargetSocketOf<MessageProtocol<Message>>;

/// Sends by a `b_transport` that must not wait, to every target that is bound.
template <class Message>
class MessageSender : public BlockingInitiatorOf<MessageProtocol<Message>> {
 public:
  MessageInitiator<Message> socket;

  explicit MessageSender(const char* name) : socket(name) { socket.bind(*this); }

  /// The receiver may answer in `message`.
  void send(Message& message, const sc_core::sc_time& delay = sc_core::SC_ZERO_TIME) {
    for (int target = 0; target < socket.size(); ++target) {
      sc_core::sc_time annotation = delay;
      across(socket, [&] { socket[target]->b_transport(message, annotation); });
    }
  }
};

template <class Message>
class MessageReceiver : public BlockingTargetOf<MessageProtocol<Message>> {
 public:
  using Handler = std::function<void(Message&, const sc_core::sc_time& delay)>;

  MessageTarget<Message> socket;

  MessageReceiver(const char* name, Handler handler) : socket(name), handler_(std::move(handler)) {
    socket.bind(*this);
  }

 private:
  void b_transport(Message& message, sc_core::sc_time& delay) override { handler_(message, delay); }

  Handler handler_;
};

}  // namespace heddle::model
