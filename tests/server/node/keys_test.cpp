#include "server/node/queue/keys.h"

#include "tests/storage/fixtures.h"

namespace benchd::server {
namespace {

// printf '5:nbody,1:1,1:n,5:16384,9:precision,4:fp32,' | sha256sum
const std::string pinned_problem_key = "fd38535fdb5e7fe3";
// printf '16:fd38535fdb5e7fe3,5:dev-1,4:cuda,0:,5:tuned,1:2,1:3,7:threads,1:8,' | sha256sum
const std::string pinned_series_key = "63781583d0e91418";

v1::Result keyed(const std::string& change) {
  const auto workload = message<v1::Workload>(R"(
      parameters { name: 'n' role: PARAMETER_ROLE_PROBLEM }
      parameters { name: 'threads' role: PARAMETER_ROLE_EXECUTION }
      parameters { name: 'max-time' role: PARAMETER_ROLE_MEASUREMENT }
      parameters { name: 'later' role: PARAMETER_ROLE_PROBLEM neutral_value: '' })");
  auto result = message<v1::Result>(R"(
      workload: 'nbody' problem_version: 1 device { id: 'dev-1' } backend: 'cuda' variant: 'tuned'
      variant_revision: 2 harness_revision: 3 params { key: 'precision' value: 'fp32' }
      params { key: 'n' value: '16384' } params { key: 'threads' value: '8' })");
  result.MergeFrom(message<v1::Result>(change));
  set_keys(workload, result);
  return result;
}

TEST(KeysTest, TheyKeepTheirReleasedValuesWhateverTheCircumstances) {
  for (const std::string change :
       {"", "params { key: 'max-time' value: '9' }", "params { key: 'later' value: '' }",
        "node: 'renamed' device { name: 'gpu:3' } environment { key: 'driver_version' value: '2' "
        "}"}) {
    EXPECT_EQ(keyed(change).problem_key(), pinned_problem_key) << change;
    EXPECT_EQ(keyed(change).series_key(), pinned_series_key) << change;
  }
}

TEST(KeysTest, AnotherWayOfSolvingTheProblemIsAnotherSeries) {
  for (const std::string change :
       {"device { id: 'dev-2' }", "backend: 'opencl'", "platform: 'PoCL'", "variant: 'classic'",
        "variant_revision: 3", "harness_revision: 4", "params { key: 'threads' value: '4' }"}) {
    EXPECT_EQ(keyed(change).problem_key(), pinned_problem_key) << change;
    EXPECT_NE(keyed(change).series_key(), pinned_series_key) << change;
  }
}

TEST(KeysTest, AnotherProblemChangesBoth) {
  for (const std::string change :
       {"workload: 'gemm'", "problem_version: 2", "params { key: 'n' value: '2' }",
        "params { key: 'later' value: 'on' }"}) {
    EXPECT_NE(keyed(change).problem_key(), pinned_problem_key) << change;
    EXPECT_NE(keyed(change).series_key(), pinned_series_key) << change;
  }
}

TEST(KeysTest, TextCannotSlipFromANameIntoItsValue) {
  EXPECT_NE(keyed("params { key: 'a' value: 'bc' }").problem_key(),
            keyed("params { key: 'ab' value: 'c' }").problem_key());
}

}  // namespace
}  // namespace benchd::server
