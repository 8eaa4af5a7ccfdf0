#include "tests/bench/contest.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "common/error.h"
#include "common/model/statistics.h"
#include "tests/bench/report.h"

namespace benchd::bench {

std::string output_of(const std::string& command) {
  const std::string quiet = command + " 2>/dev/null";
  // NOLINTNEXTLINE(bugprone-command-processor): the commands are this folder's own
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> pipe(popen(quiet.c_str(), "r"), pclose);
  std::string output;
  for (int c = 0; pipe && (c = std::fgetc(pipe.get())) != EOF;) {
    output += static_cast<char>(c);
  }
  return output;
}

std::uint64_t sample_seed() {
  const char* given = std::getenv("BENCHD_BENCH_SEED");
  return given == nullptr ? 1 : std::stoull(given);
}

Contest::Contest(std::string workload, std::vector<test::WorkerTarget> targets)
    : workload_(std::move(workload)), targets_(std::move(targets)) {}

std::optional<Contest> Contest::open(const std::string& workload, const test::Place& place) {
  std::vector<test::WorkerTarget> targets = test::find_targets(place);
  print_heading(fmt::format("{} on {}{}", workload, place.name(),
                            targets.empty() ? "" : ": " + targets.front().device().model()));
  if (targets.empty()) {
    print_skipped("all rows", "this machine has no such device");
    return std::nullopt;
  }
  return Contest(workload, std::move(targets));
}

std::vector<double> Contest::medians(const std::string& metric,
                                     const std::vector<Contestant>& contestants, int rounds) const {
  std::vector<std::vector<double>> values(contestants.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < contestants.size(); ++i) {
      const auto& [variant, request] = contestants[i];
      values[i].push_back(results(variant, request).at(0).metrics().at(metric));
    }
  }
  std::vector<double> result(values.size());
  std::ranges::transform(values, result.begin(), [](const auto& v) { return summarise(v).median; });
  return result;
}

std::vector<v1::Result> Contest::results(const std::string& variant,
                                         const test::CaseRequest& request) const {
  return results_in_turns({variant}, {request});
}

std::vector<v1::Result> Contest::results_in_turns(
    const std::vector<std::string>& variants,
    const std::vector<test::CaseRequest>& requests) const {
  const test::WorkerTarget* target = target_for(variants.at(0));
  if (target == nullptr) {
    fail(ErrorKind::unsupported, "{} has no variant '{}' here", workload_, variants.at(0));
  }
  std::vector<v1::Result> all;
  for (const test::CaseOutcome& outcome : target->run(workload_, variants, requests)) {
    if (outcome.result.status() != v1::RESULT_STATUS_OK) {
      fail(ErrorKind::internal, "{} {}: {}", workload_, outcome.result.variant(),
           outcome.result.error());
    }
    all.push_back(outcome.result);
  }
  return all;
}

bool Contest::offers(const std::string& variant) const { return target_for(variant) != nullptr; }

std::optional<double> Contest::on_h100(double target) const {
  return device().model().find("H100") != std::string::npos ? std::optional(target) : std::nullopt;
}

const test::WorkerTarget* Contest::target_for(const std::string& variant) const {
  const auto found = std::ranges::find_if(targets_, [&](const test::WorkerTarget& target) {
    return std::ranges::count(target.variants(workload_), variant) > 0;
  });
  return found == targets_.end() ? nullptr : &*found;
}

}  // namespace benchd::bench
