#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "benchd/v1/predict.pb.h"

// The model of docs/using/predict.md: time = (launch + the time at the roof) / efficiency.
namespace benchd::server::predict {

// The least time that a device's ceilings allow a piece of work, and which of them says so.
struct Roof {
  double seconds = 0;
  std::string bound;
  v1::ComputeUnit unit = v1::COMPUTE_UNIT_UNSPECIFIED;
};

// Nothing if the device has no ceiling in that precision. It prefers the work's own unit.
std::optional<Roof> roof_of(const v1::ReferenceRun& work, const v1::DeviceReference& device);

// The time of one operation of the vector units, or else of any that have this precision.
std::optional<double> vector_operation_s(const v1::DeviceReference& device,
                                         const std::string& precision);

// A run, as it is compared with others of its workload.
struct Landmark {
  const v1::ReferenceRun* run = nullptr;
  Roof roof;
  // A check compares millions of pairs, so text is hashed and numbers are logarithms.
  double size = 0;
  double intensity = 0;
  double efficiency = 0;
  // The parameters, in order of their names' hashes.
  std::vector<std::pair<std::size_t, std::size_t>> words;
  std::vector<std::pair<std::size_t, double>> numbers;
};

// What is known of one model of device.
class Profile {
 public:
  explicit Profile(v1::DeviceReference figures);
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;

  [[nodiscard]] const v1::DeviceReference& figures() const { return figures_; }
  [[nodiscard]] const std::string& name() const { return figures_.model(); }
  // Its runs of this one's workload and variant.
  [[nodiscard]] std::span<const Landmark> landmarks_for(const v1::ReferenceRun& run) const;
  // Its run of the same problem with the same variant, or null.
  [[nodiscard]] const v1::ReferenceRun* twin_of(const v1::ReferenceRun& run) const;

 private:
  using Key = std::pair<std::string, std::string>;

  v1::DeviceReference figures_;
  std::map<Key, std::vector<Landmark>> landmarks_;
  std::map<Key, const v1::ReferenceRun*> by_problem_;
};

// How far apart two models are, by the ratios of their bandwidths and their arithmetic.
double unlikeness(const v1::DeviceReference& one, const v1::DeviceReference& other);

// What is to be predicted, and where it was measured.
struct Source {
  const v1::ReferenceRun& run;
  v1::DeviceKind kind = v1::DEVICE_KIND_UNSPECIFIED;
  // Null if its device has no roofline.
  const Profile* profile = nullptr;
};

// Where an efficiency comes from. Each has errors of its own.
enum class Footing : std::uint8_t {
  shared_runs,    // the source's own, corrected by problems that both models have run
  like_source,    // the source's own, on a device of the same kind
  own_runs,       // the target's runs
  borrowed_runs,  // those of another model of its kind
  distant_runs,   // either, but of quite other problems
  unlike_source,  // the source's own, on a device of another kind
};

// What a check keeps from the model.
enum class Hidden : std::uint8_t {
  nothing,
  this_problem,  // in every precision; as do all below
  this_sort,     // of problem: every run of that kind of matrix, say
  runs_of_target,
  all_runs,
};

struct Estimate {
  // Without its range and its speed-up.
  v1::Prediction prediction;
  // By whose errors it is to be judged.
  Footing footing = Footing::unlike_source;
  // If there is no prediction: why.
  std::string refusal;
};

void label_as_prediction(const Profile& target, v1::Prediction& prediction);

// The source's run must have operations and bytes.
Estimate estimate(const Source& source, const Profile& target,
                  std::span<const Profile* const> known, Hidden hidden = Hidden::nothing);

}  // namespace benchd::server::predict
