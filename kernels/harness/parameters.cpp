#include "kernels/harness/parameters.h"

#include "common/error.h"
#include "common/units.h"

namespace benchd::harness {

const std::string& Parameters::text(const std::string& name) const {
  const auto found = values_.find(name);
  if (found == values_.end()) {
    fail(ErrorKind::internal, "the case has no parameter '{}'", name);
  }
  return found->second;
}

std::uint64_t Parameters::count(const std::string& name) const {
  return static_cast<std::uint64_t>(real(name));
}

double Parameters::real(const std::string& name) const {
  const auto number = parse_number(text(name));
  if (!number) {
    fail(ErrorKind::internal, "parameter '{}' is '{}', not a number", name, text(name));
  }
  return *number;
}

}  // namespace benchd::harness
