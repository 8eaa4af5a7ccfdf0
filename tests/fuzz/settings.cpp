// The daemon's configuration file, and a suite's.

#include "common/suites/suite_file.h"
#include "server/app/config_file.h"
#include "server/base/config.h"
#include "tests/fuzz/target.h"

namespace benchd::fuzz {
namespace {

// One workload, with a parameter of each type, named "a", "b" and so on.
v1::Workload small_workload() {
  v1::Workload workload;
  workload.set_name("w");
  v1::Variant& variant = *workload.add_variants();
  variant.set_name("tuned");
  variant.set_backend("cpu");
  for (int type = 1; v1::ParameterType_IsValid(type); ++type) {
    v1::Parameter& parameter = *workload.add_parameters();
    parameter.set_name(std::string(1, static_cast<char>('a' + type - 1)));
    parameter.set_type(static_cast<v1::ParameterType>(type));
    parameter.add_choices("auto");
  }
  return workload;
}

}  // namespace

void try_input(std::string_view input) {
  static const v1::Workload workload = small_workload();
  const std::filesystem::path file = scratch_file("input.toml", input);
  if (input.find("entry") == std::string_view::npos) {
    may_refuse([&] { server::read_config_file(file); });
    return;
  }
  may_refuse([&] {
    const v1::Suite suite = read_suite(file, {&workload, 1});
    require(suite.entries_size() > 0 && suite_name(file) == suite.name());
    require(v1::Suite().ParseFromString(suite.SerializeAsString()));
  });
}

}  // namespace benchd::fuzz
