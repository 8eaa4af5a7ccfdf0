#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "kernels/workers/command/definition.h"

// The definitions and programs that are on this node's disks.
namespace benchd::command {

// By workload name. An earlier folder hides the same name in a later one. Folders that exist and
// cannot be listed are added to `complaints`.
std::map<std::string, std::filesystem::path> find_definition_files(
    std::vector<std::string>& complaints);

Definition load_definition(const std::filesystem::path& file);

// Changes with whatever decides what is computed and what the headline means.
std::uint32_t problem_version_of(const Definition& definition);

struct Program {
  std::filesystem::path path;
  // Changes with the bytes of the program, of its script and of `depends_on`, and with the way
  // that the lesser metrics are read.
  std::uint32_t revision = 0;
};

// Throws Error, with the definition's line, if something that it names is out of reach.
Program find_program(const Definition& definition);

// The whole of it. Throws Error if it cannot be read or is longer than the limit.
std::string read_small_file(const std::filesystem::path& file, std::size_t max_bytes);

}  // namespace benchd::command
