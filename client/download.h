#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace benchd::client {

// `directory / name`. Throws Error unless the name is that of a plain file in it.
std::filesystem::path path_inside(const std::filesystem::path& directory, const std::string& name);

using ChunkSink = std::function<void(std::string_view)>;

// Makes a file of all that `produce` writes, or leaves things as they were. A file that is there
// already must have the same contents, unless `overwrite` is set. Throws Error.
void save_file(const std::filesystem::path& path, bool overwrite,
               const std::function<void(const ChunkSink&)>& produce);

}  // namespace benchd::client
