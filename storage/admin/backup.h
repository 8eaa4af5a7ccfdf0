#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace benchd::storage {

struct Storage;

// Takes the next bytes of a backup, at most 1 MiB. It throws to give up.
using BackupSink = std::function<void(std::string)>;

// The database as of one moment, results that wait for room, the daemon's own certificate and key
// and, if asked for, the inputs and artifacts. admin.proto gives the format.
void write_backup(Storage& storage, bool with_files, const BackupSink& sink);

// Into a directory that has no database. Unless the whole backup is sound, it gets none.
void restore_backup(int descriptor, const std::filesystem::path& state_directory);

// A backup does not know what was revoked or used after it. So at the first start after a restore
// this voids every invite and suspends the tokens, whose names it returns.
std::vector<std::string> finish_restore(Storage& storage);

}  // namespace benchd::storage
