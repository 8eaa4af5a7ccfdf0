#pragma once

#include <string>
#include <vector>

#include "server/node/devices/catalog.h"

namespace benchd::server {

// The parameters of a submission: checked, in canonical spelling and without repeated values.
class Sweep {
 public:
  struct Axis {
    const v1::Parameter* parameter;
    std::vector<std::string> values;
  };

  Sweep(const v1::Workload& workload, const v1::JobSpec& spec);

  // In the order in which the workload declares them.
  [[nodiscard]] const std::vector<Axis>& axes() const { return axes_; }

  // These two see only the parameters that `offer` declares. The size may be beyond any integer.
  [[nodiscard]] double size(const v1::Workload& offer) const;
  // The Cartesian product, with the last parameter changing fastest and no variant set.
  [[nodiscard]] std::vector<v1::Case> expand(const v1::Workload& offer) const;

 private:
  std::vector<Axis> axes_;
};

// "max_time" is "max-time".
std::string parameter_name(std::string given);

// Whether the value is the hash of an input, and not one of the words accepted in its place.
bool names_a_file(const v1::Parameter& parameter, const std::string& value);

// A request for these cases, with the input files that they name.
v1::WorkerRequest worker_request(const Route& route, const v1::JobSpec& spec,
                                 const std::vector<v1::Case>& cases);

}  // namespace benchd::server
