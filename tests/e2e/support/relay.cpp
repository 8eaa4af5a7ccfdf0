#include "tests/e2e/support/relay.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <chrono>
#include <list>
#include <system_error>

namespace benchd::e2e {
namespace {

sockaddr_in loopback_port(std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

FileDescriptor tcp_socket() {
  FileDescriptor made(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  ::setsockopt(made.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return made;
}

void pump_bytes(int from, int to, const std::atomic<bool>* is_slow) {
  std::array<char, std::size_t{16} << 10> bytes{};
  ssize_t size = 0;
  do {
    size = ::recv(from, bytes.data(), bytes.size(), 0);
    if (*is_slow) {
      std::this_thread::sleep_for(size * std::chrono::microseconds(6));
    }
  } while (size > 0 && ::send(to, bytes.data(), static_cast<std::size_t>(size), MSG_NOSIGNAL) > 0);
  ::shutdown(to, SHUT_RDWR);
}

class Splice {
 public:
  Splice(FileDescriptor one, FileDescriptor other, const std::atomic<bool>* is_slow)
      : one_(std::move(one)),
        other_(std::move(other)),
        there_(pump_bytes, one_.get(), other_.get(), is_slow),
        back_(pump_bytes, other_.get(), one_.get(), is_slow) {}
  Splice(const Splice&) = delete;
  Splice& operator=(const Splice&) = delete;
  ~Splice() {
    ::shutdown(one_.get(), SHUT_RDWR);
    ::shutdown(other_.get(), SHUT_RDWR);
  }

 private:
  FileDescriptor one_;
  FileDescriptor other_;
  std::jthread there_;
  std::jthread back_;
};

}  // namespace

Relay::Relay() : listener_(tcp_socket()) {
  sockaddr_in address = loopback_port(0);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(listener_.get(), generic, size) != 0 || ::listen(listener_.get(), SOMAXCONN) != 0 ||
      ::getsockname(listener_.get(), generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "the relay cannot listen");
  }
  port_ = ntohs(address.sin_port);
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void Relay::run(const std::stop_token& stop) const {
  std::list<Splice> splices;
  while (!stop.stop_requested()) {
    pollfd waiting{.fd = listener_.get(), .events = POLLIN};
    const bool called = ::poll(&waiting, 1, 20) > 0;
    FileDescriptor caller(called ? ::accept4(waiting.fd, nullptr, nullptr, SOCK_CLOEXEC) : -1);
    const sockaddr_in address = loopback_port(target_);
    if (address.sin_port == 0) {
      splices.clear();
    } else if (caller) {
      FileDescriptor callee = tcp_socket();
      if (::connect(callee.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) ==
          0) {
        splices.emplace_back(std::move(caller), std::move(callee), &is_slow_);
      }
    }
  }
}

}  // namespace benchd::e2e
