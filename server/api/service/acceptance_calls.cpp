#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <ranges>

#include "common/error.h"
#include "common/verdicts/acceptance.h"
#include "server/analysis/acceptance/acceptance.h"
#include "server/api/service/engine.h"
#include "server/api/service/service.h"

namespace benchd::server {
namespace {

// Enough for one run on each of many devices.
constexpr std::uint32_t most_peer_results = 200;

std::vector<v1::Result> first_page(const storage::Storage& storage, const v1::ResultFilter& filter,
                                   std::uint32_t size) {
  v1::QueryResultsRequest query;
  *query.mutable_filter() = filter;
  query.set_page_size(size);
  const v1::QueryResultsResponse page = storage.results.find(query, storage::literal_spelling);
  return {page.results().begin(), page.results().end()};
}

// So many of each level, the newest first.
std::vector<v1::Result> newest_results(const storage::Storage& storage, const std::string& node_id,
                                       std::uint32_t count) {
  std::vector<v1::Result> newest;
  v1::ResultFilter filter;
  filter.set_node(node_id);
  for (const std::string_view suite : acceptance_suites) {
    filter.set_suite(std::string(suite));
    std::ranges::move(first_page(storage, filter, count), std::back_inserter(newest));
  }
  std::ranges::sort(newest, std::greater(), [](const v1::Result& one) { return one.order(); });
  return newest;
}

// An empty one if the node has had no test.
v1::Result newest_result(const storage::Storage& storage, const std::string& node_id) {
  const std::vector<v1::Result> newest = newest_results(storage, node_id, 1);
  return newest.empty() ? v1::Result() : newest.front();
}

void add_results(const storage::Storage& storage, bool with_timelines,
                 v1::NodeAcceptance& acceptance) {
  v1::QueryResultsRequest query;
  query.mutable_filter()->set_node(acceptance.node_id());
  query.mutable_filter()->set_request_id(acceptance.request_id());
  query.set_oldest_first(true);
  query.set_include_samples(with_timelines);
  do {
    const v1::QueryResultsResponse page = storage.results.find(query, storage::literal_spelling);
    for (const v1::Result& result : page.results()) {
      if (is_acceptance_suite(result.suite())) {
        (*acceptance.add_results() = result).clear_samples();
      }
    }
    query.set_page_token(page.next_page_token());
  } while (!query.page_token().empty());
}

// All that it has now, and those that took part and have gone since.
void add_devices(const v1::FleetNode& node, v1::NodeAcceptance& acceptance) {
  *acceptance.mutable_devices() = node.devices();
  for (const v1::Result& result : acceptance.results()) {
    auto& devices = *acceptance.mutable_devices();
    const auto listed = std::ranges::find(devices, result.device().id(), &v1::Device::id);
    if (listed == devices.end() && result.failure_cause() == v1::FAILURE_CAUSE_NO_DEVICE) {
      continue;
    }
    v1::Device& device = listed == devices.end() ? *devices.Add() : *listed;
    if (device.id().empty()) {
      device.set_id(result.device().id());
      device.set_name(result.device().name());
      device.set_model(result.device().model());
      device.set_kind(device.name() == "cpu" ? v1::DEVICE_KIND_CPU : v1::DEVICE_KIND_GPU);
      device.set_state(v1::DEVICE_STATE_UNAVAILABLE);
      device.set_unavailable_reason("its node no longer has it");
    }
    if (result.environment().contains("pci_address")) {
      device.set_pci_address(result.environment().at("pci_address"));
    }
  }
}

std::vector<v1::Job> jobs_in(std::initializer_list<v1::JobState> states, const Service& service,
                             const v1::NodeAcceptance& acceptance) {
  std::vector<v1::Job> jobs;
  v1::ListJobsRequest query;
  query.mutable_states()->Add(states.begin(), states.end());
  query.set_node(acceptance.node_id());
  do {
    const v1::ListJobsResponse page = service.list_jobs(query);
    std::ranges::copy_if(page.jobs(), std::back_inserter(jobs), [&](const v1::Job& job) {
      return job.request_id() == acceptance.request_id();
    });
    query.set_page_token(page.next_page_token());
  } while (!query.page_token().empty());
  return jobs;
}

void describe_test(bool has_ended, v1::NodeAcceptance& acceptance) {
  const v1::Result& first = acceptance.results(0);
  acceptance.set_level(first.suite().substr(acceptance_prefix.size()));
  *acceptance.mutable_started_at() = first.started_at();
  if (first.tags().contains(expectations_tag)) {
    acceptance.set_expected(first.tags().at(expectations_tag));
  }
  if (has_ended) {
    const v1::Result& last = *acceptance.results().rbegin();
    *acceptance.mutable_finished_at() =
        last.started_at() + google::protobuf::util::TimeUtil::MillisecondsToDuration(
                                std::llround(std::min(1e3 * last.phases().total_s(), 1e12)));
  }
}

// A test that did not get as far as a check leaves an earlier one's outcome standing.
std::vector<v1::AcceptanceCheck> find_standing_failures(const storage::Storage& storage,
                                                        const v1::FleetNode& node) {
  // Some tests of a node with eight GPUs.
  constexpr std::uint32_t most_results = 200;
  std::vector<v1::NodeAcceptance> tests;
  const std::vector<v1::Result> results = newest_results(storage, node.id(), most_results);
  for (const v1::Result& result : std::views::reverse(results)) {
    if (!result.unofficial()) {
      auto test = std::ranges::find(tests, result.request_id(), &v1::NodeAcceptance::request_id);
      v1::NodeAcceptance& own = test == tests.end() ? tests.emplace_back() : *test;
      own.set_request_id(result.request_id());
      *own.add_results() = result;
    }
  }
  std::vector<v1::AcceptanceCheck> failures;
  for (v1::NodeAcceptance& test : tests) {
    add_devices(node, test);
    describe_test(/*has_ended=*/true, test);
    judge_acceptance(test, [](const v1::Result&) { return std::vector<v1::Result>(); });
    for (const v1::AcceptanceCheck& check : test.checks()) {
      const std::string& name = check.name();
      // A card that is meant to have no links never passes theirs.
      if (check.outcome() == v1::OUTCOME_NOT_TESTED &&
          (name != nvlink_check || test.expected().find("nvlinks=") == std::string::npos)) {
        continue;
      }
      std::erase_if(failures, [&](const v1::AcceptanceCheck& earlier) {
        return earlier.name() == name && earlier.device().id() == check.device().id();
      });
      if (check.outcome() == v1::OUTCOME_FAILED &&
          (name == power_check || name == pcie_check || name == nvlink_check)) {
        failures.push_back(check);
      }
    }
  }
  return failures;
}

bool is_named(const v1::FleetNode& node, const std::string& name) {
  return name == "all" || name == node.name() || (!name.empty() && node.id().starts_with(name));
}

}  // namespace

const std::vector<v1::AcceptanceCheck>& Service::standing_failures(
    const v1::FleetNode& node) const {
  auto& [judged_id, failures] = standing_failures_[node.id()];
  if (const std::string id = newest_result(engine_.storage, node.id()).id(); id != judged_id) {
    failures = find_standing_failures(engine_.storage, node);
    judged_id = id;
  }
  return failures;
}

v1::GetAcceptanceResponse Service::get_acceptance(const v1::GetAcceptanceRequest& request) const {
  const v1::ListNodesResponse fleet = list_nodes({});
  for (const std::string& name : request.nodes()) {
    if (std::ranges::none_of(fleet.nodes(),
                             [&](const auto& node) { return is_named(node, name); })) {
      fail(ErrorKind::not_found, "there is no node '{:.80}'; 'benchctl nodes' lists them", name);
    }
  }
  std::map<std::string, std::vector<v1::Result>> by_problem;
  const FindPeers find_peers = [&](const v1::Result& result) {
    const auto [known, is_new] = by_problem.try_emplace(result.problem_key());
    if (is_new) {
      v1::ResultFilter filter;
      filter.set_problem_key(result.problem_key());
      known->second = first_page(engine_.storage, filter, most_peer_results);
    }
    return known->second;
  };
  v1::GetAcceptanceResponse response;
  for (const v1::FleetNode& node : fleet.nodes()) {
    if (request.nodes().empty()
            ? !node.local() && request.request_id().empty()
            : std::ranges::none_of(request.nodes(), std::bind_front(is_named, std::cref(node)))) {
      continue;
    }
    v1::NodeAcceptance acceptance;
    acceptance.set_node(node.name());
    acceptance.set_node_id(node.id());
    acceptance.set_request_id(request.request_id().empty()
                                  ? newest_result(engine_.storage, node.id()).request_id()
                                  : request.request_id());
    if (acceptance.request_id().empty()) {
      continue;
    }
    // First, or a job could end in between and leave its result out.
    const bool has_ended =
        node.state() == v1::NODE_STATE_PUSHED ||
        jobs_in({v1::JOB_STATE_QUEUED, v1::JOB_STATE_RUNNING}, *this, acceptance).empty();
    add_results(engine_.storage, request.with_results(), acceptance);
    if (acceptance.results().empty()) {
      continue;
    }
    add_devices(node, acceptance);
    describe_test(has_ended, acceptance);
    judge_acceptance(
        acceptance, find_peers,
        jobs_in({v1::JOB_STATE_FAILED, v1::JOB_STATE_CANCELLED, v1::JOB_STATE_INTERRUPTED}, *this,
                acceptance));
    if (!request.with_results()) {
      acceptance.clear_results();
    }
    *response.add_nodes() = std::move(acceptance);
  }
  return response;
}

}  // namespace benchd::server
