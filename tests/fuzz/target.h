#pragma once

#include <filesystem>
#include <source_location>
#include <string_view>

#include "common/error.h"

namespace benchd::fuzz {

// Each target defines it. A crash, a sanitizer's report, a failed `require`, an input that takes
// too long and any exception that leaves it are findings.
void try_input(std::string_view input);

void require(bool holds, std::source_location where = std::source_location::current());

// Protobuf drops a whole message over one bad byte in a string.
bool is_utf8(std::string_view text);

// For parsers that open their files themselves. The folder is in memory, and goes at exit.
const std::filesystem::path& scratch_folder();
std::filesystem::path scratch_file(const std::filesystem::path& name, std::string_view bytes);

// A parser may refuse its input, but only with an Error that says something.
template <typename Parse>
void may_refuse(const Parse& parse) {
  try {
    parse();
  } catch (const Error& error) {
    require(*error.what() != '\0');
  }
}

}  // namespace benchd::fuzz
