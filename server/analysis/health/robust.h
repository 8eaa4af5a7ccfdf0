#pragma once

#include <cstddef>
#include <span>
#include <vector>

// What both tests of health share. They work on levels, the natural logarithms of speeds, in which
// -0.1 is about 10% slower whatever the unit.
namespace benchd::server {

// One series' levels, oldest first.
using Levels = std::span<const double>;

// A change of 20% or more, which needs fewer runs.
inline constexpr double gross_change = 0.22;
// Runs that agree better than this are lucky: clocks and temperatures move by as much.
inline constexpr double least_noise = 0.005;

// `values` must not be empty.
double median_level(Levels values);
// The standard deviation that these distances from a centre imply, ignoring the wild ones.
double spread_from(std::vector<double> distances);
// The root of the weighted mean of two squares.
double blend_noise(double noise, double weight, double prior, double prior_weight);

// Minus the log likelihood of the runs about a level, under Student's t with 3 degrees of freedom.
// It grows only with the logarithm of a distance, so one wild run proves little. Evidence for one
// explanation over another is the difference of their misfits.
double misfit(Levels runs, double level, double noise);

// The evidence at which one of this many tests is believed.
double confirming_evidence(std::size_t tests);
// The evidence at which one of them is worth running again.
double suspect_evidence(std::size_t tests);

// How much runs differ, learnt from many series together since each has few runs.
class NoisePool {
 public:
  // `assumed` is the noise expected before any run is seen.
  explicit NoisePool(std::span<const Levels> series, double assumed = 0.03);

  // The standard deviation between this series' runs. It is never less than they show themselves.
  [[nodiscard]] double noise_of(Levels runs) const;
  // The most that one run can prove of a change this large, given how often single runs stray.
  [[nodiscard]] double most_evidence_per_run(double change) const;

 private:
  double noise_ = 0;
  std::size_t run_count_ = 0;
  // How far runs lay beyond both their neighbours, in ascending order.
  std::vector<double> strays_;
};

}  // namespace benchd::server
