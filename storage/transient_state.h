#pragma once

#include <filesystem>
#include <string>

namespace benchd::storage {

// A new, private state directory that is removed again with all that is in it.
class TransientState {
 public:
  // The node's id follows from its name, since nothing else about a node is sure to last: diskless
  // ones share a machine id, or get a new one at each boot. Throws Error if the path exists.
  TransientState(std::filesystem::path path, const std::string& node_name);
  TransientState(const TransientState&) = delete;
  TransientState& operator=(const TransientState&) = delete;
  ~TransientState();

 private:
  void remove() const;

  std::filesystem::path path_;
};

}  // namespace benchd::storage
