#include "tests/kernels/conformance.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "common/error.h"

namespace benchd::test {

std::vector<Place> present(std::vector<Place> places) {
  // A test that is run by its whole name was listed before, and looking for devices takes long.
  if (GTEST_FLAG_GET(filter).find_first_of("*?") != std::string::npos) {
    std::erase_if(places, [](const Place& place) { return find_targets(place).empty(); });
  }
  return places;
}

void Conformance::SetUp() {
  ASSERT_FALSE(find_targets(GetParam()).empty()) << "this machine has no device for " << GetParam();
}

std::vector<CaseOutcome> Conformance::run_all_variants(const std::string& workload,
                                                       const std::vector<CaseRequest>& requests,
                                                       const std::set<std::string>& except) {
  std::vector<CaseOutcome> outcomes;
  for (const WorkerTarget& target : find_targets(GetParam())) {
    std::vector<std::string> variants = target.variants(workload);
    std::erase_if(variants, [&](const std::string& name) { return except.contains(name); });
    if (!variants.empty()) {
      std::ranges::move(target.run(workload, variants, requests), std::back_inserter(outcomes));
    }
  }
  EXPECT_FALSE(outcomes.empty()) << "no variant of " << workload << " ran";
  expect_valid(outcomes);
  return outcomes;
}

void Conformance::expect_valid(const std::vector<CaseOutcome>& outcomes) {
  for (const CaseOutcome& outcome : outcomes) {
    EXPECT_EQ(outcome.result.status(), v1::RESULT_STATUS_OK)
        << label(outcome.result) << ": " << outcome.result.error();
  }
}

std::vector<CaseRequest> in_every_instruction_set(const Place& place, const CaseRequest& request) {
  if (place.backend != "cpu") {
    return {request};
  }
  std::set<std::string> names;
  for (const WorkerTarget& target : find_targets(place)) {
    const std::vector<std::string> choices = target.choices("isa");
    names.insert(choices.begin(), choices.end());
  }
  names.erase("auto");
  std::vector<CaseRequest> requests;
  for (const std::string& name : names) {
    requests.push_back(request);
    requests.back().params["isa"] = name;
  }
  return requests;
}

std::string label(const v1::Result& result) {
  std::string text = result.variant();
  for (const auto& [name, value] :
       std::map<std::string, std::string>(result.params().begin(), result.params().end())) {
    text += fmt::format(" {}={:.12}", name, value);
  }
  return text;
}

bool wants_slow_tests() { return std::getenv("BENCHD_SLOW_TESTS") != nullptr; }

std::optional<std::string> read_test_data(const std::string& path) {
  const char* folder = std::getenv("BENCHD_TEST_DATA");
  if (folder == nullptr) {
    return std::nullopt;
  }
  const std::ifstream file(std::filesystem::path(folder) / path, std::ios::binary);
  if (!file) {
    fail(ErrorKind::not_found, "BENCHD_TEST_DATA has no {}", path);
  }
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

}  // namespace benchd::test
