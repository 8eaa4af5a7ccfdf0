#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "kernels/harness/sensors/sensors.h"

namespace benchd::test {

// A sysfs and a proc that hold only what a test puts there.
class FakeSystem : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root); }

  void put(const std::string& file, const std::string& line) const {
    std::filesystem::create_directories((root / file).parent_path());
    std::ofstream(root / file) << line << '\n';
  }

  std::filesystem::path root = testing::TempDir() + "benchd-system-" + std::to_string(getpid());
  sensors::Roots roots{.sys = root / "sys", .proc = root / "proc", .kernel_log = root / "kmsg"};
};

}  // namespace benchd::test
