// Owners for what the operating system hands out, and the calls that the servers share.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace heddle::platform {

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int number() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

/// Part of a file that another process shares. Empty if it could not be mapped.
class SharedPages {
 public:
  SharedPages(const Descriptor& file, std::size_t offset, std::size_t size);
  SharedPages(SharedPages&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  ~SharedPages();

  std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

/// Whether the file has these bytes and cannot shrink, which would crash whoever maps them.
bool will_always_hold(const Descriptor& file, std::uint64_t offset, std::uint64_t size);

bool is_in_proc(const Descriptor& file);
/// Through its /proc/PID/mem. False where it has no memory; a process that has ended takes
/// anything.
bool access_process(const Descriptor& memory, std::uint64_t address, std::span<std::byte> bytes,
                    bool writing);

/// A socket that only this user can connect to. A name that starts with @ is abstract; a file is
/// removed again. Throws InputError if the name cannot be had.
class Listener {
 public:
  explicit Listener(std::string name);
  Listener(const Listener&) = delete;
  ~Listener();

  /// A new abstract name.
  static std::string unique_name();

  const std::string& name() const { return name_; }
  int number() const { return socket_.number(); }
  /// Empty for another user's connection.
  Descriptor accept() const;

 private:
  std::string name_;
  Descriptor socket_;
};

/// A process that is killed when this goes, or when we die.
class Child {
 public:
  /// `environment` holds NAME=VALUE settings to add. Throws InputError if it cannot be started.
  Child(const std::vector<std::string>& command, const std::vector<std::string>& environment);
  Child(const Child&) = delete;
  ~Child();

  pid_t pid() const { return pid_; }
  /// Waits, and gives its status as a shell would.
  int status();
  /// The one that ended it, if any, once `status` has returned.
  int signal() const { return signal_; }

 private:
  pid_t pid_;
  std::optional<int> status_;
  int signal_ = 0;
};

/// Lets `poll` wait for a child's end. A pidfd would too, but Valgrind and some sandboxes have
/// none. It takes SIGCHLD, so only one may exist at a time.
class EndWatch {
 public:
  explicit EndWatch(const Child& child);
  ~EndWatch();

  /// Readable once the child has ended.
  int ended() const { return ended_.number(); }

 private:
  Descriptor ended_;
};

/// Replaces this process, with these settings added to its environment. Throws InputError if the
/// program cannot be started.
[[noreturn]] void become(const std::vector<std::string>& command,
                         const std::vector<std::string>& environment);

/// How long an idle server sleeps before it looks whether it has been interrupted.
inline constexpr int kTickMs = 100;

/// How many descriptors a client may send before the requests that use them.
inline constexpr std::size_t kMaxHeldFiles = 8;

/// Two joined sockets. A child inherits the second.
std::pair<Descriptor, Descriptor> socket_pair();
/// A socket that a child inherits. Throws InputError if nothing listens there.
Descriptor connect_to(const std::string& name);
/// The number of the process that connected.
pid_t peer_of(const Descriptor& socket);
/// Appends what has arrived, with any descriptors. False once the peer has gone.
bool receive(const Descriptor& socket, std::vector<std::byte>& bytes,
             std::deque<Descriptor>& files);
bool has_gone(const Descriptor& socket);
/// Never waits. False if the peer has gone, or does not read.
bool send_at_once(const Descriptor& socket, std::span<const std::byte> bytes);
/// Which of the descriptors are readable, after waiting this long for one. Negative ones never are.
std::vector<bool> readable(const std::vector<int>& descriptors, int timeout_ms);

}  // namespace heddle::platform
