#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/os/file_descriptor.h"
#include "server/base/config.h"

namespace benchd::server {

// What keeps workers from the daemon's secrets. Empty if they are not confined.
struct Sandbox {
  std::vector<std::string> supervisor_options;
  // Their TMPDIR, if they could make no file in the usual one.
  std::filesystem::path temporary_directory;
};

// The state directory must exist.
Sandbox prepare_sandbox(const Config& config);

// Workers run as the daemon's user, so its socket would take them for admins.
bool comes_from_worker(const FileDescriptor& connection);

}  // namespace benchd::server
