#include "tests/stress/support.h"

#include <SQLiteCpp/Database.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <iostream>

namespace benchd::stress {
namespace {

bool become_root_of_a_namespace() {
  const std::string user = fmt::format("0 {} 1", ::geteuid());
  const std::string group = fmt::format("0 {} 1", ::getegid());
  return ::unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
         (std::ofstream("/proc/self/setgroups") << "deny").flush() &&
         (std::ofstream("/proc/self/uid_map") << user).flush() &&
         (std::ofstream("/proc/self/gid_map") << group).flush();
}

}  // namespace

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

void report(const std::string& what, double figure, const std::string& unit) {
  std::cout << fmt::format("  {:<52}{:>10.{}f} {}\n", what, figure, unit.empty() ? 0 : 1, unit)
            << std::flush;
}

int setting(const char* variable, int otherwise) {
  const char* value = std::getenv(variable);
  return value == nullptr ? otherwise : std::stoi(value);
}

e2e::DaemonOptions fake_workers() {
  return {.worker_directory = e2e::installed("libexec/benchd/tests/fake-workers")};
}

std::map<std::string, std::vector<pid_t>> starts_in(const std::filesystem::path& folder) {
  std::map<std::string, std::vector<pid_t>> starts;
  std::ifstream journal(folder / "journal");
  pid_t pid = 0;
  for (std::string what, device, label; journal >> what >> device >> pid >> label;) {
    if (what == "start") {
      starts[label].push_back(pid);
    }
  }
  return starts;
}

std::string integrity_of(const std::filesystem::path& state_directory) {
  const e2e::TemporaryDirectory copy;
  for (const char* name : {"benchd.db", "benchd.db-wal"}) {
    if (std::filesystem::exists(state_directory / name)) {
      std::filesystem::copy_file(state_directory / name, copy / name);
    }
  }
  SQLite::Database database((copy / "benchd.db").c_str(), SQLite::OPEN_READONLY);
  return database.execAndGet("PRAGMA integrity_check").getString();
}

bool may_mount() {
  static const bool is_private = (::unshare(CLONE_NEWNS) == 0 || become_root_of_a_namespace()) &&
                                 ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;
  return is_private;
}

}  // namespace benchd::stress
