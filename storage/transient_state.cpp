#include "storage/transient_state.h"

#include <sys/stat.h>

#include <utility>

#include "storage/digest.h"
#include "storage/sql.h"
#include "storage/storage.h"
#include "storage/system_error.h"

namespace benchd::storage {

TransientState::TransientState(std::filesystem::path path, const std::string& node_name)
    : path_(std::move(path)) {
  if (::mkdir(path_.c_str(), S_IRWXU) != 0) {
    fail_system_call("create the transient state directory", path_.native());
  }
  // Histories on hubs depend on this text: it never changes.
  const std::string id = sha256("transient node\n" + node_name).substr(0, 32);
  try {
    Storage(path_).database.write(
        [&](Connection& connection) { execute(connection, "UPDATE this_node SET id = ?", {id}); });
  } catch (...) {
    remove();
    throw;
  }
}

TransientState::~TransientState() { remove(); }

void TransientState::remove() const {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace benchd::storage
