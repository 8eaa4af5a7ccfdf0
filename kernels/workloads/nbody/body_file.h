#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/harness/io/input_file.h"
#include "kernels/workloads/nbody/bodies.h"

// NBabel's format, one body a line: [id] mass x y z vx vy vz. docs/workloads/nbody.md lists what is
// accepted.
namespace benchd::nbody {

inline constexpr std::string_view unnamed_body = "-1";

struct BodyFile {
  std::string name;
  Bodies bodies;
  // For each body.
  std::vector<std::string> ids;
  std::vector<std::size_t> lines;
};

// Throws invalid_input, with the file, the line and the cause.
BodyFile read_bodies(const harness::InputFile& file);

// Throws invalid_input, with the lines, if a value does not fit in `Real`, or if two bodies are at
// one point in that precision and nothing softens their pull.
template <typename Real>
void require_computable(const BodyFile& file, double softening);

// One line, which reads back to the bit.
std::string format_body(std::string_view id, const Body& body);

}  // namespace benchd::nbody
