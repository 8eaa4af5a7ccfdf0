#include "client/download.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <random>

#include "client/output/text.h"
#include "common/error.h"

namespace benchd::client {
namespace {

namespace fs = std::filesystem;

bool have_same_contents(const fs::path& one, const fs::path& other) {
  if (!fs::is_regular_file(one) || fs::file_size(one) != fs::file_size(other)) {
    return false;
  }
  std::ifstream first(one, std::ios::binary);
  std::ifstream second(other, std::ios::binary);
  using Bytes = std::istreambuf_iterator<char>;
  return std::equal(Bytes(first), Bytes(), Bytes(second), Bytes());
}

}  // namespace

fs::path path_inside(const fs::path& directory, const std::string& name) {
  if (name.empty() || name == "." || name == ".." || name.find('/') != std::string::npos ||
      printable(name) != name) {
    fail(ErrorKind::internal, "the daemon offered '{:.80}', which is not a plain file name", name);
  }
  return directory / name;
}

void save_file(const fs::path& path, bool overwrite,
               const std::function<void(const ChunkSink&)>& produce) {
  std::error_code error;
  if (path.has_parent_path() && !fs::create_directories(path.parent_path(), error) && error) {
    fail(ErrorKind::invalid_input, "cannot create {}: {}", path.parent_path().string(),
         error.message());
  }
  const fs::path partial =
      path.parent_path() / fmt::format(".benchctl-{:08x}.part", std::random_device()());
  try {
    std::ofstream file(partial, std::ios::binary);
    const auto check = [&] {
      if (!file) {
        fail(ErrorKind::invalid_input, "cannot write {}: {}", path.string(), std::strerror(errno));
      }
    };
    check();
    produce([&](std::string_view chunk) {
      file << chunk;
      check();
    });
    file.close();
    check();
    if (overwrite || !fs::exists(fs::symlink_status(path))) {
      fs::rename(partial, path);
    } else if (!have_same_contents(path, partial)) {
      fail(ErrorKind::invalid_input,
           "{} exists and differs; choose another directory with --output, or add --force",
           path.string());
    }
  } catch (...) {
    fs::remove(partial, error);
    throw;
  }
  fs::remove(partial, error);
}

}  // namespace benchd::client
