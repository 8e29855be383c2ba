#pragma once

#include <functional>
#include <string>

#include "tlm/protocol/sockets.h"

namespace heddle::model {

/// Sends messages that are a payload extension and nothing else, by b_transport.
template <class Message>
class MessageSender : BlockingInitiator {
 public:
  explicit MessageSender(const char* name) : socket(name) { socket.bind(*this); }

  InitiatorSocket socket;

  /// The receiver may answer in `message`.
  void send(Message& message, sc_core::sc_time delay = sc_core::SC_ZERO_TIME) {
    prepare(payload_, tlm::TLM_IGNORE_COMMAND, 0, nullptr, 0);
    payload_.set_extension(&message);
    socket->b_transport(payload_, delay);
    payload_.clear_extension(&message);
  }

 private:
  tlm::tlm_generic_payload payload_;
};

template <class Message>
class MessageReceiver : BlockingTarget {
 public:
  using Handler = std::function<void(Message&, const sc_core::sc_time& delay)>;

  MessageReceiver(const char* name, Handler handler) : socket(name), handler_(std::move(handler)) {
    socket.bind(*this);
  }

  TargetSocket socket;

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override {
    auto* message = payload.get_extension<Message>();
    payload.set_response_status(message != nullptr ? tlm::TLM_OK_RESPONSE
                                                   : tlm::TLM_COMMAND_ERROR_RESPONSE);
    if (message != nullptr) handler_(*message, delay);
  }

  Handler handler_;
};

/// Makes a plain struct a payload extension.
template <class Self>
struct Extension : tlm::tlm_extension<Self> {
  tlm::tlm_extension_base* clone() const override {
    return new Self(static_cast<const Self&>(*this));
  }
  void copy_from(const tlm::tlm_extension_base& other) override {
    static_cast<Self&>(*this) = static_cast<const Self&>(other);
  }
};

}  // namespace heddle::model
