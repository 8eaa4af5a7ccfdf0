#include "kernels/backends/opencl/drivers.h"

#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>

#include "common/os/process.h"

namespace benchd::opencl {
namespace {

namespace fs = std::filesystem;

constexpr const char* vendors_variable = "OCL_ICD_VENDORS";

// CUDA's loader needs the slash.
fs::path folder_naming(const std::vector<std::string>& files) {
  std::string folder = fs::temp_directory_path() / "benchd-icd-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) {
    fail_system_call("make", folder);
  }
  for (const fs::path file : files) {
    fs::create_symlink(fs::absolute(file), folder / file.filename());
  }
  return folder + "/";
}

[[noreturn]] void load_alone(const fs::path& file, const std::function<void()>& load) {
  const rlimit no_core_file{};
  ::setrlimit(RLIMIT_CORE, &no_core_file);
  ::setenv(vendors_variable, file.c_str(), 1);
  try {
    load();
  } catch (const std::exception&) {
    ::_exit(1);
  }
  ::_exit(0);
}

}  // namespace

std::vector<std::string> driver_files() {
  const std::string named = environment_text(vendors_variable);
  std::vector<std::string> files;
  std::error_code none;
  for (const auto& entry :
       fs::directory_iterator(named.empty() ? "/etc/OpenCL/vendors" : named, none)) {
    if (entry.path().extension() == ".icd") {
      files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

std::vector<BrokenDriver> find_broken_drivers(const std::function<void()>& load) {
  std::map<std::string, pid_t> trials;
  for (const std::string& file : driver_files()) {
    const pid_t pid = trials[file] = ::fork();
    if (pid < 0) {
      fail_system_call("try", file);
    }
    if (pid == 0) {
      load_alone(fs::absolute(file), load);
    }
  }
  std::vector<BrokenDriver> broken;
  for (const auto& [file, pid] : trials) {
    if (int status = 0; ::waitpid(pid, &status, 0) == pid && status != 0) {
      broken.push_back({file, WIFSIGNALED(status)
                                  ? fmt::format("crashed ({})", ::strsignal(WTERMSIG(status)))
                                  : "failed"});
    }
  }
  return broken;
}

std::string avoid_drivers(const std::string& locator) {
  std::string avoided = locator.substr(std::min(locator.find('/'), locator.size()));
  std::vector<std::string> files = driver_files();
  const auto is_avoided = [&](const fs::path& file) {
    return (avoided + "/").find("/" + file.filename().native() + "/") != std::string::npos;
  };
  if (std::erase_if(files, is_avoided) > 0) {
    ::setenv(vendors_variable, folder_naming(files).c_str(), 1);
  }
  return avoided;
}

}  // namespace benchd::opencl
