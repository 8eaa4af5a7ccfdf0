#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <set>
#include <sstream>

#include "common/error.h"
#include "common/text/units.h"
#include "common/verdicts/acceptance.h"
#include "server/analysis/acceptance/examination.h"

namespace benchd::server {
namespace {

// Firmware and drivers keep some, and vendors write GB for GiB.
constexpr double least_share_of_memory = 0.9;

// MIG slices of one GPU count once.
std::size_t count_gpus(std::span<const Candidate> all) {
  std::set<std::string> ids;
  for (const Candidate& one : all) {
    if (one.is_gpu()) {
      ids.insert(one.device.parent_id().empty() ? one.device.id() : one.device.parent_id());
    }
  }
  return ids.size();
}

struct Holding {
  std::string found;
  bool is_as_expected;
};

Holding holding_of(const Expectation& expected, const Candidate& one) {
  const v1::DeviceSpec& spec = one.device.spec();
  const auto count = [&](std::uint32_t found) {
    return Holding{std::to_string(found), std::ranges::count(expected.numbers, found) > 0};
  };
  if (expected.key.ends_with("memory")) {
    const auto bytes = static_cast<double>(spec.memory_bytes());
    return {format_bytes(bytes),
            bytes >= least_share_of_memory * std::ranges::min(expected.numbers)};
  }
  if (expected.key == "cores") {
    return count(spec.compute_units());
  }
  if (expected.key == "nvlinks") {
    const v1::HealthCounters& counters = one.counters_after();
    return counters.has_nvlinks() || was_read(counters) ? count(counters.nvlinks_up())
                                                        : Holding{"unknown", false};
  }
  if (expected.key == "driver") {
    const std::string version =
        one.results.empty() ? "" : value_in(one.results.front()->environment(), "driver_version");
    return {version.empty() ? "unknown" : version,
            (version + ".").starts_with(expected.text + ".")};
  }
  return {one.device.model(), boost::icontains(one.device.model(), expected.text)};
}

void examine_expectation(v1::NodeAcceptance& acceptance, const Expectation& expected,
                         std::span<const Candidate> all) {
  Examination check(acceptance, fmt::format("expected {}={}", expected.key, expected.text));
  const char* remedy =
      "compare the node with its order; 'benchctl doctor' says what hides a device";
  if (expected.key == "gpus") {
    const std::size_t count = count_gpus(all);
    const std::string finding = fmt::format("the drivers offer {}", count);
    std::ranges::count(expected.numbers, static_cast<double>(count)) > 0
        ? check.pass(finding)
        : check.fail(finding, remedy);
    return;
  }
  const bool is_of_cpu =
      expected.key == "cpu" || expected.key == "cores" || expected.key == "memory";
  std::set<std::string> right;
  std::vector<std::string> wrong;
  for (const Candidate& one : all) {
    if (one.is_gpu() == is_of_cpu) {
      continue;
    }
    if (const Holding holding = holding_of(expected, one); holding.is_as_expected) {
      right.insert(holding.found);
    } else {
      wrong.push_back(fmt::format("{}: {}", one.device.name(), holding.found));
    }
  }
  if (wrong.empty() && !right.empty()) {
    check.pass(fmt::to_string(fmt::join(right, ", ")));
  } else {
    check.fail(wrong.empty() ? "there is no such device" : fmt::to_string(fmt::join(wrong, ", ")),
               remedy);
  }
}

void examine_bus(v1::NodeAcceptance& acceptance, std::span<const Candidate> all,
                 bool has_expected_gpus) {
  Examination check(acceptance, "GPUs on the bus");
  std::size_t seen = 0;
  std::vector<std::string> unreached;
  std::istringstream listed(value_in(acceptance.results(0).details(), "gpus_on_bus"));
  for (std::string gpu; std::getline(listed, gpu, ','); ++seen) {
    if (std::ranges::none_of(all, [&](const Candidate& one) {
          return gpu.ends_with(" " + one.device.pci_address());
        })) {
      unreached.push_back(gpu);
    }
  }
  const std::string finding =
      fmt::format("no driver offers the {}", fmt::join(unreached, ", the "));
  if (seen == 0 && count_gpus(all) > 0) {
    check.leave_untested("the PCI bus shows none, as in some containers");
  } else if (unreached.empty()) {
    check.pass(seen == 0 ? "there are none" : fmt::format("{}, and none without a driver", seen));
  } else if (has_expected_gpus) {
    check.leave_untested(finding + ", but it has as many GPUs as were expected");
  } else {
    check.fail(finding,
               "'benchctl doctor' says whether a driver is missing; if not, reseat the card. If a "
               "container or Slurm hides it, say how many there should be, with --expect gpus=N");
  }
}

}  // namespace

void examine_inventory(v1::NodeAcceptance& acceptance, std::span<const Candidate> all) {
  std::vector<Expectation> expectations;
  try {
    expectations = read_expectations(acceptance.expected());
  } catch (const Error& error) {
    Examination(acceptance, "expected").fail(error.what(), "mend it, and run the test again");
  }
  examine_bus(acceptance, all, std::ranges::any_of(expectations, [&](const Expectation& one) {
                return one.key == "gpus" &&
                       std::ranges::count(one.numbers, static_cast<double>(count_gpus(all))) > 0;
              }));
  for (const Expectation& expected : expectations) {
    examine_expectation(acceptance, expected, all);
  }
}

}  // namespace benchd::server
