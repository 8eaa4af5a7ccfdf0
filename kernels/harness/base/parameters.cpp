#include "kernels/harness/base/parameters.h"

#include "common/error.h"
#include "common/text/units.h"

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

Precision Parameters::precision() const {
  using enum Precision;
  const std::map<std::string, Precision> named{{"fp16", fp16}, {"bf16", bf16}, {"tf32", tf32},
                                               {"fp32", fp32}, {"fp64", fp64}, {"int32", int32},
                                               {"fp8", fp8},   {"int8", int8}};
  return named.at(text("precision"));
}

}  // namespace benchd::harness
