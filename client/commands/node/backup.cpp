#include <fcntl.h>
#include <fmt/core.h>
#include <google/protobuf/struct.pb.h>
#include <sys/stat.h>

#include <cstring>

#include "client/output/csv.h"
#include "client/session/command.h"
#include "client/session/files.h"
#include "common/error.h"
#include "common/model/json.h"
#include "common/text/units.h"
#include "common/wording/text.h"

namespace benchd::client {
namespace {

void require_room_for_backup(const std::filesystem::path& path, bool overwrite) {
  const auto status = std::filesystem::symlink_status(path);
  if (!path.has_filename() || (exists(status) && !is_regular_file(status))) {
    fail(ErrorKind::invalid_input, "'{}' is not a plain file; name one, or - for standard output",
         path.native());
  }
  if (exists(status) && !overwrite) {
    fail(ErrorKind::invalid_input, "{} exists; choose another name, or add --force", path.native());
  }
}

void print_backup(Context& context, const std::string& path) {
  const std::uintmax_t size = std::filesystem::file_size(path);
  google::protobuf::Struct saved;
  switch (context.format()) {
    case Format::json:
      (*saved.mutable_fields())["path"].set_string_value(valid_utf8(path));
      (*saved.mutable_fields())["size_bytes"].set_string_value(std::to_string(size));
      context.out().raw() << to_indented_json(saved);
      break;
    case Format::csv:
      print_csv_row(context.out(), {"path", "size_bytes"});
      print_csv_row(context.out(), {path, std::to_string(size)});
      break;
    case Format::table:
      context.out().print(
          {{fmt::format("Saved {} ({})", path, format_bytes(static_cast<double>(size)))}});
      context.note("It holds the daemon's secrets. 'benchd --restore' unpacks it.");
      break;
  }
}

ExitStatus run_backup(Context& context, const Arguments& arguments) {
  const std::string& path = arguments.operands().front();
  const auto download = [&](const ChunkSink& sink) {
    context.client().read_backup(!arguments.is_on("no-files"), sink);
  };
  if (path == "-") {
    if (context.out().is_terminal()) {
      fail(ErrorKind::invalid_input, "a backup is binary; redirect it, or name a file");
    }
    download([&](std::string_view chunk) { context.out().raw() << chunk; });
    return ExitStatus::success;
  }
  require_room_for_backup(path, arguments.is_on("force"));
  // Connects first, so that a daemon which this starts does not inherit the mask.
  context.client().node();
  ::umask(S_IRWXG | S_IRWXO);
  save_file(path, arguments.is_on("force"), download);
  if (::fsync(FileDescriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC)).get()) != 0) {
    fail(ErrorKind::internal, "cannot write {}: {}", path, std::strerror(errno));
  }
  print_backup(context, path);
  return ExitStatus::success;
}

}  // namespace

Command backup_command() {
  return {.name = "backup",
          .summary = "Save a running daemon's whole state to a file, or to - for standard output",
          .operands = {"FILE", 1, 1},
          .flags = {{"no-files", "", "Leave out uploaded inputs and saved artifacts"},
                    {"force", "", "Replace FILE, once the new backup is complete"}},
          .run = run_backup};
}

}  // namespace benchd::client
