#include "server/node/planning/planner.h"

#include <fmt/ranges.h>

#include "tests/server/workers.h"

namespace benchd::server {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// A case takes n bytes on the device. Only CUDA has fp16, and n = 13 is rejected.
std::vector<v1::WorkerEvent> plan_like_a_worker(const Worker& worker,
                                                const v1::WorkerRequest& request) {
  std::vector<v1::WorkerEvent> events;
  std::uint32_t index = 0;
  for (const v1::Case& requested : request.cases()) {
    auto params = requested.params();
    v1::WorkerEvent& event = events.emplace_back();
    if (params["n"] == "13") {
      event.set_rejected("unlucky");
    } else if (params["precision"] == "fp16" && worker.description.backend() != "cuda") {
      event.mutable_unsupported()->set_request_index(index);
      event.mutable_unsupported()->set_reason("no fp16");
    } else {
      event.mutable_planned()->set_request_index(index);
      *event.mutable_planned()->mutable_resolved() = requested;
      event.mutable_planned()->set_device_bytes(std::stoull("0" + params["n"]));
    }
    ++index;
  }
  return events;
}

class PlannerTest : public testing::Test {
 protected:
  explicit PlannerTest(std::vector<Worker> workers = workers_of_a_gpu_node())
      : catalog({}, std::move(workers)) {}

  // Each case as "DEVICE BACKEND VARIANT VALUE...".
  std::vector<std::string> cases(const std::string& spec) {
    const Plan plan = plan_submission(context, message<v1::JobSpec>("workload: 'w' " + spec));
    notes = plan.notes;
    std::vector<std::string> lines;
    for (const DevicePlan& job : plan.jobs) {
      for (const auto& [backend, resolved, platform] : job.cases) {
        std::string line =
            fmt::format("{} {} {}", job.device->device.name(), backend, resolved.variant());
        line += spec.find("platforms") == std::string::npos ? "" : " on " + platform;
        for (const auto& [name, value] :
             std::map(resolved.params().begin(), resolved.params().end())) {
          line += " " + value;
        }
        lines.push_back(line);
      }
    }
    return lines;
  }

  std::string refusal(ErrorKind kind, const std::string& spec) {
    return error_from(kind, [&] { cases(spec); });
  }

  static std::string param(const std::string& name, const std::vector<std::string>& values) {
    return fmt::format("params {{ key: '{}' value {{ values: ['{}'] }} }} ", name,
                       fmt::join(values, "', '"));
  }

  Catalog catalog;
  std::vector<v1::WorkerRequest> requests;
  std::vector<std::string> notes;
  std::string uploaded = std::string(64, 'a');
  PlanningContext context{.catalog = catalog,
                          .cases_per_job = 12,
                          .has_input = [this](const std::string& hash) { return hash == uploaded; },
                          .ask =
                              [this](const Worker& worker, const v1::WorkerRequest& request) {
                                return plan_like_a_worker(worker, requests.emplace_back(request));
                              }};
};

TEST_F(PlannerTest, TheDefaultIsTheFirstGpuItsBestBackEndAndTheDefaultVariant) {
  EXPECT_THAT(cases(""), ElementsAre("gpu:0 cuda tuned"));
  EXPECT_THAT(cases("devices: 'cpu'"), ElementsAre("cpu cpu tuned"));
  EXPECT_THAT(notes, IsEmpty());
}

TEST_F(PlannerTest, TheDefaultDeviceIsOneThatCanDoWhatWasNamed) {
  EXPECT_THAT(cases("backends: 'cpu'"), ElementsAre("cpu cpu tuned"));
  EXPECT_THAT(cases("backends: ['cpu', 'opencl']"),
              ElementsAre("cpu cpu tuned", "cpu opencl tuned"));
  EXPECT_THAT(cases("variants: 'blas'"), ElementsAre("cpu cpu blas"));
}

class SweptDefaultsTest : public PlannerTest {
 protected:
  SweptDefaultsTest()
      : PlannerTest(
            {described_worker("cpu", "cpu", "devices { kind: DEVICE_KIND_CPU model: 'Xeon' }",
                              "variants { name: 'tuned' } "
                              "parameters { name: 'b' default_values: ['1', '2', '3', '4'] }")}) {
    // It can do three of the four.
    context.ask = [this](const Worker& worker, const v1::WorkerRequest& request) {
      std::vector<v1::WorkerEvent> events;
      for (v1::WorkerEvent event : plan_like_a_worker(worker, requests.emplace_back(request))) {
        for (const char* value : {"1", "2", "3"}) {
          (*event.mutable_planned()->mutable_resolved()->mutable_params())["b"] = value;
          events.push_back(event);
        }
      }
      return events;
    };
  }
};

TEST_F(SweptDefaultsTest, TheLimitIsNamedFromThePlanForOnePoint) {
  EXPECT_THAT(refusal(ErrorKind::over_limit, param("n", {"2", "3", "4", "5", "6"})),
              HasSubstr("15 cases in one job; the limit is 12"));
  ASSERT_EQ(requests.size(), 1);
  EXPECT_EQ(requests[0].cases_size(), 1);
  EXPECT_EQ(cases(param("n", {"2", "3", "4", "5"})).size(), 12);
}

class PortPlannerTest : public PlannerTest {
 protected:
  PortPlannerTest() : PlannerTest(workers_with_ports()) {}

  static std::vector<Worker> workers_with_ports() {
    const std::string cpu = "devices { kind: DEVICE_KIND_CPU model: 'Xeon' }";
    const std::string tuned = "variants { name: 'tuned' }";
    return {
        described_worker("cpu", "cpu", cpu, tuned),
        described_worker("sycl", "sycl", cpu, tuned + "variants { name: 'special' }"),
        described_worker("hip", "hip", "devices { kind: DEVICE_KIND_GPU model: 'MI210' }", tuned)};
  }
};

TEST_F(PortPlannerTest, AnotherBackEndIsNoDefaultEvenForAGpuThatOnlyItReaches) {
  EXPECT_THAT(cases(""), ElementsAre("cpu cpu tuned"));
  EXPECT_THAT(cases("devices: 'all'"), ElementsAre("cpu cpu tuned"));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("hip on gpu:0: it runs only when named")));
  EXPECT_THAT(refusal(ErrorKind::unsupported, "devices: 'gpu:0'"), HasSubstr("--backend hip"));
  EXPECT_THAT(refusal(ErrorKind::unsupported, "devices: 'gpu'"), HasSubstr("--backend hip"));
}

TEST_F(PortPlannerTest, AnotherBackEndRunsWhenItOrAVariantOfItsOwnIsNamed) {
  EXPECT_THAT(cases("backends: 'hip'"), ElementsAre("gpu:0 hip tuned"));
  EXPECT_THAT(cases("backends: 'sycl'"), ElementsAre("cpu sycl tuned"));
  EXPECT_THAT(cases("variants: 'special'"), ElementsAre("cpu sycl special"));
  EXPECT_THAT(cases("backends: 'all' devices: 'all'"),
              ElementsAre("cpu cpu tuned", "cpu sycl tuned", "gpu:0 hip tuned"));
}

TEST_F(PlannerTest, PlatformsAreNamedByAnyPartAndImplyTheirBackEndAndDevice) {
  EXPECT_THAT(cases("platforms: 'tel'"), ElementsAre("cpu opencl tuned on Intel"));
  EXPECT_THAT(
      cases("platforms: 'all' devices: 'cpu' backends: 'all'"),
      ElementsAre("cpu cpu tuned on ", "cpu opencl tuned on PoCL", "cpu opencl tuned on Intel"));
  EXPECT_EQ(requests.back().device().model(), "again");
  EXPECT_THAT(refusal(ErrorKind::invalid_input, "platforms: 'l'"), HasSubstr("Intel, PoCL"));
  EXPECT_THAT(refusal(ErrorKind::invalid_input, "platforms: 'amd'"), HasSubstr("Intel, PoCL"));
}

TEST_F(PlannerTest, DevicesAreNamedByKindNumberOrIdAndGetOneJobEach) {
  EXPECT_THAT(cases("devices: ['gpu', 'gpu:1', 'FFB2']"),
              ElementsAre("gpu:0 cuda tuned", "gpu:1 cuda tuned"));
  EXPECT_THAT(refusal(ErrorKind::invalid_input, "devices: 'ffb'"), HasSubstr("several devices"));
  EXPECT_THAT(refusal(ErrorKind::invalid_input, "devices: 'gpu:2'"), HasSubstr("gpu:0, gpu:1"));
}

TEST_F(PlannerTest, ParametersAreOuterAndVariantsInnerWithoutRepeatedValues) {
  EXPECT_THAT(cases(param("n", {"1e3", "4", "1000"}) + "variants: ['tuned', 'classic', 'tuned']"),
              ElementsAre("gpu:0 cuda tuned 1000", "gpu:0 cuda classic 1000", "gpu:0 cuda tuned 4",
                          "gpu:0 cuda classic 4"));
}

TEST_F(PlannerTest, MistakesAreRefusedBeforeAnyWorkerIsAsked) {
  const ErrorKind invalid = ErrorKind::invalid_input;
  EXPECT_THAT(refusal(invalid, "variants: 'tund'"), HasSubstr("did you mean 'tuned'?"));
  EXPECT_THAT(refusal(invalid, "backends: 'cude'"), HasSubstr("did you mean 'cuda'?"));
  EXPECT_THAT(refusal(invalid, param("precison", {"fp32"})),
              HasSubstr("did you mean 'precision'?"));
  EXPECT_THAT(refusal(invalid, param("n", {"1"})), HasSubstr("at least 2"));
  EXPECT_THAT(refusal(invalid, param("max_threads", {"1"}) + param("max-threads", {"1"})),
              HasSubstr("given twice"));
  EXPECT_THAT(refusal(invalid, param("input", {std::string(64, 'b')})),
              HasSubstr("not been uploaded"));
  EXPECT_THAT(refusal(invalid, "timeout_s: nan"), HasSubstr("time-out"));
  EXPECT_THAT(refusal(ErrorKind::over_limit, param("n", {"2", "3"}) + "repeat: 4294967295"),
              HasSubstr("8589934590 cases in one job; the limit is 12"));
  EXPECT_THAT(requests, IsEmpty());
}

TEST_F(PlannerTest, AParameterIsDroppedWhereItIsUnknownAndRefusedIfNobodyTakesIt) {
  const std::string threads = param("max_threads", {"1", "2"});
  EXPECT_THAT(cases(threads + "devices: ['cpu', 'gpu:0']"),
              ElementsAre("cpu cpu tuned 1", "cpu cpu tuned 2", "gpu:0 cuda tuned"));
  EXPECT_THAT(refusal(ErrorKind::invalid_input, threads),
              HasSubstr("--max-threads; it is for cpu"));
}

TEST_F(PlannerTest, EachVariantGoesToTheWorkerThatHasIt) {
  EXPECT_THAT(cases("devices: 'cpu' variants: 'all'"),
              ElementsAre("cpu cpu classic", "cpu cpu tuned", "cpu cpu blas"));
  EXPECT_EQ(requests.size(), 2U);
  EXPECT_THAT(notes, ElementsAre("left out cpu mkl on cpu: no MKL"));
}

TEST_F(PlannerTest, WhatAllCoversIsANoteAndWhatWasNamedIsAnError) {
  const std::string fp16 = param("precision", {"fp16"});
  EXPECT_THAT(cases(fp16 + "devices: 'all'"),
              ElementsAre("gpu:0 cuda tuned fp16", "gpu:1 cuda tuned fp16"));
  EXPECT_THAT(notes, ElementsAre("left out cpu tuned on cpu: no fp16"));
  EXPECT_THAT(cases("backends: 'all' variants: 'classic'"), ElementsAre("gpu:0 cuda classic"));
  EXPECT_THAT(notes, Contains(HasSubstr("opencl classic on gpu:0")));

  const ErrorKind unsupported = ErrorKind::unsupported;
  EXPECT_THAT(refusal(unsupported, param("precision", {"fp16", "fp32"}) + "devices: 'cpu'"),
              HasSubstr("no fp16"));
  EXPECT_THAT(refusal(unsupported, "devices: 'gpu:1' backends: 'opencl'"),
              HasSubstr("does not reach"));
  EXPECT_THAT(refusal(unsupported, "backends: 'opencl' variants: 'classic'"),
              HasSubstr("this variant"));
}

TEST_F(PlannerTest, ANameThatAllLeavesWithNothingIsAnError) {
  const ErrorKind unsupported = ErrorKind::unsupported;
  EXPECT_THAT(refusal(unsupported, "devices: 'gpu' backends: ['cuda', 'cpu']"),
              HasSubstr("cpu on gpu:0"));
  EXPECT_THAT(
      refusal(unsupported, "devices: 'cpu' backends: 'all' " + param("precision", {"fp16"})),
      HasSubstr("no fp16"));
}

TEST_F(PlannerTest, WhatOnlyADefaultAskedForMayBeLeftOut) {
  context.ask = [](const Worker&, const v1::WorkerRequest&) {
    return std::vector{
        message<v1::WorkerEvent>("unsupported { reason: 'no fp64' from_default: true }"),
        message<v1::WorkerEvent>("planned {}"), message<v1::WorkerEvent>("planned {}"),
        message<v1::WorkerEvent>("planned { resolved { params { key: 'n' value: '4' } } }")};
  };
  // A case that is planned twice runs once.
  EXPECT_THAT(cases(""), ElementsAre("gpu:0 cuda tuned", "gpu:0 cuda tuned 4"));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("no fp64")));
  EXPECT_THAT(refusal(ErrorKind::over_limit, "repeat: 7"), HasSubstr("14 cases"));
  EXPECT_THAT(refusal(ErrorKind::internal, param("n", {"2", "3"})), HasSubstr("only 1 of 2"));
}

TEST_F(PlannerTest, ACaseThatCannotFitIsRefusedWithBothFigures) {
  EXPECT_THAT(refusal(ErrorKind::unsupported, param("n", {"2147483648"})),
              HasSubstr("needs 2.00 GiB of memory, and gpu:0 has 1.00 GiB"));
  EXPECT_THAT(cases(param("n", {"2147483648"}) + "devices: 'all'"),
              ElementsAre("cpu cpu tuned 2147483648"));
  context.ask = [](const Worker&, const v1::WorkerRequest&) {
    return std::vector{message<v1::WorkerEvent>("planned { host_bytes: 0x140000000 }")};
  };
  EXPECT_THAT(refusal(ErrorKind::unsupported, ""),
              HasSubstr("5.00 GiB of memory, and the host has 4.00 GiB"));
}

TEST_F(PlannerTest, AWorkersRejectionIsPassedOnAsItIs) {
  EXPECT_EQ(refusal(ErrorKind::invalid_input, param("n", {"13"}) + "devices: 'all'"), "unlucky");
}

TEST_F(PlannerTest, AnInputGoesToTheWorkerWithItsName) {
  cases(param("input", {uploaded}) + "input_names { key: '" + uploaded + "' value: 'stars.txt' }");
  EXPECT_EQ(requests.at(0).inputs().at(uploaded).name(), "stars.txt");
}

TEST_F(PlannerTest, AnUnavailableDeviceTakesNoJob) {
  context.unavailable_devices["ffb1"] = "stuck";
  EXPECT_THAT(refusal(ErrorKind::unsupported, ""), HasSubstr("gpu:0: it is unavailable: stuck"));
  EXPECT_THAT(cases("devices: 'gpu'"), ElementsAre("gpu:1 cuda tuned"));
}

}  // namespace
}  // namespace benchd::server
