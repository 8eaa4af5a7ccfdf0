#include <fmt/ranges.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>

#include "common/doctor/doctor.h"
#include "common/os/cgroup.h"
#include "common/text/units.h"

namespace benchd::doctor {
namespace {

void add_diagnosis(Report& report, v1::Severity severity, const std::string& topic,
                   const std::string& summary, const std::string& remedy) {
  v1::Diagnosis& diagnosis = *report.response.add_diagnoses();
  diagnosis.set_topic(topic);
  diagnosis.set_severity(severity);
  diagnosis.set_summary(summary);
  diagnosis.set_remedy(remedy);
}

void examine_governor(const Host& host, Report& report) {
  std::set<std::string> governors;
  for (const auto& cpu : entries(host.root / "sys/devices/system/cpu", "cpu")) {
    governors.insert(first_line(cpu / "cpufreq/scaling_governor"));
  }
  governors.erase("");
  if (governors.empty()) {
    report.ok("governor", "The kernel does not set the CPU's clock");
  } else if (governors.erase("performance"); governors.empty()) {
    report.ok("governor", "The CPU's governor is performance");
  } else {
    report.problem("governor",
                   fmt::format("The CPU's governor is {}, so its clock varies with the load",
                               fmt::join(governors, " and ")),
                   "echo performance | sudo tee /sys/devices/system/cpu/cpu*/cpufreq/"
                   "scaling_governor");
  }
}

void examine_quota(const Host& host, Report& report) {
  if (const auto quota = cpu_quota(host.root)) {
    report.problem("quota",
                   fmt::format("A cgroup allows {:g} CPUs' worth of time, so CPU cases use fewer "
                               "threads or are throttled, and set no ceilings",
                               quota->cpus),
                   "Give it whole cores instead: --cpuset-cpus for --cpus, AllowedCPUs= for "
                   "CPUQuota=, or no CPU limit in Kubernetes");
  }
}

}  // namespace

void Report::ok(const std::string& topic, const std::string& summary) {
  add_diagnosis(*this, v1::SEVERITY_OK, topic, summary, "");
}

void Report::note(const std::string& topic, const std::string& summary, const std::string& remedy) {
  add_diagnosis(*this, v1::SEVERITY_NOTE, topic, summary, remedy);
}

void Report::problem(const std::string& topic, const std::string& summary,
                     const std::string& remedy) {
  add_diagnosis(*this, v1::SEVERITY_PROBLEM, topic, summary, remedy);
}

std::string first_line(const std::filesystem::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

std::vector<std::filesystem::path> entries(const std::filesystem::path& directory,
                                           std::string_view prefix) {
  std::vector<std::filesystem::path> found;
  std::error_code error;
  // A process's directory can vanish while it is read.
  for (std::filesystem::directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->path().filename().native().starts_with(prefix)) {
      found.push_back(entry->path());
    }
  }
  std::ranges::sort(found);
  return found;
}

Host this_host() {
  const char* vendors = std::getenv("OCL_ICD_VENDORS");
  const char* root = std::getenv("BENCHD_HOST_ROOT");
  passwd entry{};
  passwd* user = nullptr;
  std::vector<char> buffer(std::size_t{16} << 10);
  ::getpwuid_r(::geteuid(), &entry, buffer.data(), buffer.size(), &user);
  return {.root = root != nullptr ? root : "/",
          .icd_directory = vendors != nullptr ? vendors : "/etc/OpenCL/vendors",
          .user = user != nullptr ? user->pw_name : std::to_string(::geteuid()),
          .may_use = [](const auto& path) { return ::access(path.c_str(), R_OK | W_OK) == 0; }};
}

void examine_host(const Host& host, Report& report) {
  examine_governor(host, report);
  examine_quota(host, report);
  examine_gpus(host, report);
}

void examine_load(const Host& host, Report& report) {
  double load = 0;
  if (!(std::istringstream(first_line(host.root / "proc/loadavg")) >> load)) {
    return;
  }
  // A CPU job waits for its slowest thread, so one busy core is enough to slow it.
  if (load < 0.9) {
    report.ok("busy", fmt::format("The CPU is quiet (load {:.1f})", load));
  } else {
    report.note("busy", fmt::format("The CPU's load over the last minute was {:.1f}", load),
                "Unless that was a job, find the cause with top, or submit with --wait-idle");
  }
}

void examine_state_directory(const std::filesystem::path& path, bool on_nfs, Report& report) {
  constexpr std::uintmax_t low_bytes = std::uintmax_t{256} << 20;
  std::error_code unknown;
  const std::uintmax_t free_bytes = std::filesystem::space(path, unknown).available;
  const std::string free = format_bytes(static_cast<double>(free_bytes));
  if (on_nfs) {
    report.problem("state",
                   fmt::format("{} is on NFS: the database is slower, and stalls with the network",
                               path.native()),
                   "Move it to a local disk with state_dir, or XDG_STATE_HOME for your own daemon");
  }
  if (free_bytes < low_bytes) {
    report.problem("state", fmt::format("{} has only {} free", path.native(), free),
                   "Free some space, or limit what is kept with [retention]");
  } else if (!on_nfs && !unknown) {
    report.ok("state", fmt::format("{} is not on NFS, and has {} free", path.native(), free));
  }
}

void examine_lock_directory(const Host& host, const std::filesystem::path& path, Report& report) {
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored) && !host.may_use(path)) {
    report.problem("locks", fmt::format("{} cannot lock devices in {}", host.user, path.native()),
                   fmt::format("sudo chmod 1777 {}", path.native()));
  }
}

}  // namespace benchd::doctor
