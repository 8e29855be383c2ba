#include "testbench/platform/server.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>
#include <functional>
#include <list>

#include "testbench/platform/session.h"
#include "testbench/platform/watchdog.h"

namespace heddle::platform {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::ptrdiff_t kMaxStrangers = 32;

class Server {
 public:
  Server(Platform& platform, const Listener& listener, unsigned watchdog_ms)
      : listener_(listener), chip_(platform), watchdog_(platform, watchdog_ms) {}

  /// Serves until `stop` is readable. Unless the chip's clock `never_stops`, time runs freely only
  /// for its work, once the clients have been silent for a second.
  void serve_until(int stop, bool never_stops) {
    Platform& platform = chip_.platform;
    for (Clock::time_point heard = Clock::now();;) {
      const bool waiting = go_on_waiting();
      const bool running = !never_stops && !waiting && platform.busy() &&
                           Clock::now() - heard >= std::chrono::seconds(1);
      if (running) platform.step();

      std::vector<int> watched{stop, listener_.number()};
      for (const Session& session : sessions_) watched.push_back(session.socket());
      const std::vector<bool> ready = readable(watched, waiting || running ? 0
                                                        : never_stops ? platform.quiet_ms(kTickMs)
                                                                      : kTickMs);
      if (never_stops && !waiting) platform.keep_time();
      watchdog_.look(chip_.users);
      platform.between_steps();
      // What a program sent just before it ended still counts, so that a run repeats exactly.
      if (ready[0] && std::count(ready.begin(), ready.end(), true) == 1) return;

      // In order of arrival, so that a client that has gone frees the chip for the next.
      auto has_input = ready.begin() + 2;
      for (auto session = sessions_.begin(); session != sessions_.end(); ++has_input) {
        if (*has_input && session->open()) session->receive();
        if (*has_input || waiting) heard = Clock::now();
        session = session->open() ? std::next(session) : drop(session);
      }
      if (ready[1]) accept();
    }
  }

 private:
  using Sessions = std::list<Session>;

  /// Lets a little time pass for the clients that wait. Returns whether there were any.
  bool go_on_waiting() {
    std::optional<std::uint64_t> part_ns;
    for (const Session& session : sessions_) {
      if (const auto left_ns = session.wait_left_ns())
        part_ns = std::min(*left_ns, part_ns.value_or(4 * Platform::kStepNs));
    }
    if (!part_ns) return false;
    const heddle_wake wake = chip_.platform.wait_for_interrupt(*part_ns);
    for (Session& session : sessions_) session.note_wait(*part_ns, wake);
    return true;
  }

  Sessions::iterator drop(Sessions::iterator session) {
    if (!session->complaint().empty())
      fmt::print(stderr, "heddle: a client is dropped: {}\n", session->complaint());
    session->leave();
    return sessions_.erase(session);
  }

  void accept() {
    Descriptor socket = listener_.accept();
    if (!socket) return;
    // Of those that have yet to greet, the one silent for longest makes room.
    const auto is_stranger = std::not_fn(&Session::has_greeted);
    if (std::ranges::count_if(sessions_, is_stranger) == kMaxStrangers)
      drop(std::ranges::find_if(sessions_, is_stranger));
    sessions_.emplace_back(chip_, std::move(socket));
  }

  const Listener& listener_;
  SharedChip chip_;
  Watchdog watchdog_;
  Sessions sessions_;
};

}  // namespace

int run_program(Platform& platform, const std::vector<std::string>& command,
                const std::vector<std::string>& environment, unsigned watchdog_ms) {
  const Listener listener(Listener::unique_name());
  std::vector<std::string> settings = environment;
  settings.push_back(HEDDLE_SOCKET_VARIABLE "=" + listener.name());
  // When a run ends early, the program is gone before it can miss the chip.
  Server server(platform, listener, watchdog_ms);
  Child program(command, settings);
  server.serve_until(EndWatch(program).ended(), false);
  const int status = program.status();
  if (const int signal = program.signal(); signal != 0 && signal != SIGPIPE) {
    fmt::print(stderr, "heddle: {}: {}\n", command[0], strsignal(signal));
  }
  return status;
}

void serve(Platform& platform, const Listener& listener, unsigned watchdog_ms) {
  Server(platform, listener, watchdog_ms).serve_until(-1, true);
}

}  // namespace heddle::platform
