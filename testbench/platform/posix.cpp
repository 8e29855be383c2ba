#include "testbench/platform/posix.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <random>

#include "rtl/spec/input_error.h"
#include "testbench/support/process.h"

namespace heddle::platform {
namespace {

Descriptor stream_socket() {
  return Descriptor(
      checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "socket"));
}

struct SocketAddress {
  explicit SocketAddress(const std::string& name)
      : size(offsetof(sockaddr_un, sun_path) + name.size()) {
    if (name.empty() || name.size() >= sizeof local.sun_path) {
      throw InputError(
          fmt::format("{}: a socket's path has 1 to {} bytes", name, sizeof local.sun_path - 1));
    }
    name.copy(local.sun_path, name.size());
    if (name[0] == '@') local.sun_path[0] = '\0';
  }

  const sockaddr* generic() const { return reinterpret_cast<const sockaddr*>(&local); }
  const char* path() const { return local.sun_path; }

  sockaddr_un local{AF_UNIX, {}};
  socklen_t size;
};

ucred credentials_of(const Descriptor& socket) {
  ucred peer{0, ~uid_t{0}, 0};
  socklen_t size = sizeof peer;
  getsockopt(socket.number(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer;
}

std::vector<std::string> environment_with(std::vector<std::string> settings) {
  const std::size_t given = settings.size();
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
    const auto sets_it = [&](const std::string& setting) { return setting.starts_with(name); };
    if (std::none_of(settings.begin(), settings.begin() + given, sets_it))
      settings.emplace_back(*entry);
  }
  return settings;
}

std::atomic<int> watched_child, watched_child_ended;

void look_at_child(int /*signal*/) {
  const int error = errno;
  siginfo_t end{};
  waitid(P_PID, watched_child, &end, WEXITED | WNOHANG | WNOWAIT);
  if (end.si_pid != 0) eventfd_write(watched_child_ended, 1);
  errno = error;
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

SharedPages::SharedPages(const Descriptor& file, std::size_t offset, std::size_t size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), offset);
  if (pages != MAP_FAILED) bytes_ = {static_cast<std::byte*>(pages), size};
}

SharedPages::~SharedPages() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

bool will_always_hold(const Descriptor& file, std::uint64_t offset, std::uint64_t size) {
  const int seals = fcntl(file.number(), F_GET_SEALS);
  struct stat state {};
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(file.number(), &state) != 0) return false;
  const std::uint64_t file_bytes = state.st_size;
  return offset <= file_bytes && size <= file_bytes - offset;
}

bool is_in_proc(const Descriptor& file) {
  struct statfs system {};
  return fstatfs(file.number(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

bool access_process(const Descriptor& memory, std::uint64_t address, std::span<std::byte> bytes,
                    bool writing) {
  const auto offset = static_cast<off_t>(address);
  const ssize_t count = writing ? pwrite(memory.number(), bytes.data(), bytes.size(), offset)
                                : pread(memory.number(), bytes.data(), bytes.size(), offset);
  return count == 0 || count == std::ssize(bytes);
}

Listener::Listener(std::string name) : name_(std::move(name)), socket_(stream_socket()) {
  const SocketAddress address(name_);
  // A server that was killed leaves its socket behind.
  struct stat old {};
  if (lstat(address.path(), &old) == 0 && S_ISSOCK(old.st_mode) &&
      connect(stream_socket().number(), address.generic(), address.size) != 0 &&
      errno == ECONNREFUSED) {
    unlink(address.path());
  }
  const mode_t mask = umask(0177);
  const bool bound = bind(socket_.number(), address.generic(), address.size) == 0;
  umask(mask);
  if (!bound) throw InputError(name_ + ": " + std::strerror(errno));
  checked(listen(socket_.number(), SOMAXCONN), "listen");
}

Listener::~Listener() {
  if (name_[0] != '@') unlink(name_.c_str());
}

std::string Listener::unique_name() {
  return fmt::format("@heddle-{}-{:08x}", getpid(), std::random_device()());
}

Descriptor Listener::accept() const {
  Descriptor connection(accept4(socket_.number(), nullptr, nullptr, SOCK_CLOEXEC));
  return credentials_of(connection).uid == geteuid() ? std::move(connection) : Descriptor();
}

Child::Child(const std::vector<std::string>& command, const std::vector<std::string>& environment) {
  const std::vector<std::string> settings = environment_with(environment);
  const std::vector<char*> arguments = c_strings(command);
  const std::vector<char*> variables = c_strings(settings);
  // posix_spawn cannot ask for a signal at our death, and fork would copy the model's page tables.
  volatile int error = 0;
  pid_ = vfork();
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execvpe(arguments[0], arguments.data(), variables.data());
    error = errno;
    _exit(127);
  }
  checked(pid_, "vfork");
  if (error != 0) {
    status();
    throw InputError(command[0] + ": " + std::strerror(error));
  }
}

Child::~Child() {
  if (!status_) kill(pid_, SIGKILL);
  status();
}

int Child::status() {
  if (!status_) {
    int state = 0;
    while (waitpid(pid_, &state, 0) < 0 && errno == EINTR) continue;
    signal_ = WIFSIGNALED(state) ? WTERMSIG(state) : 0;
    status_ = shell_status(state);
  }
  return *status_;
}

EndWatch::EndWatch(const Child& child) : ended_(checked(eventfd(0, EFD_CLOEXEC), "eventfd")) {
  watched_child = child.pid();
  watched_child_ended = ended_.number();
  std::signal(SIGCHLD, look_at_child);
  look_at_child(SIGCHLD);
}

EndWatch::~EndWatch() { std::signal(SIGCHLD, SIG_DFL); }

void become(const std::vector<std::string>& command, const std::vector<std::string>& environment) {
  execvpe(command[0].c_str(), c_strings(command).data(),
          c_strings(environment_with(environment)).data());
  throw InputError(command[0] + ": " + std::strerror(errno));
}

std::pair<Descriptor, Descriptor> socket_pair() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), "socketpair");
  fcntl(ends[0], F_SETFD, FD_CLOEXEC);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Descriptor connect_to(const std::string& name) {
  const SocketAddress address(name);
  Descriptor connection(checked(socket(AF_UNIX, SOCK_STREAM, 0), "socket"));
  if (connect(connection.number(), address.generic(), address.size) != 0) {
    throw InputError(name + ": " + std::strerror(errno));
  }
  return connection;
}

pid_t peer_of(const Descriptor& socket) { return credentials_of(socket).pid; }

bool receive(const Descriptor& socket, std::vector<std::byte>& bytes,
             std::deque<Descriptor>& files) {
  std::array<std::byte, 1 << 16> data;
  alignas(cmsghdr) char control[CMSG_SPACE(kMaxHeldFiles * sizeof(int))];
  iovec part{data.data(), data.size()};
  msghdr message{nullptr, 0, &part, 1, control, sizeof control, 0};
  const ssize_t count = recvmsg(socket.number(), &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (count <= 0) return count < 0 && (errno == EAGAIN || errno == EINTR);
  bytes.insert(bytes.end(), data.begin(), data.begin() + count);
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&message)) {
    for (std::size_t i = 0; CMSG_LEN((i + 1) * sizeof(int)) <= rights->cmsg_len; ++i) {
      int file = -1;
      std::memcpy(&file, CMSG_DATA(rights) + i * sizeof file, sizeof file);
      files.emplace_back(file);
    }
  }
  return true;
}

bool has_gone(const Descriptor& socket) {
  pollfd watched{socket.number(), POLLRDHUP, 0};
  return poll(&watched, 1, 0) > 0;
}

bool send_at_once(const Descriptor& socket, std::span<const std::byte> bytes) {
  return send(socket.number(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL) ==
         static_cast<ssize_t>(bytes.size());
}

std::vector<bool> readable(const std::vector<int>& descriptors, int timeout_ms) {
  std::vector<pollfd> watched;
  for (const int descriptor : descriptors) watched.push_back({descriptor, POLLIN, 0});
  poll(watched.data(), watched.size(), timeout_ms);
  std::vector<bool> ready;
  for (const pollfd& each : watched) ready.push_back(each.revents != 0);
  return ready;
}

}  // namespace heddle::platform
