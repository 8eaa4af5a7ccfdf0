#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "benchd/v1/device.pb.h"
#include "benchd/v1/result.pb.h"
#include "benchd/v1/workload.pb.h"

namespace re2 {
class RE2;
}

namespace benchd::command {

using Pattern = std::shared_ptr<const re2::RE2>;

struct OwnParameter {
  v1::Parameter declared;
  // What the command gets for each value, where that is not the value itself.
  std::map<std::string, std::string> spellings;
  // What the whole of a text must match.
  Pattern pattern;
};

// Where in a run's output a number is: one of the two. With neither, it is the run's wall time.
struct Source {
  Pattern pattern;
  // Of Google Benchmark's JSON.
  std::string field;
};

// What to make of a pattern that matches several times. Keys depend on their order.
enum class Pick : std::uint8_t { only, first, last, min, max, mean, sum };

struct OwnMetric {
  v1::Metric declared;
  Source source;
  Pick pick = Pick::only;
  double scale = 1;
  bool is_optional = false;
};

struct OwnCheck {
  std::string name;
  Source source;
  // Without it, the pattern only has to match.
  std::optional<double> tolerance;
  double expected = 0;
};

// One figure of [work]: its scale, times what is read from the output, times some parameters.
struct OwnAmount {
  // With neither a pattern nor a field, nothing is read.
  OwnMetric read;
  std::vector<std::string> times;
};

// What one run does. Each amount is a field of v1::Work, by its key in [work].
struct OwnWork {
  std::map<std::string, OwnAmount> amounts;
  v1::ComputeUnit unit = v1::COMPUTE_UNIT_VECTOR;
  // Empty: the parameter `precision` says it.
  std::string precision;
};

// One file in workloads.d.
struct Definition {
  std::filesystem::path file;
  std::string description;
  // The program and its arguments, with placeholders.
  std::vector<std::string> command;
  std::size_t command_line = 0;
  std::map<std::string, std::string> environment;
  // Empty: a new one for each run.
  std::filesystem::path directory;
  std::vector<std::filesystem::path> depends_on;
  std::string backend;
  // Unspecified: any that the back end reaches.
  v1::DeviceKind device = v1::DEVICE_KIND_CPU;
  std::uint64_t memory_bytes = 0;
  double timeout_s = 0;
  double max_time_s = 0;
  bool is_google_benchmark = false;
  std::vector<OwnParameter> parameters;
  // At least one; the first is the headline.
  std::vector<OwnMetric> metrics;
  std::vector<OwnCheck> checks;
  std::optional<OwnWork> work;
};

// Throws Error with the file, the line and the cause. It opens no file: relative paths are merely
// made to start from `file`'s folder.
Definition read_definition(std::string_view text, const std::filesystem::path& file);

}  // namespace benchd::command
