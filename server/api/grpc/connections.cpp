#include "server/api/grpc/connections.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>
#include <boost/algorithm/string/erase.hpp>
#include <vector>

#include "server/access/crowding.h"

namespace benchd::server {
namespace {

ino_t socket_inode(int descriptor) {
  struct stat status{};
  return ::fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

// Without a zone, and an IPv4 address as itself.
std::string plain_host(std::string host) {
  host = host.substr(0, host.find('%'));
  return host.find('.') == std::string::npos ? host : host.substr(host.rfind(':') + 1);
}

// From gRPC's "ipv4:127.0.0.1:80" or "ipv6:%5B::1%5D:80".
std::string tcp_key(std::string peer) {
  for (const char* bracket : {"%5B", "%5D", "[", "]"}) {
    boost::erase_first(peer, bracket);
  }
  const std::size_t host = peer.find(':') + 1;
  const std::size_t port = peer.rfind(':');
  return host == 0 ? peer : plain_host(peer.substr(host, port - host)) + peer.substr(port);
}

}  // namespace

bool Connections::admit(const FileDescriptor& connection) {
  sockaddr_storage storage{};
  auto* const address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  if (::getpeername(connection.get(), address, &size) != 0) {
    return false;
  }
  Entry entry{.descriptor = connection.get(), .inode = socket_inode(connection.get())};
  const bool is_local = address->sa_family == AF_UNIX;
  std::string key;
  if (is_local) {
    ucred peer{};
    size = sizeof peer;
    ::getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
    entry.client = std::to_string(peer.uid);
    key = fmt::format("fd:{}", connection.get());
  } else {
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    ::getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                  NI_NUMERICHOST | NI_NUMERICSERV);
    entry.client = plain_host(host.data());
    key = fmt::format("{}:{}", entry.client, port.data());
  }
  const std::scoped_lock lock(mutex_);
  forget_closed(local_);
  forget_closed(tcp_);
  Pool& pool = is_local ? local_ : tcp_;
  pool.entries.erase(key);
  if (!make_room(pool, entry.client)) {
    return false;
  }
  pool.entries[key] = std::make_shared<Entry>(std::move(entry));
  return true;
}

void Connections::forget_closed(Pool& pool) const {
  // Not at every newcomer of a flood, since it takes a system call for each connection.
  const std::chrono::milliseconds prune_every{pool.entries.size() >= limit_ ? 50 : 1000};
  if (Clock::now() > pool.pruned_at + prune_every) {
    std::erase_if(pool.entries, [](const auto& known) {
      return socket_inode(known.second->descriptor) != known.second->inode;
    });
    pool.pruned_at = Clock::now();
  }
}

bool Connections::make_room(Pool& pool, const std::string& client) const {
  if (pool.entries.size() < limit_) {
    return true;
  }
  std::vector<Occupant> occupants;
  occupants.reserve(pool.entries.size());
  for (const auto& [key, entry] : pool.entries) {
    occupants.push_back({entry->client,
                         entry->calls == 0 ? std::optional(entry->idle_since) : std::nullopt,
                         entry->is_known});
  }
  const std::optional<std::size_t> chosen = choose_to_close(occupants, client);
  if (!chosen) {
    return false;
  }
  const auto leaving = std::next(pool.entries.begin(), static_cast<std::ptrdiff_t>(*chosen));
  // A copy cannot come to mean another file between the look at it and the shutdown.
  const FileDescriptor copy(socket_inode(leaving->second->descriptor) == leaving->second->inode
                                ? ::fcntl(leaving->second->descriptor, F_DUPFD_CLOEXEC, 0)
                                : -1);
  if (socket_inode(copy.get()) == leaving->second->inode) {
    ::shutdown(copy.get(), SHUT_RDWR);
  }
  pool.entries.erase(leaving);
  return true;
}

std::shared_ptr<void> Connections::serve(const std::string& peer) {
  const bool is_local = peer.starts_with("fd:");
  const std::scoped_lock lock(mutex_);
  const auto& entries = (is_local ? local_ : tcp_).entries;
  const auto found = entries.find(is_local ? peer : tcp_key(peer));
  if (found == entries.end()) {
    return nullptr;
  }
  const std::shared_ptr<Entry> entry = found->second;
  ++entry->calls;
  entry->is_known = true;
  return {entry.get(), [this, entry](void* /*same*/) {
            const std::scoped_lock ending(mutex_);
            --entry->calls;
            entry->idle_since = Clock::now();
          }};
}

}  // namespace benchd::server
