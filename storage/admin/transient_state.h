#pragma once

#include <filesystem>
#include <string>

#include "common/os/file_descriptor.h"

namespace benchd::storage {

// A new, private state directory that is removed again with all that is in it.
class TransientState {
 public:
  // The node's id follows from its name, since nothing else about a node is sure to last: diskless
  // ones share a machine id, or get a new one at each boot. Throws Error if the path exists.
  // Only the last Result.order outlasts it, in a file of `lasting_folder` where that can be had.
  TransientState(std::filesystem::path path, const std::string& node_name,
                 const std::filesystem::path& lasting_folder);
  TransientState(const TransientState&) = delete;
  TransientState& operator=(const TransientState&) = delete;
  ~TransientState();

 private:
  void keep_last_order() const;
  void remove() const;

  std::filesystem::path path_;
  FileDescriptor order_file_;
};

}  // namespace benchd::storage
