// Replaces every SM by one that interprets its blocks in turn, a microsecond each, and reaches
// memory in no time. It takes the meaning of instructions from tlm/semantics.
#include <list>
#include <string_view>
#include <vector>

#include "tlm/protocol/binder.h"
#include "tlm/protocol/memory_port.h"
#include "tlm/protocol/mmu_link.h"
#include "tlm/protocol/sm_command.h"
#include "tlm/semantics/block_interpreter.h"

namespace {

using namespace heddle::model;

class SimpleSm : public sc_core::sc_module {
 public:
  MessageReceiver<SmCommand> commands{
      "from_distributor", [this](SmCommand& command, const sc_core::sc_time&) { obey(command); }};
  MessageSender<SmReport> reports{"to_distributor"};
  MmuPort mmu;
  MemoryPort physical{"to_crossbar"};

  SC_HAS_PROCESS(SimpleSm);
  explicit SimpleSm(const sc_core::sc_module_name& name) : sc_module(name) {
    physical.on_direct_access_revoked = [this] { memory_.forget(); };
    SC_METHOD(take_turn);
    sensitive << turn_;
    dont_initialize();
  }

 private:
  void obey(SmCommand& command) {
    Grid* grid = grids_.find(command.launch);
    switch (command.kind) {
      case SmCommand::Kind::kStartBlock:
        memory_.forget();
        blocks_.emplace_back(context_).start(grids_.admit(command.block));
        return turn_.notify(1, sc_core::SC_US);
      case SmCommand::Kind::kStop:
        return blocks_.clear();
      case SmCommand::Kind::kDrain:  // Its stores have all arrived.
        return send({.kind = SmReport::Kind::kDrained, .launch = command.launch});
      case SmCommand::Kind::kTakeCounters:
        return grid->take_counters(command.counters);
      case SmCommand::Kind::kForget:
        return grids_.forget(command.launch);
      default:
        return;
    }
  }

  void take_turn() {
    if (blocks_.empty()) return;
    turn_.notify(1, sc_core::SC_US);
    BlockInterpreter& block = blocks_.front();
    block.take_turn();
    if (block.fault()) return send({.kind = SmReport::Kind::kFault, .fault = *block.fault()});
    if (!block.ended()) return blocks_.splice(blocks_.end(), blocks_, blocks_.begin());
    send({.kind = SmReport::Kind::kBlockEnded, .block = block.block()});
    blocks_.pop_front();
  }

  void send(SmReport report) { reports.send(report); }

  VirtualMemory memory_{physical, [this](std::uint64_t address) { return mmu.look_up(address); }};
  std::vector<Observer*> observers_;
  InterpreterContext context_{memory_, observers_};
  Grids grids_{&memory_};
  std::list<BlockInterpreter> blocks_;
  sc_core::sc_event turn_;
};

std::vector<SimpleSm*> sms;

}  // namespace

bool heddle_bind(sc_core::sc_object& from, sc_core::sc_object& to) {
  const std::string_view link = from.basename(), block = from.get_parent_object()->basename();
  if (link.starts_with("to_sm")) {
    dynamic_cast<MessageInitiator<SmCommand>&>(from).bind(
        sms.emplace_back(new SimpleSm("my_sm"))->commands.socket);
    return true;
  }
  if (block == "core" && link == "to_distributor") {
    sms.back()->reports.socket.bind(dynamic_cast<MessageTarget<SmReport>&>(to));
  }
  // Debug transport needs no port of its own, so the models share the fast engine's.
  for (SimpleSm* sm : block == "fast_engine" ? sms : std::vector<SimpleSm*>{}) {
    if (link == "to_mmu") sm->mmu.socket.bind(dynamic_cast<MessageTarget<Translate>&>(to));
    if (link == "to_crossbar") sm->physical.socket.bind(dynamic_cast<TargetSocket&>(to));
  }
  return false;
}
