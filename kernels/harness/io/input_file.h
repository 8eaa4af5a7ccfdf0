#pragma once

#include <map>
#include <string>
#include <string_view>

namespace benchd::harness {

struct InputFile {
  // For messages.
  std::string name;
  std::string_view bytes;
};

// By SHA-256, which is the value of the parameter that names it.
using InputFiles = std::map<std::string, InputFile>;

// Maps a whole open file for the rest of the process's life.
InputFile map_input_file(int descriptor, std::string name);

}  // namespace benchd::harness
