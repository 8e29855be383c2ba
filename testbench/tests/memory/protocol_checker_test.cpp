#include "tlm/protocol/checker.h"

#include <gmock/gmock.h>

namespace heddle::model {
namespace {

using sc_core::SC_NS;
using sc_core::sc_time;

/// Both ends of a checked link, which do whatever the test says.
struct Ends : sc_core::sc_module, BlockingTarget, BlockingInitiator {
  InitiatorSocket initiator{"initiator"};
  TargetSocket target{"target"};
  std::function<void(tlm::tlm_generic_payload&)> serve = [](auto&) {};

  explicit Ends(const sc_core::sc_module_name& name) : sc_module(name) {
    initiator.bind(*this);
    target.bind(*this);
  }
  void b_transport(tlm::tlm_generic_payload& payload, sc_time&) override { serve(payload); }
  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload&, tlm::tlm_phase&,
                                     sc_time&) override {
    return tlm::TLM_ACCEPTED;
  }
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload&, tlm::tlm_phase&,
                                     sc_time&) override {
    return tlm::TLM_ACCEPTED;
  }
};

class CheckedLink : public testing::Test, tlm::tlm_mm_interface {
 protected:
  CheckedLink() {
    checkers.binder()(ends.initiator, ends.target);
    sc_core::sc_start(sc_core::SC_ZERO_TIME);
    for (tlm::tlm_generic_payload* payload : {&first, &second}) {
      prepare(*payload, tlm::TLM_READ_COMMAND, 0, &data, sizeof data);
      payload->set_mm(this);
      payload->acquire();
    }
  }

  /// Sends a phase from the end that it belongs to.
  void send(tlm::tlm_generic_payload& payload, tlm::tlm_phase phase, double delay_ns = 0) {
    sc_time delay(delay_ns, SC_NS);
    if (phase == tlm::BEGIN_RESP) payload.set_response_status(tlm::TLM_OK_RESPONSE);
    if (phase == tlm::BEGIN_REQ || phase == tlm::END_RESP) {
      ends.initiator->nb_transport_fw(payload, phase, delay);
    } else {
      ends.target->nb_transport_bw(payload, phase, delay);
    }
  }

  static auto breaks(const char* rule) {
    return testing::ThrowsMessage<ProtocolViolation>(testing::HasSubstr(rule));
  }
  void free(tlm::tlm_generic_payload*) override {}

  Ends ends{"ends"};
  ProtocolCheckers checkers;
  tlm::tlm_generic_payload first, second;
  std::uint32_t data = 0;
  sc_time no_delay;
};

TEST_F(CheckedLink, FourPhasesInOrderPass) {
  for (const auto phase : {tlm::BEGIN_REQ, tlm::END_REQ, tlm::BEGIN_RESP, tlm::END_RESP}) {
    send(first, phase);
  }
  EXPECT_EQ(checkers.finished_transactions(), 1);
}

TEST_F(CheckedLink, ARequestThatIgnoresBackPressureIsCaught) {
  send(first, tlm::BEGIN_REQ);
  EXPECT_THAT([&] { send(second, tlm::BEGIN_REQ); }, breaks("a request began before"));
  send(first, tlm::END_REQ, 10);
  EXPECT_THAT([&] { send(second, tlm::BEGIN_REQ, 9); }, breaks("a request began before"));
}

TEST_F(CheckedLink, OverlappingResponsesAreCaught) {
  send(first, tlm::BEGIN_REQ);
  send(first, tlm::BEGIN_RESP);
  send(second, tlm::BEGIN_REQ);
  EXPECT_THAT([&] { send(second, tlm::BEGIN_RESP); }, breaks("a response began before"));
}

TEST_F(CheckedLink, APhaseOutOfOrderOrBackInTimeIsCaught) {
  send(first, tlm::BEGIN_REQ, 10);
  EXPECT_THAT([&] { send(first, tlm::END_RESP, 10); }, breaks("out of order"));
  EXPECT_THAT([&] { send(first, tlm::END_REQ, 9); }, breaks("timed before"));
}

TEST_F(CheckedLink, APayloadWithoutAMemoryManagerIsCaught) {
  first.set_mm(nullptr);
  EXPECT_THAT([&] { send(first, tlm::BEGIN_REQ); }, breaks("memory manager"));
}

TEST_F(CheckedLink, ATargetThatSetsNoStatusOrChangesTheLengthIsCaught) {
  const auto call = [&] { ends.initiator->b_transport(first, no_delay); };
  EXPECT_THAT(call, breaks("must have a status"));
  ends.serve = [](tlm::tlm_generic_payload& payload) {
    payload.set_data_length(1);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  };
  EXPECT_THAT(call, breaks("only the initiator"));
}

}  // namespace
}  // namespace heddle::model
