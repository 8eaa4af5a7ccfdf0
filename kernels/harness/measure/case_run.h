#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "kernels/harness/base/parameters.h"
#include "kernels/harness/io/input_file.h"
#include "kernels/harness/measure/device.h"
#include "kernels/harness/measure/sampler.h"

namespace benchd::v1 {
class Result;
class Work;
class WorkerEvent;
}  // namespace benchd::v1

namespace benchd::harness {

class Circumstances;
struct Exercise;
class Soak;
class Timeline;

using EventSink = std::function<void(const v1::WorkerEvent&)>;

struct Case {
  std::string variant;
  Parameters params;

  bool operator==(const Case&) const = default;
};

enum class ComputeUnit : std::uint8_t { vector, matrix };

struct Watch {
  // Null if nothing watches the device.
  Circumstances* circumstances = nullptr;
  // The name of the workload's first metric.
  std::string headline;
};

// All that a workload sees of the harness while it runs one case. It measures once, makes at least
// one check, gives its rates and then calls `soak`; the harness turns that into a result.
class CaseRun {
 public:
  CaseRun(Case resolved, Device& device, const InputFiles& inputs, EventSink emit,
          Watch watch = {});
  CaseRun(const CaseRun&) = delete;
  CaseRun& operator=(const CaseRun&) = delete;
  ~CaseRun();

  [[nodiscard]] const std::string& variant() const { return case_.variant; }
  [[nodiscard]] const Parameters& params() const { return case_.params; }
  [[nodiscard]] const InputFiles& inputs() const { return inputs_; }
  // As the type that the worker's back end opened it with.
  template <typename BackendDevice = Device>
  [[nodiscard]] BackendDevice& device() const {
    return dynamic_cast<BackendDevice&>(device_);
  }

  // Counts the time that `prepare` takes as set-up.
  template <typename Prepare>
  auto set_up(Prepare&& prepare) {
    report_stage("preparing", 0);
    const auto phase = device_.phases().enter(Phase::setup);
    return std::forward<Prepare>(prepare)();
  }
  // The launch and all that it writes must last until `soak` has returned.
  void measure(const Launch& launch, const Outputs& outputs);
  void measure(const Steps& steps, const Outputs& outputs);
  // In place of `measure`, the checks, the headline's `rate` and `soak`.
  void exercise(const Exercise& exercise);

  [[nodiscard]] bool is_valid_so_far() const;
  // Whether a soak is wanted, and no check has failed.
  [[nodiscard]] bool soaks() const;
  // For a soak with carried outputs: call it just before the launch that is to be repeated.
  void keep_state();
  // Does nothing unless soaks(). The outputs must hold what the checks have passed.
  void soak(const Tolerances& tolerances = {});
  // Of one launch, once it is measured or soaked.
  [[nodiscard]] double median_s() const;

  // Passes if error <= tolerance, which a NaN never is. Of two with one name, the worse stays.
  void check(const std::string& name, double error, double tolerance);
  // The metric is this much useful work over the median time of a launch.
  void rate(const std::string& name, double amount_per_launch);
  // A metric that does not depend on time.
  void metric(const std::string& name, double value);
  // Whatever else there is to say of it may be set in what this returns.
  v1::Work& work(double operations, double bytes, ComputeUnit unit = ComputeUnit::vector);
  // Lets the daemon take the device's ceilings from this case's work.
  void probe_ceilings();
  void output(const std::string& name, double value);
  void detail(const std::string& name, const std::string& value);
  // Adds to the result's environment.
  void circumstance(const std::string& name, const std::string& value);
  void flag(const std::string& name);
  void trace(std::uint64_t step, const std::map<std::string, double>& values);
  // Appends to the artifact of that name.
  void save(const std::string& name, std::string_view bytes);

  v1::Result finish();
  // What is worth keeping of a case that failed.
  [[nodiscard]] v1::Result so_far() const;
  // Useful work, in the headline's unit, over the time that the sensors covered. After `finish`.
  [[nodiscard]] std::optional<double> watched_work_per_s() const;

 private:
  template <typename Work>
  void sample(const Work& work);
  [[nodiscard]] CacheMode cache_mode() const;
  [[nodiscard]] StoppingRule stopping_rule() const;
  [[nodiscard]] std::optional<double> work_per_launch() const;
  void set_watching(bool is_on) const;
  void add_timeline(v1::Result& result) const;
  void report_stage(const std::string& stage, double fraction);
  void report_samples(std::span<const double> samples_s);
  void add_timing(const Measurement& measurement);
  void add_phases();

  Case case_;
  Device& device_;
  const InputFiles& inputs_;
  EventSink emit_;
  Watch watch_;

  double start_s_ = steady_seconds();
  double next_report_s_ = 0;
  std::size_t reported_samples_ = 0;
  std::optional<Measurement> measurement_;
  std::map<std::string, double> amounts_per_launch_;
  std::unique_ptr<v1::Result> result_;
  std::unique_ptr<Soak> soak_;
  // Of an exercise.
  std::unique_ptr<Timeline> timeline_;
  // With its checks.
  double soaked_s_ = 0;
};

}  // namespace benchd::harness
