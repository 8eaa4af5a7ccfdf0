#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "benchd/v1/check.pb.h"
#include "common/remote/address.h"
#include "server/base/config.h"

namespace benchd::server {

struct Url {
  bool is_secure;
  remote::HostAndPort server;
  // As they were written.
  std::string authority;
  std::string target;
};

std::optional<Url> split_url(const std::string& url);

// For the log. A webhook's path is its secret.
std::string name_of(const Recipient& recipient);

// One attempt, of half a minute at most. Throws unless it was taken.
void deliver(const Recipient& recipient, const v1::Notification& notification,
             const std::stop_token& stop);

}  // namespace benchd::server
