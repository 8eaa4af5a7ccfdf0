#include "server/fleet/overview.h"

#include "tests/storage/fixtures.h"

namespace benchd::server {
namespace {

TEST(Overview, ItWarnsOfCertificatesAndClocks) {
  auto listed = message<v1::ListNodesResponse>(R"(
      nodes { name: "sound" certificate_expires_at { seconds: 9000000 } clock_offset_s: 2 }
      nodes { name: "soon" certificate_expires_at { seconds: 1864000 } }
      nodes { name: "late" certificate_expires_at { seconds: 999999 } }
      nodes { name: "slow" clock_offset_s: -10800 })");
  add_warnings(listed, message<google::protobuf::Timestamp>("seconds: 1000000"));
  const auto says = [](const char* text) { return testing::ElementsAre(testing::HasSubstr(text)); };
  EXPECT_TRUE(listed.nodes(0).warnings().empty());
  EXPECT_THAT(listed.nodes(1).warnings(), says("expires in 10 days"));
  EXPECT_THAT(listed.nodes(2).warnings(), says("has expired"));
  EXPECT_THAT(listed.nodes(3).warnings(), says("3 hours behind"));
}

TEST(Overview, AVariantIsAvailableIfAnyNodeHasIt) {
  auto merged = message<v1::ListWorkloadsResponse>(R"(
      workloads { name: "gemm" variants { name: "tuned" backend: "cuda" unavailable_reason: "no" } })");
  merge_node_workloads(merged, message<v1::ListWorkloadsResponse>(R"(
      workloads { name: "bem" }
      workloads { name: "gemm" variants { name: "tuned" backend: "cuda" } parameters { name: "m" } })"));
  ASSERT_EQ(merged.workloads_size(), 2);
  const v1::Workload& gemm = merged.workloads(1);
  ASSERT_EQ(gemm.variants_size(), 1);
  EXPECT_EQ(gemm.variants(0).unavailable_reason(), "");
  EXPECT_EQ(gemm.parameters_size(), 1);
}

}  // namespace
}  // namespace benchd::server
