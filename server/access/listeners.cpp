#include "server/access/listeners.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <openssl/x509v3.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <limits>

#include "common/error.h"
#include "common/remote/certificate.h"
#include "server/base/clock.h"

namespace benchd::server {
namespace {

std::string default_route_interface() {
  std::ifstream routes("/proc/net/route");
  std::string name;
  std::string destination;
  while (routes >> name >> destination) {
    if (destination == "00000000") {
      return name;
    }
    routes.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return "";
}

// An address of this host, since its name need not resolve elsewhere. The best has a link, is IPv4
// and lies on the default route, which rules out the bridges of containers.
std::string outward_address() {
  ifaddrs* first = nullptr;
  ::getifaddrs(&first);
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> interfaces(first, ::freeifaddrs);
  const std::string preferred = default_route_interface();
  std::string best = "127.0.0.1";
  int best_rank = -1;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    std::array<char, NI_MAXHOST> host{};
    if (entry->ifa_addr == nullptr || (entry->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP ||
        ::getnameinfo(entry->ifa_addr, sizeof(sockaddr_in6), host.data(), host.size(), nullptr, 0,
                      NI_NUMERICHOST) != 0 ||
        std::string_view(host.data()).starts_with("fe80:")) {
      continue;
    }
    const int rank = ((entry->ifa_flags & IFF_RUNNING) != 0 ? 4 : 0) +
                     (entry->ifa_addr->sa_family == AF_INET ? 2 : 0) +
                     (entry->ifa_name == preferred ? 1 : 0);
    if (rank > best_rank) {
      best_rank = rank;
      best = host.data();
    }
  }
  return best;
}

// Its first DNS name, with this host's in place of a wildcard.
std::string first_name_in(const remote::Certificate& certificate) {
  const std::unique_ptr<GENERAL_NAMES, void (*)(GENERAL_NAMES*)> names(
      static_cast<GENERAL_NAMES*>(
          X509_get_ext_d2i(certificate.get(), NID_subject_alt_name, nullptr, nullptr)),
      GENERAL_NAMES_free);
  std::string name;
  for (int i = 0; name.empty() && i < sk_GENERAL_NAME_num(names.get()); ++i) {
    if (const GENERAL_NAME* entry = sk_GENERAL_NAME_value(names.get(), i); entry->type == GEN_DNS) {
      name = reinterpret_cast<const char*>(ASN1_STRING_get0_data(entry->d.dNSName));
    }
  }
  std::array<char, 256> common_name{};
  if (!names && X509_NAME_get_text_by_NID(X509_get_subject_name(certificate.get()), NID_commonName,
                                          common_name.data(), common_name.size()) > 0) {
    name = common_name.data();
  }
  if (name.starts_with("*.")) {
    const std::string host = host_name();
    name.replace(0, 1, host.substr(0, host.find('.')));
  }
  return name;
}

remote::Certificate shown_certificate(const TlsIdentity& identity) {
  return remote::parse_certificates(identity.chain).front();
}

void warn_if_expired(const TlsIdentity& identity) {
  if (shown_certificate(identity).expires_at() < timestamp_now()) {
    spdlog::warn("the TLS certificate has expired, so clients will refuse it");
  }
}

remote::HostAndPort invited_address(const std::string& address, const remote::HostAndPort& bound) {
  if (address.empty()) {
    const bool wildcard = bound.host == "0.0.0.0" || bound.host == "::";
    return {wildcard ? outward_address() : bound.host, bound.port};
  }
  for (const std::string& spelling : {address, fmt::format("{}:{}", address, bound.port)}) {
    if (const auto parts = remote::split_address(spelling); parts && parts->port != 0) {
      return *parts;
    }
  }
  fail(ErrorKind::invalid_input, "an invite's address cannot be '{:.200}'; it is HOST or HOST:PORT",
       address);
}

}  // namespace

bool Listeners::needs_tls(const std::string& address) const {
  return config_.tls.loopback || !remote::is_loopback(address);
}

TlsIdentity Listeners::tls_identity() {
  const std::scoped_lock lock(mutex_);
  if (!identity_) {
    identity_ = config_.tls.names_files() ? site_tls_identity(config_.tls)
                                          : own_tls_identity(config_.state_dir);
    warn_if_expired(*identity_);
  }
  return *identity_;
}

TlsIdentity Listeners::loopback_identity() {
  const std::scoped_lock lock(mutex_);
  if (!loopback_identity_) {
    loopback_identity_ = own_tls_identity(config_.state_dir);
  }
  return *loopback_identity_;
}

bool Listeners::renew_tls_identity() {
  if (!config_.tls.names_files()) {
    return false;
  }
  const TlsIdentity renewed = site_tls_identity(config_.tls);
  const std::scoped_lock lock(mutex_);
  if (!identity_ || identity_ == renewed) {
    return false;
  }
  identity_ = renewed;
  ++renewal_count_;
  spdlog::info("new connections get the renewed TLS certificate");
  warn_if_expired(renewed);
  return true;
}

void Listeners::add(const remote::HostAndPort& bound) {
  const std::scoped_lock lock(mutex_);
  bound_.push_back(bound);
}

// The listener at exactly that address, else the first that other hosts can reach, else the first.
remote::HostAndPort Listeners::widest(const std::string& address) {
  const std::scoped_lock lock(mutex_);
  if (bound_.empty()) {
    fail(ErrorKind::unsupported,
         "this daemon does not listen on TCP, so nobody could use an invite. Add \"0.0.0.0:7447\" "
         "to its configuration file, as in\n  listen = [\"{0}\", \"0.0.0.0:7447\"]\nor give it the "
         "flags\n  --listen {0} --listen 0.0.0.0:7447\nand restart it",
         config_.listen.at(0));
  }
  return std::ranges::min(bound_, {}, [&](const remote::HostAndPort& bound) {
    return std::pair(bound.text() != address, remote::is_loopback(bound.text()));
  });
}

v1::Endpoint Listeners::endpoint(const std::string& address) {
  const remote::HostAndPort bound = widest(address);
  const remote::HostAndPort invited = invited_address(address, bound);
  v1::Endpoint reached;
  reached.set_address(invited.text());
  if (!needs_tls(bound.text())) {
    if (!remote::is_loopback(reached.address())) {
      fail(
          ErrorKind::unsupported,
          "this daemon listens only on {}, without TLS. To be reached at {}, it must listen there, "
          "or set tls.loopback = true behind a tunnel",
          bound.text(), reached.address());
    }
    return reached;
  }
  const TlsIdentity identity = tls_identity();
  const remote::Certificate shown = shown_certificate(identity);
  if (shown.expires_at() < timestamp_now()) {
    fail(ErrorKind::unsupported, "this daemon's certificate has expired; renew it and reload");
  }
  reached.set_certificate(identity.trusted);
  if (!shown.is_for(invited.host)) {
    reached.set_server_name(first_name_in(shown));
    if (reached.server_name().empty()) {
      fail(ErrorKind::unsupported,
           "this daemon's certificate is not for {}; give an address that it is for with --address",
           invited.host);
    }
  }
  return reached;
}

}  // namespace benchd::server
