#include "tests/e2e/support/http.h"

#include <fmt/core.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <future>
#include <list>

#include "common/error.h"
#include "tests/bench/groups.h"
#include "tests/bench/report.h"
#include "tests/bench/synthetic_lab.h"

namespace benchd::bench {
namespace {

using HttpClock = std::chrono::steady_clock;

const e2e::Words open_http_flags{"--http", "127.0.0.1:0", "--no-auth"};

double http_seconds_since(HttpClock::time_point start) {
  return std::chrono::duration<double>(HttpClock::now() - start).count();
}

std::string whole_body(e2e::HttpConnection& connection, const std::string& target) {
  e2e::HttpReply reply = connection.get(target);
  if (reply.status != 200 || !reply.complete) {
    fail(ErrorKind::internal, "{} gave status {}: {:.200}", target, reply.status, reply.body);
  }
  return std::move(reply.body);
}

// Each fills its page, and they wander over all nodes and nights.
std::string filtered_page(int number, int size) {
  const std::string node = lab_node_name(number * 7 % lab_node_count);
  const int night = number * 11 % lab_night_count();
  const std::array<std::string, 5> filters{
      fmt::format("node={}&workload=gemm", node),
      fmt::format("node={}&device=gpu:{}", node, number % 3),
      fmt::format("tag.night={}&workload=nbody", night),
      fmt::format("node={}&workload=gemm&param.size=2048", node),
      fmt::format("backend=cuda&until={}",
                  google::protobuf::util::TimeUtil::ToString(lab_night(night + 1)))};
  return fmt::format("/api/v1/results?{}&page_size={}", filters.at(number / 4 % filters.size()),
                     size);
}

void bench_http_pages(const std::string& address, int size) {
  constexpr int clients = 4;
  constexpr int pages = 2000;
  const auto read_pages = [&](int first) {
    e2e::HttpConnection connection(address);
    std::size_t bytes = 0;
    for (int number = first; number < pages; number += clients) {
      const std::string body = whole_body(connection, filtered_page(number, size));
      if (body.ends_with("\"next_page_token\":\"\"}\n")) {
        fail(ErrorKind::internal, "{} did not fill a page", filtered_page(number, size));
      }
      bytes += body.size();
    }
    return bytes;
  };
  const auto start = HttpClock::now();
  std::list<std::future<std::size_t>> readers;
  for (int client = 0; client < clients; ++client) {
    readers.push_back(std::async(std::launch::async, read_pages, client));
  }
  std::size_t bytes = 0;
  for (auto& reader : readers) {
    bytes += reader.get();
  }
  print_at_least(
      fmt::format("filtered pages of {} results, to {} clients on the same cores", size, clients),
      pages / http_seconds_since(start), 100, "pages/s");
  print_figure("the mean size of those", static_cast<double>(bytes) / pages / 1e3, "kB");
}

void bench_http_scrapes(const std::string& address) {
  e2e::HttpConnection connection(address);
  for (const std::string which : {"the first scrape of /metrics", "the next"}) {
    const auto start = HttpClock::now();
    const std::string body = whole_body(connection, "/metrics");
    print_figure(fmt::format("{}, {} lines", which, std::ranges::count(body, '\n')),
                 1e3 * http_seconds_since(start), "ms");
  }
}

// Of the numbered events from 1 to `count` and the closing one, how many did not come in order.
std::size_t events_lost(e2e::HttpConnection& watcher, e2e::HttpReply reply, std::size_t count) {
  while (watcher.read_piece(reply)) {
  }
  std::size_t received = 0;
  for (const e2e::ServerEvent& event : e2e::parse_server_events(reply.body)) {
    const bool is_next =
        received == count ? event.name == "end" : event.id == std::to_string(received + 1);
    received += is_next ? 1 : 0;
  }
  return count + 1 - received;
}

void bench_http_watchers() {
  constexpr int watcher_count = 200;
  constexpr std::size_t cases = 100;
  e2e::Daemon daemon({.flags = open_http_flags});
  const std::string address = e2e::http_address(daemon);
  const auto queue = [&](const e2e::Words& flags) {
    using e2e::operator+;
    const e2e::Words submit{"submit", "nbody", "--device", "cpu", "--n", "256", "--detach"};
    return daemon.ask(submit + flags).jobs.at(0).id();
  };
  // It holds the job back until all are watching, so that every event is live.
  const std::string gate = queue({"--repeat", "10000"});
  const std::string job = queue({"--repeat", std::to_string(cases), "--max-time", "0.02"});

  std::list<e2e::HttpConnection> watchers;
  std::list<std::future<std::size_t>> losses;
  for (int i = 0; i < watcher_count; ++i) {
    e2e::HttpConnection& watcher = watchers.emplace_back(address);
    watcher.request("/api/v1/jobs/" + job + "/events");
    // Being queued, starting and ending are events too.
    losses.push_back(std::async(std::launch::async, events_lost, std::ref(watcher),
                                watcher.read_head(), cases + 3));
  }
  daemon.benchctl({"cancel", gate});
  std::size_t lost = 0;
  for (auto& loss : losses) {
    lost += loss.get();
  }
  print_at_most(fmt::format("lost by {} live watchers of a job of {} cases", watcher_count, cases),
                static_cast<double>(lost), 0, "events");
  print_figure("the daemon's peak memory with them",
               static_cast<double>(e2e::peak_resident_bytes(daemon.pid())) / 1e6, "MB");
}

}  // namespace

void bench_http() {
  print_heading(
      fmt::format("HTTP, with {} nights of a lab of {} nodes", lab_night_count(), lab_node_count));
  {
    e2e::Daemon daemon({.flags = open_http_flags, .initial_state = lab_state_directory()});
    const std::string address = e2e::http_address(daemon);
    daemon.benchctl({"devices"});  // waits until the daemon has probed them
    bench_http_pages(address, 100);
    bench_http_pages(address, 20);
    bench_http_scrapes(address);
  }
  bench_http_watchers();
}

}  // namespace benchd::bench
