#pragma once

#include <chrono>
#include <filesystem>
#include <fstream>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "server/api/service/engine.h"
#include "server/api/service/service.h"
#include "tests/storage/fixtures.h"

namespace benchd::server {

inline bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!condition() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return condition();
}

// The whole daemon but its transport, with shell scripts for workers.
class EngineFixture : public testing::Test {
 protected:
  void install(const std::string& name, const std::string& script) const {
    std::ofstream(directory / name) << script;
    std::filesystem::permissions(directory / name, std::filesystem::perms::owner_all);
  }

  void start_with_cpu_worker(const std::string& script) {
    engine.reset();
    install("benchd-worker-cpu", script);
    engine = std::make_unique<Engine>(config, BENCHD_SUPERVISOR, [] {});
    engine->start();
  }

  TemporaryDirectory directory;
  // The worker makes files beside the state directory, which a confined one cannot.
  Config config{.state_dir = directory / "state",
                .worker_dirs = {directory.path()},
                .lock_dir = directory / "locks",
                .confine_workers = false};
  Caller ann{"ann", v1::ROLE_SUBMIT};
  std::unique_ptr<Engine> engine;
};

}  // namespace benchd::server
