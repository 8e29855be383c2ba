// How a user's model gets onto a link.
#pragma once

#include <concepts>
#include <functional>

#include "tlm/protocol/sockets.h"

namespace heddle::model {

/// Is shown each pair of sockets in the chip before they are joined, and may put a monitor between
/// them, or bind the initiator to a model of its own. The initiator's `basename()` tells the links
/// apart.
class SocketBinder {
 public:
  /// Returns true if it has bound `from`. A plugin's `heddle_bind` is one.
  using AnyLink = std::function<bool(sc_core::sc_object& from, sc_core::sc_object& to)>;

  SocketBinder() = default;

  template <std::predicate<sc_core::sc_object&, sc_core::sc_object&> Bind>
  SocketBinder(Bind bind) : bind_(std::move(bind)) {}

  /// This kind sees the links of the base protocol alone, and must bind each.
  template <std::invocable<InitiatorSocket&, TargetSocket&> Bind>
  requires std::is_void_v<std::invoke_result_t<Bind, InitiatorSocket&, TargetSocket&>> SocketBinder(
      Bind bind)
      : bind_([bind](sc_core::sc_object& from, sc_core::sc_object& to) mutable {
          auto* initiator = dynamic_cast<InitiatorSocket*>(&from);
          if (initiator != nullptr) bind(*initiator, dynamic_cast<TargetSocket&>(to));
          return initiator != nullptr;
        }) {}

  /// Offers the link to the user's function, and says whether that has bound `from`.
  bool take(sc_core::sc_object& from, sc_core::sc_object& to) const {
    return bind_ && across(from, [&] { return bind_(from, to); });
  }

  /// A binder that offers `next` the links that this one leaves.
  SocketBinder or_else(SocketBinder next) const {
    return [first = *this, next](sc_core::sc_object& from, sc_core::sc_object& to) {
      return first.take(from, to) || next.take(from, to);
    };
  }

  /// Joins the two, unless the user's function takes the link. Says whether it did.
  template <class Initiator, class Target>
  bool operator()(Initiator& from, Target& to) const {
    if (take(from, to)) return true;
    from.bind(to);
    return false;
  }

 private:
  AnyLink bind_;
};

}  // namespace heddle::model

/// What the library of `--plugin` exports.
extern "C" [[gnu::visibility("default")]] bool heddle_bind(sc_core::sc_object& from,
                                                           sc_core::sc_object& to);
