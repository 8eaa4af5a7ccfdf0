#include "kernels/harness/protocol/surroundings.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <sstream>

#include "common/os/process.h"

namespace benchd::harness {
namespace {

namespace fs = std::filesystem;

constexpr const char* cxx_runtime = "libstdc++.so.6";

fs::path loaded_file(const char* library) {
  void* handle = ::dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  const link_map* map = nullptr;
  const bool known =
      handle != nullptr && ::dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0;
  return known ? map->l_name : "";
}

// Such as libstdc++.so.6.0.36: the file behind the link, or beside a copy that was made of it.
std::string versioned_name(const fs::path& runtime) {
  std::error_code missing;
  std::string name = fs::canonical(runtime, missing).filename();
  if (name == cxx_runtime) {
    for (const auto& entry : fs::directory_iterator(runtime.parent_path(), missing)) {
      if (const std::string other = entry.path().filename(); other.starts_with(name + ".")) {
        return other;
      }
    }
  }
  return name;
}

bool is_newer_runtime(const fs::path& candidate, const fs::path& newest) {
  return ::strverscmp(versioned_name(candidate).c_str(), versioned_name(newest).c_str()) > 0;
}

// A process has room for one, and a release brings its own. A newer one serves both sides.
void prefer_newest_cxx_runtime(char** argv) {
  const fs::path loaded = loaded_file(cxx_runtime);
  fs::path newest = loaded;
  std::istringstream folders(loaded_file("libc.so.6").parent_path().native() + ":" +
                             environment_text("LD_LIBRARY_PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (const fs::path other = fs::path(folder) / cxx_runtime;
        other.is_absolute() && is_newer_runtime(other, newest)) {
      newest = other;
    }
  }
  const std::string preloaded = environment_text("LD_PRELOAD");
  // If it is named already, the loader has refused it.
  if (newest != loaded && preloaded.find(newest) == std::string::npos) {
    const fs::path companion = newest.parent_path() / "libgcc_s.so.1";
    ::setenv("LD_PRELOAD",
             fmt::format("{}:{}:{}", preloaded, newest.native(),
                         fs::exists(companion) ? companion.native() : "")
                 .c_str(),
             1);
    ::execv(fs::read_symlink("/proc/self/exe").c_str(), argv);
  }
}

// Without one PoCL offers no device. Homes are often read-only or absent on a cluster's nodes.
void ensure_writable_cache() {
  const fs::path home = environment_text("HOME");
  fs::path cache = environment_text("XDG_CACHE_HOME");
  std::error_code ignored;
  if (cache.empty() && fs::is_directory(home, ignored)) {
    cache = home / ".cache";
  }
  fs::create_directories(cache, ignored);
  // The worker's own, which goes with it.
  const std::string temporary = environment_text("TMPDIR");
  if (::access(cache.c_str(), W_OK | X_OK) != 0 && !temporary.empty()) {
    ::setenv("XDG_CACHE_HOME", temporary.c_str(), 1);
  }
}

}  // namespace

void prepare_for_drivers(char** argv) {
  prefer_newest_cxx_runtime(argv);
  ensure_writable_cache();
}

}  // namespace benchd::harness
