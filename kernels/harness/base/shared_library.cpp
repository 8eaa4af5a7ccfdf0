#include "kernels/harness/base/shared_library.h"

#include <dlfcn.h>

#include <algorithm>

#include "common/error.h"

namespace benchd::harness {
namespace {

// Under RTLD_NOLOAD the loader still searches for the file, and reports an error only if there is
// none.
bool loader_finds(const std::string& file) {
  return dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr || dlerror() == nullptr;
}

std::string not_installed(const SharedLibrary::Candidates& candidates) {
  return fmt::format("{} was not found; install it, or add its folder to benchd's LD_LIBRARY_PATH",
                     candidates.front());
}

}  // namespace

std::string SharedLibrary::why_missing(const Candidates& candidates) {
  return std::ranges::any_of(candidates, loader_finds) ? "" : not_installed(candidates);
}

SharedLibrary::SharedLibrary(const Candidates& candidates) {
  const auto found = std::ranges::find_if(candidates, loader_finds);
  if (found == candidates.end()) {
    fail(ErrorKind::unsupported, "{}", not_installed(candidates));
  }
  file_ = *found;
  handle_ = dlopen(file_.c_str(), RTLD_LAZY);
  if (handle_ == nullptr) {
    fail(ErrorKind::unsupported, "{} cannot be loaded: {}", file_, dlerror());
  }
}

void* SharedLibrary::find_address(const char* name) const { return dlsym(handle_, name); }

void* SharedLibrary::get_address(const char* name) const {
  void* address = find_address(name);
  if (address == nullptr) {
    fail(ErrorKind::unsupported, "{} has no function {}", file_, name);
  }
  return address;
}

}  // namespace benchd::harness
