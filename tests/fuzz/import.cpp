// Google Benchmark's JSON, mixbench's output, our own export and backups, told apart by their
// contents, and what the daemon then makes of each result.

#include <fcntl.h>

#include "client/formats/readers.h"
#include "common/os/file_descriptor.h"
#include "server/import/admission.h"
#include "storage/admin/backup.h"
#include "tests/fuzz/target.h"

namespace benchd::fuzz {
namespace {

void try_backup(const std::filesystem::path& file) {
  const std::filesystem::path state = file.parent_path() / "state";
  const FileDescriptor backup(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  bool restored = false;
  may_refuse([&] {
    storage::restore_backup(backup.get(), state);
    restored = true;
  });
  require(restored == exists(state / "benchd.db"));
  remove_all(state);
}

void try_result(const v1::Result& result, std::size_t line) {
  require(line >= 1);
  require(v1::Result().ParseFromString(result.SerializeAsString()));
  may_refuse([&] { server::check_imported_result(result); });
  may_refuse([&] { require(!server::adopt_foreign_result(result, "ann").id().empty()); });
}

}  // namespace

void try_input(std::string_view input) {
  const std::filesystem::path path = scratch_file("input", input);
  if (input.starts_with("benchd backup")) {
    try_backup(path);
    return;
  }
  may_refuse([&] {
    ImportFile file(path);
    client::read_results(file, try_result);
  });
}

}  // namespace benchd::fuzz
