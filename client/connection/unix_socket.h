#pragma once

#include <filesystem>
#include <system_error>

#include "common/os/file_descriptor.h"

namespace benchd::client {

bool fits_socket_address(const std::filesystem::path& path);

// A connected, non-blocking socket; or none, with the reason in `error`.
FileDescriptor connect_unix_socket(const std::filesystem::path& path, std::error_code& error);

}  // namespace benchd::client
