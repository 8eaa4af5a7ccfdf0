#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace benchd::server {

using Duration = std::chrono::steady_clock::duration;

// No time-out or other duration may be longer.
inline constexpr std::chrono::hours longest_duration{365 * 24};

Duration to_duration(double seconds);
std::string format_duration(Duration duration);
// "90s", "15m", "24h". `setting` names it in the error.
Duration parse_duration(std::string_view setting, std::string_view text);

struct Limits {
  std::uint64_t upload_bytes = std::uint64_t{4} << 30;
  // All that one case saves.
  std::uint64_t artifact_bytes = std::uint64_t{16} << 30;
  std::uint32_t cases_per_job = 10'000;
  // These two bind all but admins. The second is for a job's time-out, and for its soaks in all.
  std::int32_t priority = 10;
  Duration job_duration = std::chrono::hours(24);
  std::uint32_t queued_jobs = 100'000;
  std::uint32_t http_connections = 512;
  // On the sockets, and as many again over TCP.
  std::uint32_t grpc_connections = 2048;
  std::uint64_t unused_input_bytes = std::uint64_t{16} << 30;
};

// How long each is kept; for ever if absent.
struct Retention {
  std::optional<std::chrono::seconds> samples;
  std::optional<std::chrono::seconds> results;  // after which they are thinned
  std::optional<std::chrono::seconds> inputs;
  std::optional<std::chrono::seconds> artifacts;
  std::chrono::seconds unused_inputs = std::chrono::hours(24);
};

struct TlsFile {
  std::filesystem::path path;
  // Where it was named, for errors: "benchd.toml, line 3".
  std::string source;
};

// A site's own certificate. Without one the daemon makes its own.
struct TlsSettings {
  TlsFile certificate;
  TlsFile key;
  TlsFile authority;
  // Whether loopback listeners speak TLS too.
  bool loopback = false;

  [[nodiscard]] bool names_files() const {
    return !certificate.path.empty() || !key.path.empty() || !authority.path.empty();
  }
};

// A suite that the daemon submits by itself.
struct Schedule {
  // A built-in name, or a file.
  std::string suite;
  // In local time: minutes after midnight, and days after Sunday. No days: every day.
  std::vector<int> minutes;
  std::vector<int> days;
  std::vector<std::string> nodes;
  std::map<std::string, std::string> labels;
  std::vector<std::string> devices;
  std::uint32_t repeat = 1;
  Duration start_within = std::chrono::hours(1);
  bool confirms = true;
  // Tells it from the others, from one start of the daemon to the next.
  std::string identity;
};

// Who is told when verdicts change: a URL or a command.
struct Recipient {
  std::string webhook;
  std::filesystem::path ca_file;
  std::vector<std::string> command;
};

// Whatever is empty gets its default from `complete`.
struct Config {
  std::filesystem::path state_dir;
  std::string node_name;
  std::vector<std::string> listen;
  bool no_auth = false;
  TlsSettings tls;
  // HOST:PORT, or empty for no HTTP.
  std::string http;
  // The web pages elsewhere that may call the HTTP API: "https://grafana.example.org".
  std::vector<std::string> http_origins;
  Duration http_idle_timeout = std::chrono::seconds(60);
  std::vector<std::filesystem::path> worker_dirs;
  std::vector<std::filesystem::path> workload_dirs;
  // Holds the suites that are official, whoever submits them.
  std::filesystem::path suite_dir = "/etc/benchd/suites.d";
  // It serves one `benchctl run`.
  bool transient = false;
  std::filesystem::path lock_dir = "/tmp/benchd-locks";
  std::optional<Duration> idle_exit;
  Duration default_timeout = std::chrono::hours(24);
  Duration worker_silence_limit = std::chrono::minutes(15);
  Duration node_silence_limit = std::chrono::minutes(2);
  Duration probe_timeout = std::chrono::seconds(60);
  Duration missing_device_timeout = std::chrono::minutes(10);
  Duration counter_interval = std::chrono::minutes(5);
  std::vector<Schedule> schedules;
  std::vector<Recipient> recipients;
  // To them, a device with no suite run this recent is missing.
  std::optional<Duration> notify_max_age;
  Limits limits;
  Retention retention;
  bool confine_workers = true;
  // What the file said for each key, so that a reload can tell what has changed.
  std::map<std::string, std::string> file_values;
};

// The path of a "unix:" address; nothing for a TCP address.
std::optional<std::filesystem::path> socket_path(std::string_view address);

// Where the supervisor and the standard workers are installed.
std::filesystem::path libexec_directory();
std::string host_name();

}  // namespace benchd::server
