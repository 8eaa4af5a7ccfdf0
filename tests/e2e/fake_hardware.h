#pragma once

#include <cstdlib>
#include <filesystem>

#include "tests/e2e/support/scratch.h"

namespace benchd::e2e {

// While it lives, daemons that start have the fake worker's FAKE_HARDWARE, and an empty PCI bus.
class FakeHardware {
 public:
  FakeHardware() {
    ::setenv("FAKE_HARDWARE", folder_.path().c_str(), 1);
    ::setenv("BENCHD_HOST_ROOT", folder_.path().c_str(), 1);
  }
  FakeHardware(const FakeHardware&) = delete;
  FakeHardware& operator=(const FakeHardware&) = delete;
  ~FakeHardware() {
    ::unsetenv("FAKE_HARDWARE");
    ::unsetenv("BENCHD_HOST_ROOT");
  }

  [[nodiscard]] std::filesystem::path operator/(const std::string& name) const {
    return folder_ / name;
  }
  // At once, since a worker may be reading it.
  void put(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((folder_ / name).parent_path());
    std::filesystem::rename(write_file(folder_ / "new", text), folder_ / name);
  }

 private:
  TemporaryDirectory folder_;
};

}  // namespace benchd::e2e
