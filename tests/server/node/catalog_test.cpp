#include "tests/server/workers.h"

namespace benchd::server {
namespace {

using testing::ElementsAre;

std::vector<std::string> summary(const Catalog& catalog) {
  std::vector<std::string> lines;
  for (const NodeDevice& known : catalog.devices()) {
    std::string line = known.device.name() + " " + known.device.model() + " " + known.lock_name;
    for (const v1::DeviceBackend& backend : known.device.backends()) {
      line += " " + backend.name() + backend.platform();
    }
    lines.push_back(line);
  }
  return lines;
}

TEST(CatalogTest, ADeviceIsListedOnceHoweverManyBackEndsReachIt) {
  EXPECT_THAT(summary(Catalog({}, workers_of_a_gpu_node())),
              ElementsAre("cpu Xeon cpu cpu openclPoCL openclIntel",
                          "gpu:0 H100 gpu-ffb1 cuda opencl", "gpu:1 H100 gpu-ffb2 cuda"));
}

TEST(CatalogTest, IdsWithoutAUuidDependOnTheNodeButLockNamesDoNot) {
  const Catalog one(message<v1::Node>("id: '1' name: 'a'"), workers_of_a_gpu_node());
  const Catalog renamed(message<v1::Node>("id: '1' name: 'b'"), workers_of_a_gpu_node());
  const Catalog other(message<v1::Node>("id: '2'"), workers_of_a_gpu_node());
  EXPECT_EQ(one.cpu()->device.id(), renamed.cpu()->device.id());
  EXPECT_NE(one.cpu()->device.id(), other.cpu()->device.id());
  EXPECT_EQ(other.devices()[1].device.id(), "ffb1");
  EXPECT_EQ(summary(one), summary(other));
}

TEST(CatalogTest, MigSlicesAreDevicesOfTheirOwnWithTheirParentsLock) {
  const Catalog catalog({}, {described_worker("cuda", "cuda", R"(
      devices { kind: DEVICE_KIND_GPU model: 'a' uuid: '1' parent_uuid: '../p' pci_address: '0' }
      devices { kind: DEVICE_KIND_GPU model: 'b' uuid: '2' parent_uuid: '../p' pci_address: '0' })",
                                              "")});
  EXPECT_THAT(summary(catalog), ElementsAre("gpu:0 a gpu----p cuda", "gpu:1 b gpu----p cuda"));
}

TEST(CatalogTest, WorkloadsAreMergedAcrossWorkers) {
  const Catalog catalog({}, workers_of_a_gpu_node());
  ASSERT_EQ(catalog.workloads().size(), 1U);
  const v1::Workload& workload = catalog.workloads().front();
  EXPECT_EQ(workload.variants_size(), 7);
  EXPECT_THAT(find_parameter(workload, "n")->backends(), ElementsAre("cuda", "cpu", "opencl"));
  EXPECT_THAT(find_parameter(workload, "max-threads")->backends(), ElementsAre("cpu"));
}

TEST(CatalogTest, AWorkerMayShareTheDevicesOfItsBackEnd) {
  std::vector<Worker> workers = workers_of_a_gpu_node();
  const auto add = [&](const std::string& backend, const std::string& kind,
                       const std::string& name) {
    workers.push_back(
        {"/workers/benchd-worker-command",
         message<v1::WorkerDescription>(
             fmt::format("backend: '{}' devices {{ locator: '*' kind: DEVICE_KIND_{} }} workloads "
                         "{{ name: '{}' problem_version: 9 variants {{ name: 'own' }} }}",
                         backend, kind, name))});
  };
  add("cuda", "GPU", "on-cuda");
  add("opencl", "GPU", "on-opencl");
  add("hip", "GPU", "on-hip");
  add("cpu", "CPU", "w");
  const Catalog catalog({}, workers);
  ASSERT_EQ(summary(catalog), summary(Catalog({}, workers_of_a_gpu_node())));
  EXPECT_EQ(routes(catalog.devices()[2], "on-cuda", "cuda").at(0).access.view->uuid(), "ffb2");
  EXPECT_EQ(routes(catalog.devices()[1], "on-opencl", "opencl").size(), 1U);
  EXPECT_TRUE(routes(*catalog.cpu(), "on-opencl", "opencl").empty());
  EXPECT_EQ(catalog.unavailable_backends().at(0).reason(), "benchd-worker-hip is not installed");
  EXPECT_EQ(routes(*catalog.cpu(), "w", "cpu").size(), 4U);
  EXPECT_THAT(catalog.complaints(), ElementsAre(testing::HasSubstr("another has that name")));
}

TEST(CatalogTest, TheStandardBackEndsAreListedEvenWhenAbsent) {
  const Catalog catalog({},
                        {described_worker("cpu", "cpu", "devices { kind: DEVICE_KIND_CPU }", ""),
                         described_worker("cuda", "cuda", "unavailable_reason: 'no driver'",
                                          "variants { name: 'tuned' }")});
  ASSERT_EQ(catalog.unavailable_backends().size(), 2U);
  EXPECT_EQ(catalog.unavailable_backends()[0].reason(), "no driver");
  EXPECT_EQ(catalog.unavailable_backends()[1].reason(), "benchd-worker-opencl is not installed");
  EXPECT_EQ(catalog.workloads().front().variants(0).unavailable_reason(), "no driver");
}

}  // namespace
}  // namespace benchd::server
