#include <toml++/toml.h>

#include <cmath>
#include <functional>
#include <map>
#include <sstream>

#include "common/error.h"
#include "common/suggest.h"
#include "common/units.h"
#include "server/config.h"

namespace benchd::server {
namespace {

// One value in the file.
struct Setting {
  std::string key;
  const toml::node& node;

  [[noreturn]] void refuse(std::string_view expected) const {
    fail(ErrorKind::invalid_input, "{} must be {}", key, expected);
  }

  [[nodiscard]] std::string text() const {
    const auto value = node.value<std::string>();
    if (!value || value->empty()) {
      refuse("text in quotes");
    }
    return *value;
  }

  [[nodiscard]] TlsFile tls_file(const std::filesystem::path& base) const {
    return {base / text(),
            fmt::format("{}, line {}", *node.source().path, node.source().begin.line)};
  }

  // A single text will do for a list of one.
  [[nodiscard]] std::vector<std::string> texts() const {
    if (!node.is_array()) {
      return {text()};
    }
    std::vector<std::string> values;
    for (const toml::node& element : *node.as_array()) {
      values.push_back(Setting{key, element}.text());
    }
    return values;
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

  [[nodiscard]] bool flag() const {
    if (!node.is_boolean()) {
      refuse("true or false");
    }
    return node.value_or(false);
  }

  // A bare number, or one with a unit in quotes.
  [[nodiscard]] std::string quantity() const {
    return node.is_number() ? fmt::format("{}", node.value_or(0.0)) : text();
  }

  [[nodiscard]] Duration duration() const { return parse_duration(key, quantity()); }

  // The lower limit keeps an upload until its job is queued, and catches "6m" meant as months.
  [[nodiscard]] std::chrono::seconds age() const {
    constexpr double day_s = 24 * 3600;
    const auto seconds = parse_seconds(quantity());
    if (!seconds || *seconds < day_s || *seconds > 36'500 * day_s) {
      refuse("a time from 1d to 36500d, such as \"90d\"");
    }
    return std::chrono::seconds(std::llround(*seconds));
  }

  [[nodiscard]] std::uint64_t bytes() const {
    const auto value = parse_bytes(quantity());
    if (!value || *value < 1 || *value > 0x1p60) {
      refuse("a size, such as \"4GiB\"");
    }
    return static_cast<std::uint64_t>(*value);
  }

  [[nodiscard]] std::int32_t whole_number() const {
    const auto value = node.value<std::int32_t>();
    if (!node.is_integer() || !value || *value < 0) {
      refuse("a whole number from 0 to 2147483647");
    }
    return *value;
  }

  [[nodiscard]] std::uint32_t count() const {
    const auto value = node.value<std::uint32_t>();
    if (!node.is_integer() || !value || *value == 0) {
      refuse("a whole number from 1 to 4294967295");
    }
    return *value;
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
           check_address(address, false);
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
      {"confine_workers", [&config](S value) { config.confine_workers = value.flag(); }},
      {"retention.samples", [&config](S value) { config.retention.samples = value.age(); }},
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

void read_setting(const Setting& setting, const SettingReaders& readers) {
  if (const auto reader = readers.find(setting.key); reader != readers.end()) {
    reader->second(setting);
    return;
  }
  std::vector<std::string> known;
  for (const auto& [key, reader] : readers) {
    known.push_back(key);
  }
  fail(ErrorKind::invalid_input, "unknown key '{}'; {}", setting.key, suggest(setting.key, known));
}

void read_table(const std::filesystem::path& file, const toml::table& table,
                const std::string& prefix, const SettingReaders& readers,
                std::map<std::string, std::string>& values) {
  for (const auto& [name, node] : table) {
    const std::string key = prefix + std::string(name.str());
    if (node.is_table() && !readers.contains(key)) {
      read_table(file, *node.as_table(), key + ".", readers, values);
      continue;
    }
    std::ostringstream value;
    value << toml::toml_formatter(node);
    values[key] = value.str();
    try {
      read_setting({key, node}, readers);
    } catch (const Error& error) {
      fail(ErrorKind::invalid_input, "{}, line {}: {}", file.native(), node.source().begin.line,
           error.what());
    }
  }
}

}  // namespace

Config read_config_file(const std::filesystem::path& file) {
  if (!std::filesystem::is_regular_file(file)) {
    fail(ErrorKind::invalid_input, "there is no configuration file {}", file.native());
  }
  Config config;
  try {
    read_table(file, toml::parse_file(file.native()), "",
               setting_readers(config, file.parent_path()), config.file_values);
  } catch (const toml::parse_error& error) {
    const auto line = error.source().begin.line;
    fail(ErrorKind::invalid_input, "{}{}: {}", file.native(),
         line == 0 ? "" : fmt::format(", line {}", line), error.description());
  }
  return config;
}

}  // namespace benchd::server
