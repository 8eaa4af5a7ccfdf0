#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "server/analysis/compare/compare.h"
#include "server/analysis/compare/samples.h"
#include "server/analysis/roofline/roofline.h"

namespace benchd::server {

// The samples of each problem_key in each regime.
std::map<std::pair<std::string_view, v1::Regime>, std::vector<const RunSample*>> by_problem(
    const std::vector<RunSample>& samples);
// One for each device, the fastest first.
std::vector<const RunSample*> best_of_each_device(std::vector<const RunSample*> samples);
// By workload, then by parameters, with numbers in their order, then by regime.
bool comes_before(const v1::Problem& a, const v1::Problem& b);
v1::DeviceRef device_of(const storage::Series& series);
// What differs between two runs, other than their figures.
void list_changes(const v1::Result& before, const v1::Result& after,
                  google::protobuf::RepeatedPtrField<v1::EnvironmentChange>& changes);

// Describes samples, for one reply and on one thread.
class ContenderWriter {
 public:
  explicit ContenderWriter(const CompareSources& sources)
      : sources_(sources), placer_(sources.rooflines) {}

  // All but its ratio and significance.
  void describe(const RunSample& sample, v1::Contender& contender);

 private:
  const CompareSources& sources_;
  Placer placer_;
};

// Writes a comparison, and keeps it inside gRPC's limit on a message.
class CompareReply {
 public:
  using Parameters = std::map<std::string, std::string>;

  explicit CompareReply(const CompareSources& sources) : sources_(sources) {}

  v1::CompareResponse& response() { return response_; }
  [[nodiscard]] const CompareSources& sources() const { return sources_; }

  const v1::Problem& problem_of(const storage::Series& series, const storage::Run& run);
  const v1::Problem& problem_of(const RunSample& sample) {
    return problem_of(*sample.series, *sample.newest);
  }
  // Of an unknown workload, all that may be such.
  const Parameters& execution_params(const storage::Series& series, const storage::Run& run);

  // What stays the same when the code is rebuilt.
  using CaseKey = std::tuple<DeviceKey, std::string_view, v1::Regime, std::string_view,
                             std::string_view, std::string_view, Parameters>;
  CaseKey case_of(DeviceKey device, const storage::Series& series, const storage::Run& run);
  // Fills in a GateCase, a History or a SeriesSummary, as far as they are alike.
  template <typename Message>
  void name_case(const storage::Series& series, const storage::Run& run, Message& message) {
    *message.mutable_problem() = problem_of(series, run);
    message.set_node(series.node);
    *message.mutable_device() = device_of(series);
    message.set_backend(series.backend);
    message.set_platform(series.platform);
    message.set_variant(series.variant);
    const Parameters& params = execution_params(series, run);
    message.mutable_execution_params()->insert(params.begin(), params.end());
  }

  // Counts a part against the limit. False if there is no room for it.
  bool admit(const google::protobuf::Message& part);
  void note(std::string text) { response_.add_notes(std::move(text)); }
  void leave_out(const RunSample& sample, const std::string& reason);
  // Takes the mean logarithm of each device's ratios, and lists them from the highest. In a ranking
  // the unsound come last, and the first has the ratio 1.
  void score(std::vector<std::pair<double, const RunSample*>> scores, bool is_ranking);
  // Whether its device is neither faulty nor missing.
  [[nodiscard]] bool is_sound(const RunSample& sample) const;

  v1::CompareResponse finish(const Omissions& omissions);

 private:
  const CompareSources& sources_;
  std::map<std::pair<std::string, v1::Regime>, v1::Problem> problems_;
  std::map<std::int64_t, Parameters> execution_params_;  // by series
  v1::CompareResponse response_;
  std::size_t bytes_ = 0;
  std::size_t unlisted_omissions_ = 0;
};

}  // namespace benchd::server
