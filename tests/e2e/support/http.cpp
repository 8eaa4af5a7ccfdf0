#include "tests/e2e/support/http.h"

#include <arpa/inet.h>
#include <sys/socket.h>

#include <algorithm>
#include <sstream>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace benchd::e2e {

HttpConnection::HttpConnection(std::string address)
    : address_(std::move(address)), socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const int port = std::stoi(address_.substr(address_.rfind(':') + 1));
  const sockaddr_in peer{.sin_family = AF_INET,
                         .sin_port = htons(static_cast<std::uint16_t>(port)),
                         .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const timeval limit{.tv_sec = patience.count()};
  ::setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  if (::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&peer), sizeof peer) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot connect to " + address_);
  }
}

void HttpConnection::send(const std::string& bytes) const {
  ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

void HttpConnection::request(const std::string& target, const Words& headers,
                             const std::string& method) const {
  std::string text = method + " " + target + " HTTP/1.1\r\nHost: " + address_ + "\r\n";
  for (const std::string& header : headers) {
    text += header + "\r\n";
  }
  send(text + "\r\n");
}

bool HttpConnection::receive() {
  constexpr std::size_t most = std::size_t{64} << 10;
  const std::size_t held = received_.size();
  received_.resize(held + most);
  const ssize_t size = ::recv(socket_.get(), &received_[held], most, 0);
  if (size < 0 && errno == EAGAIN) {
    throw std::runtime_error("the daemon neither answered nor closed the connection");
  }
  received_.resize(held + static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  return size > 0;
}

std::string HttpConnection::take(std::size_t size) {
  while (received_.size() < size && receive()) {
  }
  std::string taken = received_.substr(0, size);
  received_.erase(0, size);
  return taken;
}

// Empty, too, if the connection closes first.
std::string HttpConnection::take_line() {
  while (received_.find("\r\n") == std::string::npos) {
    if (!receive()) {
      return "";
    }
  }
  std::string line = take(received_.find("\r\n"));
  take(2);
  return line;
}

HttpReply HttpConnection::read_head() {
  HttpReply reply;
  std::string version;
  std::istringstream(take_line()) >> version >> reply.status;
  for (std::string line = take_line(); !line.empty(); line = take_line()) {
    std::string name = line.substr(0, line.find(':'));
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
    reply.headers[name] = line.substr(name.size() + 2);
  }
  return reply;
}

bool HttpConnection::read_piece(HttpReply& reply) {
  if (!reply.headers.contains("transfer-encoding")) {
    const auto length = reply.headers.find("content-length");
    const std::size_t size = length == reply.headers.end() ? 0 : std::stoul(length->second);
    reply.body = take(size);
    reply.complete = reply.status != 0 && reply.body.size() == size;
    return false;
  }
  const std::string line = take_line();
  if (line.empty()) {
    return false;
  }
  const std::size_t size = std::stoul(line, nullptr, 16);
  reply.body += take(size);
  reply.complete = take(2) == "\r\n" && size == 0;
  return size > 0;
}

HttpReply HttpConnection::read_reply() {
  HttpReply reply = read_head();
  while (read_piece(reply)) {
  }
  return reply;
}

HttpReply HttpConnection::get(const std::string& target, const Words& headers) {
  request(target, headers);
  return read_reply();
}

std::string HttpConnection::read_until_closed() {
  while (receive()) {
  }
  return std::exchange(received_, {});
}

std::string http_address(Daemon& daemon) {
  const auto announcement = [&] { return daemon.log().find("serving http"); };
  if (!eventually([&] { return announcement() != std::string::npos; })) {
    throw std::runtime_error("benchd serves no HTTP:\n" + daemon.log());
  }
  const std::string log = daemon.log();
  const std::size_t start = log.find("//", announcement()) + 2;
  return log.substr(start, log.find('\n', start) - start);
}

std::vector<ServerEvent> parse_server_events(const std::string& body) {
  std::vector<ServerEvent> events;
  ServerEvent event;
  std::istringstream lines(body);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("id: ")) {
      event.id = line.substr(4);
    } else if (line.starts_with("event: ")) {
      event.name = line.substr(7);
    } else if (line.starts_with("data: ")) {
      event.data = line.substr(6);
    } else if (line.empty() && !event.data.empty()) {
      events.push_back(std::exchange(event, {}));
    }
  }
  return events;
}

}  // namespace benchd::e2e
