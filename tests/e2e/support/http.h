#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/os/file_descriptor.h"
#include "tests/e2e/support/daemon.h"

namespace benchd::e2e {

struct HttpReply {
  // 0 if the connection closed first.
  int status = 0;
  // By name in lower case.
  std::map<std::string, std::string> headers;
  std::string body;
  bool complete = false;
};

// A plain HTTP client for a daemon on 127.0.0.1. A read that outlasts `patience` throws.
class HttpConnection {
 public:
  explicit HttpConnection(std::string address);

  void send(const std::string& bytes) const;
  // Each header is a whole line: "Accept: text/csv".
  void request(const std::string& target, const Words& headers = {},
               const std::string& method = "GET") const;

  HttpReply read_head();
  // Adds the next piece of the body. False once there is no more.
  bool read_piece(HttpReply& reply);
  HttpReply read_reply();
  HttpReply get(const std::string& target, const Words& headers = {});
  // Waits for the daemon to close it, and returns what it sent before.
  std::string read_until_closed();

 private:
  bool receive();
  std::string take(std::size_t size);
  std::string take_line();

  std::string address_;
  FileDescriptor socket_;
  std::string received_;
};

// HOST:PORT, once the daemon's log says where it serves HTTP.
std::string http_address(Daemon& daemon);

struct ServerEvent {
  std::string id;
  std::string name;
  std::string data;
};
std::vector<ServerEvent> parse_server_events(const std::string& body);

}  // namespace benchd::e2e
