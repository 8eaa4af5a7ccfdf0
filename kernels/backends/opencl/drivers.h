#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

// The loader puts every driver into the process, so one that crashes would take the others along.
namespace benchd::opencl {

// The .icd files that the loader reads.
std::vector<std::string> driver_files();

struct BrokenDriver {
  std::filesystem::path file;
  // Such as "crashed (Aborted)".
  std::string fate;
};

// Calls `load` in a process of its own for each driver. This one must not have loaded any yet.
std::vector<BrokenDriver> find_broken_drivers(const std::function<void()>& load);

// A device's locator is its place in its platform, then "/NAME.icd" for each broken driver. This
// hides those from the loader, here and in children, and returns that part.
std::string avoid_drivers(const std::string& locator);

}  // namespace benchd::opencl
