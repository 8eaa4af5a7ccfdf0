#include <gmock/gmock.h>

#include "kernels/workloads/nbody/workload.h"
#include "tests/kernels/fake_run.h"
#include "tests/kernels/workloads/nbody/helpers.h"

namespace benchd::nbody {
namespace {

// Any positive time will do.
class TickingDevice final : public harness::Device {
 public:
  double time(const harness::Launch& launch) override {
    launch();
    return 0.01;
  }
  void evict_caches() override {}
};

class SkipsTheLastSource final : public ReferenceIntegrator {
 public:
  using ReferenceIntegrator::ReferenceIntegrator;

  [[nodiscard]] Vec3 acceleration_of(const Bodies& bodies, std::size_t i) const override {
    Bodies seen = bodies;
    seen.back().mass = 0;
    return ReferenceIntegrator::acceleration_of(seen, i);
  }
};

// As from a reciprocal square root of 12 bits with no Newton step.
class RoughRoot final : public ReferenceIntegrator {
 public:
  using ReferenceIntegrator::ReferenceIntegrator;

  [[nodiscard]] Vec3 acceleration_of(const Bodies& bodies, std::size_t i) const override {
    return (1 + 0x1p-12) * ReferenceIntegrator::acceleration_of(bodies, i);
  }
};

class NeverMoves final : public ReferenceIntegrator {
 public:
  using ReferenceIntegrator::ReferenceIntegrator;

  void step() override {}
};

class HalvesTheStep final : public ReferenceIntegrator {
 public:
  explicit HalvesTheStep(const Setup& setup)
      : ReferenceIntegrator({.count = setup.count, .dt = setup.dt / 2}) {}
};

template <typename Kernel>
v1::Result result_of() {
  const auto workload = make_workload({{{.name = "fake"}, [](harness::Device&, const Setup& setup) {
                                          return std::make_unique<Kernel>(setup);
                                        }}});
  TickingDevice device;
  return test::run_on_fake_device(*workload, device,
                                  {{"n", "100"},
                                   {"steps", "3"},
                                   {"dt", "0.001"},
                                   {"softening", "0"},
                                   {"precision", "fp32"},
                                   {"save", "false"}});
}

template <typename Kernel>
void expect_invalid(const std::string& check) {
  const v1::Result result = result_of<Kernel>();
  EXPECT_EQ(result.status(), v1::RESULT_STATUS_INVALID);
  EXPECT_THAT(result.error(), testing::HasSubstr(check + " is off"));
  EXPECT_TRUE(result.metrics().empty());
}

TEST(NbodyValidation, ACorrectKernelIsValidAndRatedByNSquared) {
  const v1::Result result = result_of<ReferenceIntegrator>();
  EXPECT_EQ(result.status(), v1::RESULT_STATUS_OK) << result.error();
  EXPECT_DOUBLE_EQ(result.metrics().at("interactions_per_s"), 100 * 100 / 0.01);
}

TEST(NbodyValidation, AKernelThatSkipsOneBodyIsInvalid) {
  expect_invalid<SkipsTheLastSource>("acceleration");
  expect_invalid<SkipsTheLastSource>("net_force");
}

TEST(NbodyValidation, AKernelWithARoughSquareRootIsInvalid) {
  expect_invalid<RoughRoot>("acceleration");
}

TEST(NbodyValidation, AKernelThatDoesNothingIsInvalid) {
  expect_invalid<NeverMoves>("integration");
}

TEST(NbodyValidation, AKernelWithTheWrongTimeStepIsInvalid) {
  expect_invalid<HalvesTheStep>("integration");
}

}  // namespace
}  // namespace benchd::nbody
