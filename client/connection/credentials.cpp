#include "client/connection/credentials.h"

#include <cctype>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "client/connection/logins.h"
#include "common/error.h"
#include "common/os/process.h"
#include "common/remote/certificate.h"

namespace benchd::client {
namespace {

constexpr std::size_t max_token_bytes = 4096;
constexpr std::size_t max_authority_bytes = std::size_t{1} << 20;

// The path is not quoted, for it may be the token itself.
std::string read_credential(std::string_view flag, const std::string& path, std::size_t most) {
  std::ifstream file(path, std::ios::binary);
  std::string text(most + 1, '\0');
  if (!file || file.read(text.data(), std::ssize(text)).bad()) {
    fail(ErrorKind::invalid_input, "cannot read the file given to {}: {}", flag,
         std::strerror(errno));
  }
  text.resize(static_cast<std::size_t>(file.gcount()));
  if (text.size() > most) {
    fail(ErrorKind::invalid_input, "the file given to {} is over {} bytes long", flag, most);
  }
  return text;
}

// Less the line break, and any byte order mark, that it was saved with.
std::string bare_token(std::string_view source, std::string text) {
  std::erase_if(text, [](unsigned char byte) { return std::isgraph(byte) == 0; });
  if (text.empty() || text.size() > max_token_bytes) {
    fail(ErrorKind::invalid_input, "{} holds no token", source);
  }
  return text;
}

void trust_file(const std::string& path, Server& server) {
  const auto certificates =
      remote::parse_certificates(read_credential("--ca-file", path, max_authority_bytes));
  if (certificates.empty()) {
    fail(ErrorKind::invalid_input, "{} holds no certificate in PEM form", path);
  }
  server.certificate = remote::to_pem(certificates);
  if (certificates.size() == 1 && certificates.front().is_for(std::string(remote::pinned_name))) {
    server.server_name = remote::pinned_name;
  }
}

Server addressed_server(const ServerFlags& flags, const Notify& notify) {
  if (!flags.address && environment_text("BENCHD_SERVER").empty()) {
    if (const v1::SavedLogins saved = read_logins(); !saved.logins().empty()) {
      return {.address = saved.logins().rbegin()->endpoint().address()};
    }
  }
  return choose_server(flags.address, notify);
}

}  // namespace

bool has_standing_server(const ServerFlags& flags) {
  const SystemInstallation only_if_up{.files = {}};
  return flags.address.has_value() || !environment_text("BENCHD_SERVER").empty() ||
         !read_logins().logins().empty() || only_if_up.exists();
}

Server server_with_credentials(const ServerFlags& flags, const Notify& notify) {
  Server server = addressed_server(flags, notify);
  if (server.open_socket) {
    if (flags.token_file || flags.ca_file) {
      fail(ErrorKind::invalid_input,
           "--token-file and --ca-file need --server HOST:PORT; on a Unix socket you are known by "
           "your user");
    }
    return server;
  }
  const v1::SavedLogins saved = read_logins();
  for (const v1::Login& login : saved.logins()) {
    if (login.endpoint().address() == server.address) {
      server.certificate = login.endpoint().certificate();
      server.server_name = login.endpoint().server_name();
      server.token = login.secret();
    }
  }
  if (flags.ca_file) {
    trust_file(*flags.ca_file, server);
  }
  if (flags.token_file) {
    server.token = bare_token("the file given to --token-file",
                              read_credential("--token-file", *flags.token_file, max_token_bytes));
  } else if (const std::string token = environment_text("BENCHD_TOKEN"); !token.empty()) {
    server.token = bare_token("BENCHD_TOKEN", token);
  }
  return server;
}

}  // namespace benchd::client
