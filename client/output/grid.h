#pragma once

#include <optional>
#include <string>
#include <vector>

#include "benchd/v1/result.pb.h"
#include "benchd/v1/workload.pb.h"
#include "client/output/console.h"

namespace benchd::client {

// One of the things that can tell results apart, with its value in each.
struct Axis {
  std::string name;
  std::vector<std::string> values;
  bool varies = false;
  // Whether a value needs the name beside it to make sense.
  bool needs_name = false;
};

// The results of one workload, with what tells them apart and their speed-ups over `baseline`.
struct Sweep {
  const v1::Workload& workload;
  const std::vector<const v1::Result*>& results;
  const std::vector<Axis>& axes;
  std::vector<std::optional<double>> speedups;
  std::string baseline;
};

// Whether the workload asks for a grid, and there is enough to fill one.
bool suits_grid(const Sweep& sweep);
void print_grid(const Sweep& sweep, Console& console);

}  // namespace benchd::client
