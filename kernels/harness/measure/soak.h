#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "kernels/harness/measure/case_run.h"
#include "kernels/harness/measure/checker.h"
#include "kernels/harness/measure/timeline.h"

namespace benchd::harness {

// Repeats one launch, and holds every output of every repetition to those that were validated.
class Soak {
 public:
  struct Course {
    double duration_s;
    CacheMode cache;
    // In the headline's unit, if that is a rate.
    std::optional<double> work_per_launch;
    std::function<sensors::Gauges()> gauges;
    EventSink emit;
  };

  Soak(Device& device, Launch launch, const Outputs& outputs);

  // Each launch is to start from what the carried outputs hold now.
  void keep_state();
  // Each launch is to give what the outputs hold now.
  void expect_outputs(const Tolerances& tolerances);
  // Adds what it finds to `validation` as it goes.
  void run(const Course& course, v1::Validation& validation);

  // So far.
  [[nodiscard]] std::vector<Moment> moments() const;
  // The time of all its launches, by the device's clock.
  [[nodiscard]] double launching_s() const { return launching_s_; }

 private:
  struct Watched {
    Output output;
    Comparison comparison{};
  };

  void* keep(std::shared_ptr<void> memory);
  void* duplicate(const Region& region);
  template <typename Real>
  void* upload_as(const std::vector<double>& values);
  void compare_outputs(std::size_t launch);
  std::vector<Tally> take_tallies(std::size_t launches);
  // Returns whether the launch was wrong.
  bool record(std::span<const Tally> tallies, double time_s, v1::Validation& validation) const;
  void record_value(const Output& output, const Tally& tally, v1::Validation& validation) const;

  Device& device_;
  Launch launch_;
  std::shared_ptr<Checker> checker_;
  std::vector<std::shared_ptr<void>> memory_;
  std::vector<Watched> watched_;
  void* tallies_ = nullptr;
  std::optional<Timeline> timeline_;
  double launching_s_ = 0;
};

}  // namespace benchd::harness
