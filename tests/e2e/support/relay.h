#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

#include "common/os/file_descriptor.h"

namespace benchd::e2e {

// Passes connections from a loopback port of its own to another one.
class Relay {
 public:
  Relay();
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay() = default;

  [[nodiscard]] std::uint16_t port() const { return port_; }
  // 0 cuts every connection, and turns new ones away.
  void lead_to(std::uint16_t port) { target_ = port; }
  // To about 150 kB/s on each connection.
  void slow_down(bool is_slow) { is_slow_ = is_slow; }

 private:
  void run(const std::stop_token& stop) const;

  FileDescriptor listener_;
  std::uint16_t port_ = 0;
  std::atomic<std::uint16_t> target_ = 0;
  std::atomic<bool> is_slow_ = false;
  std::jthread thread_;
};

}  // namespace benchd::e2e
