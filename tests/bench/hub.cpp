#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "client/connection/client.h"
#include "common/error.h"
#include "storage/admin/storage.h"
#include "tests/bench/groups.h"
#include "tests/bench/report.h"
#include "tests/e2e/support/lab.h"

namespace benchd::bench {
namespace {

constexpr int hub_node_count = 100;
constexpr int backlog_per_node = 1000;

using HubClock = std::chrono::steady_clock;

double hub_seconds_since(HubClock::time_point start) {
  return std::chrono::duration<double>(HubClock::now() - start).count();
}

std::unique_ptr<client::Client> client_of(const e2e::Daemon& daemon) {
  const auto quiet = [](const std::string&) {};
  return std::make_unique<client::Client>(client::choose_server(daemon.address(), quiet), quiet);
}

void await_result(client::Client& hub, const std::string& id, std::chrono::milliseconds interval) {
  const auto deadline = HubClock::now() + std::chrono::minutes(5);
  while (true) {
    try {
      hub.get_result(id);
      return;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::not_found || HubClock::now() > deadline) {
        throw;
      }
    }
    std::this_thread::sleep_for(interval);
  }
}

// With the fields and the samples of a real measurement.
v1::Result measured_result() {
  const e2e::Reply reply = e2e::Daemon().ask(
      {"submit", "nbody", "--device", "cpu", "--n", "256", "--max-time", "100ms"});
  if (reply.status != 0) {
    fail(ErrorKind::internal, "benchctl failed: {}", reply.err);
  }
  v1::Result result = reply.results.at(0);
  const std::vector<double> seconds(30, result.timing().median_s());
  result.mutable_samples()->mutable_seconds()->Assign(seconds.begin(), seconds.end());
  return result;
}

// Gives a stopped node a history: runs of a suite of 20 series. Returns the last result's id.
std::string write_backlog(const std::filesystem::path& state, const std::string& name,
                          v1::Result result) {
  storage::Storage storage(state);
  result.set_node(name);
  result.set_node_id(storage.database.node_id());
  result.mutable_device()->set_id(storage::random_id());
  storage.database.write([&](storage::Connection& connection) {
    for (int i = 0; i < backlog_per_node; ++i) {
      constexpr int series = 20;
      if (i % series == 0) {
        result.set_job_id(storage::random_id());
        result.set_request_id(storage::random_id());
      }
      const std::string size = std::to_string(256 * (1 + i % series));
      result.set_id(storage::random_id());
      (*result.mutable_params())["n"] = size;
      result.set_problem_key(storage::sha256(size).substr(0, 16));
      result.set_series_key(storage::sha256(name + size).substr(0, 16));
      storage::append_result(connection, result);
    }
  });
  return result.id();
}

// Returns the id of each node's last result.
e2e::Words add_nodes_with_backlogs(e2e::Lab& lab) {
  const v1::Result model = measured_result();
  for (int i = 0; i < hub_node_count; ++i) {
    lab.add(fmt::format("node{}", i));
  }
  lab.hub.stop(SIGTERM);
  e2e::Words last_ids;
  for (e2e::LabNode& node : lab.nodes) {
    node.daemon().stop(SIGTERM);
    last_ids.push_back(write_backlog(node.daemon().state_directory(),
                                     fmt::format("node{}", last_ids.size()), model));
    node.restart();
  }
  return last_ids;
}

void bench_catching_up(e2e::Lab& lab, const e2e::Words& last_ids) {
  const auto start = HubClock::now();
  lab.hub.start();
  const auto hub = client_of(lab.hub);
  for (const std::string& id : last_ids) {
    await_result(*hub, id, std::chrono::milliseconds(50));
  }
  const double elapsed_s = hub_seconds_since(start);
  constexpr int total = hub_node_count * backlog_per_node;
  print_at_least(fmt::format("catching up on {} results, with the hub's start", total),
                 total / elapsed_s, 2000, "results/s");
  print_at_least("nodes online",
                 static_cast<double>(std::ranges::count(lab.listed().nodes(), v1::NODE_STATE_ONLINE,
                                                        &v1::FleetNode::state) -
                                     1),
                 hub_node_count, "nodes");
}

void bench_visibility(e2e::Lab& lab) {
  const auto hub = client_of(lab.hub);
  double longest_ms = 0;
  for (e2e::LabNode& node : lab.nodes) {
    const auto direct = client_of(node.daemon());
    v1::SubmitJobsRequest request;
    request.mutable_spec()->set_workload("fake");
    direct->watch_jobs({direct->submit_jobs(request).jobs(0).id()}, [&](const v1::JobEvent& event) {
      if (event.has_result()) {
        const auto start = HubClock::now();
        await_result(*hub, event.result().id(), std::chrono::milliseconds(1));
        longest_ms = std::max(longest_ms, 1e3 * hub_seconds_since(start));
      }
    });
  }
  print_at_most("from a node's new result to the hub, the slowest node", longest_ms, 1000, "ms");
}

void bench_fan_out(const e2e::Lab& lab) {
  const auto start = HubClock::now();
  const e2e::Reply reply = lab.hub.ask({"submit", "fake", "--node", "all"});
  if (reply.status != 0 || reply.results.size() != hub_node_count + 1) {
    fail(ErrorKind::internal, "the fan-out failed: {}", reply.err);
  }
  print_figure("submit --node all, to the last result", hub_seconds_since(start), "s");
}

}  // namespace

void bench_hub() {
  print_heading(fmt::format("a hub and {} nodes on this host, over TLS", hub_node_count));
  e2e::Lab lab(e2e::most_real_network());
  bench_catching_up(lab, add_nodes_with_backlogs(lab));
  bench_visibility(lab);
  bench_fan_out(lab);
  print_at_most("the hub's peak memory, after all that",
                static_cast<double>(e2e::peak_resident_bytes(lab.hub.pid())) / 1e6, 300, "MB");
}

}  // namespace benchd::bench
