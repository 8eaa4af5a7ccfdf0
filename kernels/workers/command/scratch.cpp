#include "kernels/workers/command/scratch.h"

#include <cstdlib>
#include <cstring>
#include <string>

#include "common/error.h"

namespace benchd::command {

Scratch::Scratch() {
  std::string name = std::filesystem::temp_directory_path() / "run-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) {
    fail(ErrorKind::internal, "cannot make {}: {}", name, std::strerror(errno));
  }
  path_ = std::filesystem::absolute(name);
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace benchd::command
