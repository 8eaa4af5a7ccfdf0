#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace benchd::command {

struct Invocation {
  // The first is the program's path.
  std::vector<std::string> words;
  // Over this process's own.
  std::map<std::string, std::string> environment;
  std::filesystem::path directory;
  double timeout_s = 0;
};

struct Printed {
  std::string out;
  std::string err;
  double wall_s = 0;
};

// Runs it with no shell and no input, copies what it prints to this process's own streams, and
// kills its process group afterwards. `heartbeat` is called every second or so. Throws Error
// unless it exits with status 0 within its time.
Printed run_process(const Invocation& invocation, const std::function<void()>& heartbeat);

}  // namespace benchd::command
