#include "server/app/config_file.h"

#include <sys/un.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <functional>
#include <map>
#include <sstream>

#include "common/error.h"
#include "common/model/worker_protocol.h"
#include "common/remote/address.h"
#include "common/text/toml_section.h"
#include "common/text/units.h"
#include "server/access/tls_identity.h"
#include "server/base/config.h"
#include "server/base/text.h"
#include "server/unattended/settings.h"

namespace benchd::server {
namespace {

void check_address(const std::string& address, bool no_auth) {
  if (const auto path = socket_path(address)) {
    constexpr std::size_t longest = sizeof(sockaddr_un::sun_path) - 1;
    if (path->empty() || path->native().size() > longest) {
      fail(ErrorKind::invalid_input,
           "cannot listen on {}: a socket's path must be 1 to {} bytes long; give another with "
           "--listen unix:PATH",
           address, longest);
    }
    return;
  }
  if (!remote::split_address(address)) {
    fail(ErrorKind::invalid_input, "cannot listen on '{}': an address is unix:PATH or HOST:PORT",
         address);
  }
  if (no_auth && !remote::is_loopback(address)) {
    fail(ErrorKind::invalid_input,
         "cannot listen on {}: --no-auth is accepted on loopback only (localhost, 127.0.0.1 or "
         "[::1])",
         address);
  }
}

// They need not exist yet.
void complete_workload_dirs(std::vector<std::filesystem::path>& directories) {
  if (directories.empty()) {
    directories.emplace_back(worker_protocol::system_workload_dir);
  }
  for (std::filesystem::path& directory : directories) {
    if (directory.empty() || directory.native().find(':') != std::string::npos) {
      fail(ErrorKind::invalid_input,
           "'{}' cannot be a workload directory: it is empty or has a ':'", directory.native());
    }
    directory = std::filesystem::absolute(directory);
  }
}

// One value in the file.
struct Setting {
  const Section& section;
  std::string key;

  [[noreturn]] void refuse(std::string_view expected) const { section.expect(key, expected); }
  [[nodiscard]] std::string text() const { return section.text(key); }
  [[nodiscard]] std::vector<std::string> texts() const { return section.texts(key); }
  [[nodiscard]] bool flag() const { return section.flag(key); }
  [[nodiscard]] std::uint32_t count() const {
    return static_cast<std::uint32_t>(section.whole_number(key, 1, UINT32_MAX));
  }
  [[nodiscard]] std::int32_t whole_number() const {
    return static_cast<std::int32_t>(section.whole_number(key, 0, INT32_MAX));
  }

  [[nodiscard]] TlsFile tls_file(const std::filesystem::path& base) const {
    return {base / text(),
            fmt::format("{}, line {}", section.file().native(), section.line_of(key))};
  }

  // As browsers send them, since they are compared letter for letter.
  [[nodiscard]] std::vector<std::string> origins() const {
    std::vector<std::string> values = texts();
    for (const std::string& origin : values) {
      const std::string host = origin.substr(origin.rfind('/') + 1);
      if ((origin != "http://" + host && origin != "https://" + host) || host.empty() ||
          host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_:[]") !=
              std::string::npos) {
        refuse(
            "origins in lower case and without a path, such as \"https://lab.example.org:3000\"");
      }
    }
    return values;
  }

  [[nodiscard]] Duration duration() const {
    const std::string given = section.value(key);
    return section.at(key, [&] { return parse_duration(section.name_of(key), given); });
  }

  // The lower limit keeps an upload until its job is queued, and catches "6m" meant as months.
  [[nodiscard]] std::chrono::seconds age() const {
    constexpr double day_s = 24 * 3600;
    const auto seconds = parse_seconds(section.value(key));
    if (!seconds || *seconds < day_s || *seconds > 36'500 * day_s) {
      refuse("a time from 1d to 36500d, such as \"90d\"");
    }
    return std::chrono::seconds(std::llround(*seconds));
  }

  [[nodiscard]] std::uint64_t bytes() const {
    const auto value = parse_bytes(section.value(key));
    if (!value || *value < 1 || *value > 0x1p60) {
      refuse("a size, such as \"4GiB\"");
    }
    return static_cast<std::uint64_t>(*value);
  }
};

using SettingReaders = std::map<std::string, std::function<void(const Setting&)>>;

// Relative paths start from `base`.
SettingReaders setting_readers(Config& config, const std::filesystem::path& base) {
  using S = const Setting&;
  Limits& limits = config.limits;
  return {
      {"state_dir", [&config, base](S value) { config.state_dir = base / value.text(); }},
      {"node_name", [&config](S value) { config.node_name = value.text(); }},
      {"listen",
       [&config](S value) {
         config.listen = value.texts();
         for (const std::string& address : config.listen) {
           value.section.at(value.key, [&] { check_address(address, false); });
         }
       }},
      {"no_auth", [&config](S value) { config.no_auth = value.flag(); }},
      {"tls.certificate",
       [&config, base](S value) { config.tls.certificate = value.tls_file(base); }},
      {"tls.key", [&config, base](S value) { config.tls.key = value.tls_file(base); }},
      {"tls.authority", [&config, base](S value) { config.tls.authority = value.tls_file(base); }},
      {"tls.loopback", [&config](S value) { config.tls.loopback = value.flag(); }},
      {"http", [&config](S value) { config.http = value.text(); }},
      {"http_origins", [&config](S value) { config.http_origins = value.origins(); }},
      {"http_idle_timeout", [&config](S value) { config.http_idle_timeout = value.duration(); }},
      {"worker_dirs",
       [&config, base](S value) {
         for (const std::string& directory : value.texts()) {
           config.worker_dirs.push_back(base / directory);
         }
       }},
      {"workload_dirs",
       [&config, base](S value) {
         for (const std::string& directory : value.texts()) {
           config.workload_dirs.push_back(base / directory);
         }
       }},
      {"suite_dir", [&config, base](S value) { config.suite_dir = base / value.text(); }},
      {"lock_dir", [&config, base](S value) { config.lock_dir = base / value.text(); }},
      {"idle_exit", [&config](S value) { config.idle_exit = value.duration(); }},
      {"default_timeout", [&config](S value) { config.default_timeout = value.duration(); }},
      {"worker_silence_limit",
       [&config](S value) { config.worker_silence_limit = value.duration(); }},
      {"node_silence_limit", [&config](S value) { config.node_silence_limit = value.duration(); }},
      {"probe_timeout", [&config](S value) { config.probe_timeout = value.duration(); }},
      {"missing_device_timeout",
       [&config](S value) { config.missing_device_timeout = value.duration(); }},
      {"counter_interval", [&config](S value) { config.counter_interval = value.duration(); }},
      {"schedule",
       [&config, base](S value) { config.schedules = read_schedules(value.section, base); }},
      {"notify",
       [&config, base](S value) { config.recipients = read_recipients(value.section, base); }},
      {"notify_max_age", [&config](S value) { config.notify_max_age = value.duration(); }},
      {"confine_workers", [&config](S value) { config.confine_workers = value.flag(); }},
      {"retention.samples", [&config](S value) { config.retention.samples = value.age(); }},
      {"retention.results", [&config](S value) { config.retention.results = value.age(); }},
      {"retention.inputs", [&config](S value) { config.retention.inputs = value.age(); }},
      {"retention.artifacts", [&config](S value) { config.retention.artifacts = value.age(); }},
      {"retention.unused_inputs",
       [&config](S value) { config.retention.unused_inputs = value.age(); }},
      {"limits.unused_input_bytes",
       [&limits](S value) { limits.unused_input_bytes = value.bytes(); }},
      {"limits.grpc_connections", [&limits](S value) { limits.grpc_connections = value.count(); }},
      {"limits.upload_bytes", [&limits](S value) { limits.upload_bytes = value.bytes(); }},
      {"limits.artifact_bytes", [&limits](S value) { limits.artifact_bytes = value.bytes(); }},
      {"limits.priority", [&limits](S value) { limits.priority = value.whole_number(); }},
      {"limits.job_duration", [&limits](S value) { limits.job_duration = value.duration(); }},
      {"limits.cases_per_job", [&limits](S value) { limits.cases_per_job = value.count(); }},
      {"limits.http_connections", [&limits](S value) { limits.http_connections = value.count(); }},
      {"limits.queued_jobs", [&limits](S value) { limits.queued_jobs = value.count(); }},
  };
}

void read_settings(const Section& section, const SettingReaders& readers, Config& config) {
  Section::Words known;
  for (const auto& [name, reader] : readers) {
    known.push_back(name);
  }
  for (const std::string& key : section.keys()) {
    const std::string name = section.name_of(key);
    if (section.has_table(key) && !readers.contains(name)) {
      read_settings(section.section(key), readers, config);
      continue;
    }
    section.require_known(key, "key", name, known);
    config.file_values[name] = section.spelling(key);
    readers.at(name)({section, key});
  }
}

}  // namespace

Config read_config_file(const std::filesystem::path& file) {
  if (!std::filesystem::is_regular_file(file)) {
    fail(ErrorKind::invalid_input, "there is no configuration file {}", file.native());
  }
  const std::ifstream stream(file, std::ios::binary);
  if (!stream) {
    fail(ErrorKind::invalid_input, "cannot read {}: {}", file.native(), std::strerror(errno));
  }
  Config config;
  read_settings(Section((std::ostringstream() << stream.rdbuf()).str(), file),
                setting_readers(config, file.parent_path()), config);
  return config;
}

void complete(Config& config) {
  // The first token can be made only on a socket.
  const auto is_socket = [](const std::string& address) {
    return socket_path(address).has_value();
  };
  if (config.listen.empty() ||
      (!config.no_auth && std::ranges::none_of(config.listen, is_socket))) {
    const std::filesystem::path directory =
        config.state_dir.empty() ? "/run/benchd" : config.state_dir;
    config.listen.push_back("unix:" + (directory / "benchd.sock").native());
  }
  if (config.state_dir.empty()) {
    config.state_dir = "/var/lib/benchd";
  }
  if (config.node_name.empty()) {
    config.node_name = host_name();
  }
  if (config.node_name != valid_utf8(config.node_name) || config.node_name.size() > 255) {
    fail(ErrorKind::invalid_input, "the node's name must be UTF-8 text of at most 255 bytes");
  }
  for (const std::filesystem::path& directory : config.worker_dirs) {
    if (!std::filesystem::is_directory(directory)) {
      fail(ErrorKind::invalid_input, "there is no worker directory {}", directory.native());
    }
  }
  if (config.worker_dirs.empty()) {
    config.worker_dirs.push_back(libexec_directory());
  }
  complete_workload_dirs(config.workload_dirs);
  for (const std::string& address : config.listen) {
    check_address(address, config.no_auth);
  }
  if (!config.http.empty()) {
    if (!remote::split_address(config.http)) {
      fail(ErrorKind::invalid_input,
           "cannot serve HTTP on '{}': the address is HOST:PORT, such as 127.0.0.1:8080",
           config.http);
    }
    check_address(config.http, config.no_auth);
  }
  if (config.tls.names_files()) {
    site_tls_identity(config.tls);
  }
}

}  // namespace benchd::server
