#include "storage/admin/backup.h"

#include <fcntl.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/delimited_message_util.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "benchd/v1/admin.pb.h"
#include "common/os/file_descriptor.h"
#include "storage/admin/identity.h"
#include "storage/admin/storage.h"

namespace benchd::storage {
namespace {

namespace fs = std::filesystem;
namespace wire = google::protobuf::io;

constexpr std::string_view backup_signature = "benchd backup 1\n";
constexpr const char* database_name = "benchd.db";
constexpr const char* database_log_name = "benchd.db-wal";
// An empty file, which stays until a daemon has suspended the tokens.
constexpr const char* restored_name = "restored";
constexpr std::size_t backup_part_bytes = std::size_t{256} << 10;
// The daemon writes the certificate last, so whoever finds it finds its key too.
constexpr std::array identity_names{"certificate.pem", "key.pem"};
constexpr std::array store_names{"inputs", "artifacts"};
constexpr std::array folder_names{"inputs", "artifacts", "reserve"};

void send_part(const v1::BackupPart& part, const BackupSink& sink) {
  std::string bytes;
  wire::StringOutputStream stream(&bytes);
  google::protobuf::util::SerializeDelimitedToZeroCopyStream(part, &stream);
  sink(std::move(bytes));
}

// No descriptor if there is no such file: retention may be removing some meanwhile.
FileDescriptor open_if_present(const fs::path& path) {
  FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && errno != ENOENT) {
    fail_system_call("read", path.native());
  }
  return file;
}

void send_chunks(const std::string& path, const Database::Chunks& next, const BackupSink& sink) {
  Sha256 hash;
  v1::BackupPart part;
  part.set_path(path);
  while (part.sha256().empty()) {
    part.set_data(next());
    hash.update(part.data());
    if (part.data().empty()) {
      part.set_sha256(hash.finish());
    }
    send_part(part, sink);
  }
}

void send_file(const std::string& path, const FileDescriptor& file, const BackupSink& sink) {
  const auto next = [&] {
    std::string data(backup_part_bytes, '\0');
    const ssize_t size = ::read(file.get(), data.data(), data.size());
    if (size < 0) {
      fail_system_call("read", path);
    }
    data.resize(static_cast<std::size_t>(size));
    return data;
  };
  if (file) {
    send_chunks(path, next, sink);
  }
}

void send_bytes(const std::string& path, std::string_view bytes, const BackupSink& sink) {
  const auto next = [&] {
    const std::string_view chunk = bytes.substr(0, backup_part_bytes);
    bytes.remove_prefix(chunk.size());
    return std::string(chunk);
  };
  send_chunks(path, next, sink);
}

// A copy, so that a slow receiver holds no transaction open. It has no name, and goes when closed.
// None if it would crowd the disk, or cannot be written.
FileDescriptor snapshot_of(Storage& storage) {
  constexpr std::uintmax_t spare_bytes = std::uintmax_t{256} << 20;
  const fs::path& root = storage.directory.path();
  if (fs::space(root).available < fs::file_size(root / database_name) + spare_bytes) {
    return {};
  }
  const fs::path path = storage.artifacts.scratch_path();
  try {
    storage.database.copy_to(path);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::over_limit) {
      throw;
    }
    return {};
  }
  FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (::unlink(path.c_str()) != 0 || !file) {
    fail_system_call("read", path.native());
  }
  return file;
}

void send_database(Storage& storage, const BackupSink& sink) {
  if (const FileDescriptor snapshot = snapshot_of(storage)) {
    send_file(database_name, snapshot, sink);
    return;
  }
  storage.database.read_in_place([&](const Database::Chunks& file, std::string_view log) {
    send_chunks(database_name, file, sink);
    send_bytes(database_log_name, log, sink);
  });
}

void send_store(const fs::path& root, const fs::path& store, const BackupSink& sink) {
  for (const auto& entry : fs::directory_iterator(root / store)) {
    if (const std::string name = entry.path().filename(); is_sha256(name)) {
      send_file(store / name, open_if_present(entry.path()), sink);
    }
  }
}

[[noreturn]] void refuse_backup(std::string_view why) {
  fail(ErrorKind::invalid_input, "the backup {}; nothing was restored", why);
}

bool belongs_in_backup(const std::string& text) {
  const fs::path path = text;
  return text == database_name || text == database_log_name ||
         std::ranges::count(identity_names, text) != 0 ||
         (path.parent_path() == "reserve" && path.has_filename() &&
          text.find('.') == std::string::npos) ||
         (std::ranges::count(store_names, path.parent_path().native()) != 0 &&
          is_sha256(path.filename()));
}

v1::BackupPart next_part(wire::FileInputStream& input) {
  v1::BackupPart part;
  if (!google::protobuf::util::ParseDelimitedFromZeroCopyStream(&part, &input, nullptr)) {
    refuse_backup("is cut short or damaged");
  }
  return part;
}

// `part` is the file's first.
void unpack_file(v1::BackupPart part, wire::FileInputStream& input, const fs::path& staging) {
  const std::string path = part.path();
  if (!belongs_in_backup(path)) {
    refuse_backup(fmt::format("holds {:?}, which this benchd does not know", path.substr(0, 80)));
  }
  const FileStore arrivals(staging / "arriving");
  FileStore::Writer file(arrivals);
  for (file.append(part.data()); part.sha256().empty(); file.append(part.data())) {
    part = next_part(input);
  }
  if (part.path() != path || file.commit() != part.sha256()) {
    refuse_backup(fmt::format("is damaged: {} does not match its checksum", path));
  }
  fs::rename(staging / "arriving" / part.sha256(), staging / path);
  fs::permissions(staging / path, fs::perms::owner_read | fs::perms::owner_write);
}

void unpack_backup(int descriptor, const fs::path& staging) {
  wire::FileInputStream input(descriptor);
  std::string signature;
  if (!wire::CodedInputStream(&input).ReadString(&signature,
                                                 static_cast<int>(backup_signature.size())) ||
      signature != backup_signature) {
    refuse_backup("does not begin like one from 'benchctl backup' (is it compressed?)");
  }
  for (const char* store : folder_names) {
    fs::create_directories(staging / store);
  }
  for (v1::BackupPart part = next_part(input); !part.end(); part = next_part(input)) {
    unpack_file(std::move(part), input, staging);
  }
  if (!fs::exists(staging / database_name)) {
    refuse_backup("holds no database");
  }
}

// The database goes last: until then, the restore can be run again.
void move_into_place(const fs::path& staging, const fs::path& root) {
  for (const char* store : folder_names) {
    fs::create_directories(root / store);
    for (const auto& entry : fs::directory_iterator(staging / store)) {
      fs::rename(entry.path(), root / store / entry.path().filename());
    }
  }
  for (const char* name : identity_names) {
    if (fs::exists(staging / name)) {
      fs::rename(staging / name, root / name);
    }
  }
  forget_whereabouts(root);
  if (!std::ofstream(root / restored_name)) {
    fail_system_call("write to", root.native());
  }
  if (fs::exists(staging / database_log_name)) {
    fs::rename(staging / database_log_name, root / database_log_name);
  }
  fs::rename(staging / database_name, root / database_name);
  const FileDescriptor directory(::open(root.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (::syncfs(directory.get()) != 0) {
    fail_system_call("write to", root.native());
  }
}

}  // namespace

void write_backup(Storage& storage, bool with_files, const BackupSink& sink) {
  const fs::path& root = storage.directory.path();
  sink(std::string(backup_signature));
  // Read first, so that a result which is stored meanwhile is in one or the other.
  const auto reserved = storage.reserve.files();
  send_database(storage, sink);
  for (const auto& [name, bytes] : reserved) {
    send_bytes("reserve/" + name, bytes, sink);
  }
  for (const char* name : identity_names) {
    send_file(name, open_if_present(root / name), sink);
  }
  // Files are stored before anything refers to them, so after the snapshot they are all there.
  if (with_files) {
    for (const char* store : store_names) {
      send_store(root, store, sink);
    }
  }
  v1::BackupPart last;
  last.set_end(true);
  send_part(last, sink);
}

void restore_backup(int descriptor, const fs::path& state_directory) {
  const StateDirectory directory(state_directory);
  // SQLite would apply another database's journal to the restored one.
  for (const char* suffix : {"", "-wal", "-journal"}) {
    if (const fs::path old = (state_directory / database_name) += suffix; fs::exists(old)) {
      fail(ErrorKind::invalid_input, "{} exists; move the old state directory aside first",
           old.native());
    }
  }
  const fs::path staging = state_directory / "restoring";
  fs::remove_all(staging);
  try {
    unpack_backup(descriptor, staging);
    move_into_place(staging, state_directory);
  } catch (const std::exception&) {
    std::error_code ignored;
    fs::remove_all(staging, ignored);
    throw;
  }
  fs::remove_all(staging);
}

std::vector<std::string> finish_restore(Storage& storage) {
  const fs::path marker = storage.directory.path() / restored_name;
  if (!fs::exists(marker)) {
    return {};
  }
  std::vector<std::string> suspended = storage.tokens.suspend_all();
  fs::remove(marker);
  return suspended;
}

}  // namespace benchd::storage
