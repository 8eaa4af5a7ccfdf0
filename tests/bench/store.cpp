#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <functional>
#include <iterator>

#include "benchd/v1/compare.pb.h"
#include "client/connection/client.h"
#include "common/error.h"
#include "storage/admin/storage.h"
#include "tests/bench/groups.h"
#include "tests/bench/report.h"
#include "tests/bench/synthetic_lab.h"
#include "tests/e2e/support/daemon.h"

namespace benchd::bench {
namespace {

using FilterMaker = std::function<void(int round, v1::ResultFilter&)>;

double elapsed_ms(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

double percentile_95_ms(const std::function<void(int round)>& work) {
  constexpr int rounds = 40;
  std::vector<double> times_ms(rounds);
  for (int round = 0; round < rounds; ++round) {
    times_ms[round] = elapsed_ms([&] { work(round); });
  }
  std::ranges::sort(times_ms);
  return times_ms[rounds * 95 / 100 - 1];
}

void expect_of_store(bool holds, const std::string& what) {
  if (!holds) {
    fail(ErrorKind::internal, "the answer is wrong: {}", what);
  }
}

void bench_stored_pages(client::Client& client) {
  const std::vector<v1::Result> known = lab_results(37, lab_night_count() / 2);
  const auto page = [&](const std::string& what, const FilterMaker& make, bool is_empty = false) {
    const double time_ms = percentile_95_ms([&](int round) {
      v1::QueryResultsRequest request;
      make(round, *request.mutable_filter());
      expect_of_store(client.query_results(request).results().empty() == is_empty, what);
    });
    print_at_most("a page by " + what, time_ms, 50, "ms");
  };
  using Filter = v1::ResultFilter;
  page("node", [](int round, Filter& filter) { filter.set_node(lab_node_name(round)); });
  page("device",
       [&](int round, Filter& filter) { filter.set_device(known.at(round).device().id()); });
  page("series",
       [&](int round, Filter& filter) { filter.set_series_key(known.at(round).series_key()); });
  page("problem",
       [&](int round, Filter& filter) { filter.set_problem_key(known.at(round).problem_key()); });
  page("job", [&](int round, Filter& filter) {
    filter.set_job_id(known.at(round).job_id().substr(0, 12));
  });
  page("submission", [&](int, Filter& filter) { filter.set_request_id(known[0].request_id()); });
  page("back end", [](int, Filter& filter) { filter.set_backend("cuda"); });
  page("status, which is rare",
       [](int, Filter& filter) { filter.set_status(v1::RESULT_STATUS_FAILED); });
  page("time, the first night",
       [](int, Filter& filter) { *filter.mutable_until() = lab_night(1); });
  page("tag, the first night",
       [](int, Filter& filter) { (*filter.mutable_tags())["night"] = "0"; });
  page("node, workload and parameter", [](int round, Filter& filter) {
    filter.set_node(lab_node_name(round));
    filter.set_workload("gemm");
    (*filter.mutable_params())["size"] = "2048";
  });
  page(
      "node and a device that it lacks",
      [](int round, Filter& filter) {
        filter.set_node(lab_node_name(2 * round));
        filter.set_device("gpu:3");
      },
      true);
}

void bench_comparisons(client::Client& client) {
  const auto compare = [&](const std::string& what, const v1::CompareRequest& request) {
    const double time_ms = percentile_95_ms([&](int) {
      const auto reply = client.call<v1::CompareResponse>(request);
      expect_of_store(request.has_before() ? !reply.differences().empty()
                                           : reply.rankings().at(0).device_count() == 450,
                      what);
    });
    print_at_most("compare " + what, time_ms, 1000, "ms");
  };
  v1::CompareRequest request;
  request.mutable_filter()->set_workload("gemm");
  compare("gemm, 4 problems on 450 devices", request);
  *request.mutable_before()->mutable_until() = lab_night(lab_night_count() / 2);
  *request.mutable_after()->mutable_since() = lab_night(lab_night_count() / 2);
  compare("gemm before and after a date", request);
  request.Clear();
  request.mutable_filter()->set_suite("nightly");
  compare("the suite, 22 problems on 450 devices", request);
  request.set_limit(20);
  compare("the suite, listing 20 devices a problem", request);
  request.Clear();
  (*request.mutable_before()->mutable_tags())["image"] = "old";
  (*request.mutable_after()->mutable_tags())["night"] = std::to_string(lab_night_count() - 1);
  compare("two tags, over every series", request);
}

// As a hub stores what it copies: each node's next few nights, unless it has them, in one commit.
void bench_copying(const std::filesystem::path& lab) {
  storage::Storage storage(lab);
  std::size_t runs = 0;
  const double reading_ms = elapsed_ms([&] {
    for (const storage::History& history : storage.series.histories({.most_runs = 100})) {
      runs += history.runs.size();
    }
  });
  print_figure(fmt::format("reading every series' history, {} runs", runs), reading_ms, "ms");

  double storing_ms = 0;
  std::size_t stored = 0;
  for (int node = 0; node < lab_node_count; ++node) {
    std::vector<v1::Result> batch;
    for (int night = lab_night_count(); night < lab_night_count() + 5; ++night) {
      std::ranges::move(lab_results(node, night), std::back_inserter(batch));
    }
    storing_ms += elapsed_ms([&] {
      storage.database.write([&](storage::Connection& connection) {
        for (v1::Result& result : batch) {
          expect_of_store(!storage::is_logged(connection, result.id()), "a new result is known");
          storage::append_result(connection, std::move(result));
        }
      });
    });
    stored += batch.size();
  }
  print_at_least("storing more, about 500 to a commit",
                 1e3 * static_cast<double>(stored) / storing_ms, 2000, "results/s");
}

}  // namespace

void bench_store() {
  print_heading(fmt::format("{} nights of a lab of {} nodes; times are 95th percentiles",
                            lab_night_count(), lab_node_count));
  e2e::Daemon daemon({.initial_state = lab_state_directory()});
  ::sync();  // or writing the copy out would disturb what is timed
  {
    const auto quiet = [](const std::string&) {};
    client::Client client(client::choose_server(daemon.address(), quiet), quiet);
    client.list_devices();  // waits until the daemon has probed them
    bench_stored_pages(client);
    bench_comparisons(client);
    print_at_most("the daemon's peak memory",
                  static_cast<double>(e2e::peak_resident_bytes(daemon.pid())) / 1e6, 300, "MB");
  }
  daemon.stop(SIGTERM);
  bench_copying(daemon.state_directory());
}

}  // namespace benchd::bench
