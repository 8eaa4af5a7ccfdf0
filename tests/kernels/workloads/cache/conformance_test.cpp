#include "tests/kernels/conformance.h"

#include <gmock/gmock.h>

#include "common/model/memory_levels.h"

namespace benchd::cache {
namespace {

class CacheConformance : public test::Conformance {};

TEST_P(CacheConformance, BothKindsAreRightAtSizesThatDivideBadly) {
  std::vector<test::CaseRequest> requests = test::in_every_instruction_set(
      GetParam(), {{{"bytes", "4608"}, {"kind", "bandwidth"}, {"max-time", "0"}}});
  for (const char* bytes : {"4096", "1234567", "150MB"}) {
    requests.push_back({{{"bytes", bytes}, {"max-time", "0"}}});
  }
  if (GetParam().kind == v1::DEVICE_KIND_GPU) {
    requests.push_back({{{"bytes", "31232"}, {"memory", "shared"}, {"max-time", "0"}}});
  }
  for (const auto& [result, artifacts] : run_all_variants("cache", requests)) {
    SCOPED_TRACE(test::label(result));
    const v1::MemoryPoint point = memory_probe(result).value_or(MemoryProbe()).point;
    EXPECT_EQ(std::to_string(point.working_set_bytes()), result.params().at("bytes"));
    ASSERT_EQ(result.metrics().size(), 1);
    const bool is_latency = result.params().at("kind") == "latency";
    EXPECT_DOUBLE_EQ(result.metrics().at(is_latency ? "latency_s" : "bytes_per_s"),
                     is_latency ? point.latency_s() : point.bytes_per_s());
  }
}

INSTANTIATE_TEST_SUITE_P(, CacheConformance, test::every_place(),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace benchd::cache
