#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/os/file_descriptor.h"

namespace benchd {

// Empty if it is not set.
std::string environment_text(const char* variable);
// This process's, as NAME=VALUE, with these in place of any of the same name.
std::vector<std::string> environment_with(const std::map<std::string, std::string>& changes = {});

struct Spawn {
  static constexpr int null_device = -1;
  enum class Apart : std::uint8_t {
    not_at_all,
    // It can be killed with all that it starts.
    group,
    // It gets no terminal, no other descriptor and none of this process's signal state.
    session,
  };

  // The first is looked for on the PATH unless it has a slash.
  std::vector<std::string> words;
  // What the child has as its descriptors 0, 1 and so on.
  std::vector<int> descriptors;
  std::vector<std::string> environment = environment_with();
  // Empty: this process's. Otherwise that is changed for a moment, for all of its threads.
  std::string directory;
  Apart apart = Apart::not_at_all;
};

// Returns -1, with errno set, if it cannot be started. It never forks, which gRPC would not bear.
pid_t spawn(Spawn child);

// For a child's input or output. Unlike a pipe, it makes neither side wait.
FileDescriptor make_memory_file(std::string_view content = "");
// Less the line breaks at its end.
std::string memory_file_text(const FileDescriptor& file);

}  // namespace benchd
