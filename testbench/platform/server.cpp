#include "testbench/platform/server.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>
#include <list>

#include "testbench/platform/session.h"

namespace heddle::platform {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kMaxSessions = 32;

struct Clients {
  Session* owner = nullptr;
  std::list<Session> sessions;
};

/// Serves until `stop` is readable. Time runs freely once the clients have been silent so long.
void serve_until(Platform& platform, const Listener& listener, Clients& clients, int stop,
                 Clock::duration patience) {
  auto& [owner, sessions] = clients;
  for (Clock::time_point heard = Clock::now();;) {
    const bool waiting = owner != nullptr && owner->waiting();
    const bool running = !waiting && platform.busy() && Clock::now() - heard >= patience;
    if (waiting) owner->go_on_waiting();
    if (running) platform.step();

    std::vector<int> watched{stop, listener.number()};
    for (const Session& session : sessions) watched.push_back(session.socket());
    const std::vector<bool> ready = readable(watched, waiting || running ? 0 : kTickMs);
    platform.between_steps();
    // What a program sent just before it ended still counts, so that a run repeats exactly.
    if (ready[0] && std::count(ready.begin(), ready.end(), true) == 1) return;

    // In order of arrival, so that a client that has gone frees the chip for the next.
    auto has_input = ready.begin() + 2;
    for (auto session = sessions.begin(); session != sessions.end(); ++has_input) {
      if (*has_input && session->open()) session->receive();
      if (*has_input || waiting) heard = Clock::now();
      if (!session->complaint().empty()) {
        fmt::print(stderr, "heddle: a client is dropped: {}\n", session->complaint());
      }
      session = session->open() ? std::next(session) : sessions.erase(session);
    }
    if (Descriptor socket = ready[1] ? listener.accept() : Descriptor()) {
      // All but the owner have yet to greet, and the one silent for longest makes room.
      if (sessions.size() == kMaxSessions) {
        sessions.erase(std::next(sessions.begin(), &sessions.front() == owner));
      }
      sessions.emplace_back(platform, std::move(socket), owner);
    }
  }
}

}  // namespace

int run_program(Platform& platform, const std::vector<std::string>& command,
                const std::vector<std::string>& environment) {
  const Listener listener(Listener::unique_name());
  std::vector<std::string> settings = environment;
  settings.push_back(HEDDLE_SOCKET_VARIABLE "=" + listener.name());
  Clients clients;  // When a run ends early, the program is gone before it can miss the chip.
  Child program(command, settings);
  serve_until(platform, listener, clients, program.ended(), std::chrono::seconds(1));
  const int status = program.status();
  if (const int signal = program.signal(); signal != 0 && signal != SIGPIPE) {
    fmt::print(stderr, "heddle: {}: {}\n", command[0], strsignal(signal));
  }
  return status;
}

void serve(Platform& platform, const Listener& listener) {
  Clients clients;
  serve_until(platform, listener, clients, -1, Clock::duration::zero());
}

}  // namespace heddle::platform
