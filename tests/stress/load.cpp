// A long queue and many clients, some of which stall, vanish or freeze.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <future>
#include <list>
#include <thread>

#include "tests/e2e/support/http.h"
#include "tests/stress/caller.h"
#include "tests/stress/support.h"

namespace benchd::stress {
namespace {

using namespace std::chrono_literals;

constexpr int crowd_size = 200;

std::size_t entries_in(const std::filesystem::path& folder) {
  return static_cast<std::size_t>(std::distance(std::filesystem::directory_iterator(folder), {}));
}

struct Footprint {
  std::size_t descriptors = 0;
  std::size_t threads = 0;
  // Without the pages of programs and libraries, which the kernel can drop.
  double megabytes = 0;

  static Footprint of(pid_t pid) {
    const std::filesystem::path process = fmt::format("/proc/{}", pid);
    const std::string status = e2e::read_file(process / "status");
    const std::string field = "RssAnon:";
    return {entries_in(process / "fd"), entries_in(process / "task"),
            std::stod(status.substr(status.find(field) + field.size())) * 1024 / 1e6};
  }

  void print(const std::string& when) const {
    report("descriptors " + when, static_cast<double>(descriptors));
    report("threads " + when, static_cast<double>(threads));
    report("memory " + when, megabytes, "MB");
  }
};

// gRPC grows these two pools with the number of cores, and keeps their threads.
std::size_t threads_outside_grpc_pools(pid_t pid) {
  const std::filesystem::directory_iterator tasks(fmt::format("/proc/{}/task", pid));
  return static_cast<std::size_t>(std::ranges::count_if(tasks, [](const auto& task) {
    const std::string name = e2e::read_file(task.path() / "comm");
    return !name.starts_with("default-executo") && !name.starts_with("grpc_global_tim");
  }));
}

// Asks about a job ten times a second, on a new connection, and notes how the daemon fares.
class Bystander {
 public:
  Bystander(const std::string& address, pid_t daemon, const std::string& job_id)
      : thread_([=, this](const std::stop_token& stop) {
          for (; !stop.stop_requested(); std::this_thread::sleep_for(100ms)) {
            const Clock::time_point asked = Clock::now();
            EXPECT_NO_THROW(Caller(address).job(job_id));
            waits_s_.push_back(seconds_since(asked));
            const Footprint now = Footprint::of(daemon);
            peak_ = {std::max(peak_.descriptors, now.descriptors),
                     std::max(peak_.threads, now.threads),
                     std::max(peak_.megabytes, now.megabytes)};
          }
        }) {}

  void stop_and_report() {
    thread_ = {};
    std::ranges::sort(waits_s_);
    report("a bystander's calls", static_cast<double>(waits_s_.size()));
    report("their median time", 1e3 * waits_s_.at(waits_s_.size() / 2), "ms");
    report("the longest", 1e3 * waits_s_.back(), "ms");
    EXPECT_LT(waits_s_.back(), 10) << "a caller would have given up";
    peak_.print("at the peak");
    EXPECT_LT(peak_.descriptors, 1024U) << "many hosts allow no more";
  }

 private:
  std::vector<double> waits_s_;
  Footprint peak_;
  std::jthread thread_;
};

template <typename Work>
auto start_crowd(const Work& work) {
  std::vector<std::future<decltype(work(0))>> crowd;
  crowd.reserve(crowd_size);
  for (int number = 0; number < crowd_size; ++number) {
    crowd.push_back(std::async(std::launch::async, work, number));
  }
  return crowd;
}

void abandon_upload(const Caller& caller) {
  grpc::ClientContext context;
  v1::UploadInputResponse reply;
  const auto writer = caller.stub().UploadInput(&context, &reply);
  v1::UploadInputRequest chunk;
  chunk.set_data(std::string(256 << 10, 'x'));
  EXPECT_TRUE(writer->Write(chunk) && writer->Write(chunk));
  context.TryCancel();
  EXPECT_EQ(writer->Finish().error_code(), grpc::CANCELLED);
}

e2e::DaemonOptions on_every_transport() {
  e2e::DaemonOptions options = fake_workers();
  options.flags = {"--listen", "127.0.0.1:0", "--no-auth", "--http", "127.0.0.1:0"};
  // As a login shell would start it.
  options.wrapper = {"prlimit", "--nofile=1024:"};
  return options;
}

class Load : public testing::Test {
 protected:
  Load() : http(e2e::http_address(daemon)) {
    const std::string log = daemon.log();
    const std::size_t start = log.find("127.0.0.1:", log.find("listening on 127"));
    tcp_ = log.substr(start, log.find('\n', start) - start);
  }

  [[nodiscard]] std::string address_for(int client) const {
    return client % 2 == 0 ? daemon.address() : tcp_;
  }

  [[nodiscard]] std::size_t partial_uploads() const {
    return entries_in(daemon.state_directory() / "inputs/partial");
  }

  // Stopped programs keep their connections open but never answer, like hosts that lost power.
  void freeze_uploads() {
    const std::string file = e2e::write_file(scratch / "large", "");
    std::filesystem::resize_file(file, std::uintmax_t{1} << 30);
    for (int client = 0; client < 2; ++client) {
      const std::size_t before = partial_uploads();
      e2e::Process& upload = frozen_.emplace_back(daemon.start_benchctl(
          {"submit", "fake", "--input", file, "--server", address_for(client)}));
      ASSERT_TRUE(e2e::eventually([&] { return partial_uploads() > before; })) << upload.err();
      upload.send(SIGSTOP);
    }
  }

  // Half of them never finish their request, and the others never read their events.
  [[nodiscard]] std::list<e2e::HttpConnection> stall_over_http(const std::string& job_id) const {
    std::list<e2e::HttpConnection> connections;
    for (int i = 0; i < 20; ++i) {
      connections.emplace_back(http).send("GET /api/v1/jo");
      connections.emplace_back(http).request(fmt::format("/api/v1/jobs/{}/events", job_id));
    }
    return connections;
  }

  std::vector<std::vector<std::string>> fill_queue(int jobs_each) const {
    auto crowd = start_crowd([&](int client) {
      const Caller caller(address_for(client));
      abandon_upload(caller);
      std::vector<std::string> ids;
      while (std::ssize(ids) < jobs_each) {
        std::ranges::copy(caller.submit(submission({"gpu:0", "gpu:1"}, {})),
                          std::back_inserter(ids));
      }
      return ids;
    });
    std::vector<std::vector<std::string>> ids;
    ids.reserve(crowd.size());
    for (auto& client : crowd) {
      ids.push_back(client.get());
    }
    return ids;
  }

  // Of every ten clients, one vanishes at its first result, and one reads nothing until the queue
  // is empty, though it also follows a job that floods it with events.
  void follow(int client, std::vector<std::string> ids, const std::string& flood) {
    const bool vanishes = client % 20 < 2;
    const bool stalls = client % 20 >= 18;
    if (stalls) {
      ids.push_back(flood);
    }
    std::size_t results = 0;
    bool is_first = true;
    const grpc::Status status =
        Caller(address_for(client)).watch(watch_of(ids), [&](const v1::JobEvent& event) {
          watchers += std::exchange(is_first, false) ? 1 : 0;
          if (stalls) {
            drained.wait(false);
          }
          results += event.has_result() ? 1 : 0;
          return !vanishes || results == 0;
        });
    EXPECT_TRUE(vanishes || status.ok()) << status.error_message();
    EXPECT_EQ(results, vanishes ? 1 : ids.size());
  }

  // The daemon gives a silent client two minutes.
  void expect_return_to(const Footprint& before, std::size_t unpooled_threads) {
    // gRPC keeps a second polling thread, and the allocator keeps pages that are partly in use.
    const auto has_returned = [&](const Footprint& now) {
      return now.descriptors <= before.descriptors &&
             threads_outside_grpc_pools(daemon.pid()) <= unpooled_threads + 1 &&
             now.megabytes <= before.megabytes + 10;
    };
    const Clock::time_point start = Clock::now();
    while (!has_returned(Footprint::of(daemon.pid())) && seconds_since(start) < 150) {
      std::this_thread::sleep_for(100ms);
    }
    const Footprint after = Footprint::of(daemon.pid());
    after.print("afterwards");
    EXPECT_TRUE(has_returned(after));
    EXPECT_EQ(partial_uploads(), 0U);
    EXPECT_EQ(entries_in(daemon.state_directory() / "inputs"), 1U);
  }

  e2e::TemporaryDirectory scratch;
  e2e::Daemon daemon{on_every_transport()};
  std::string http;
  std::atomic<int> watchers = 0;
  std::atomic<bool> drained = false;

 private:
  std::string tcp_;
  std::list<e2e::Process> frozen_;
};

TEST_F(Load, TheDaemonKeepsAnsweringAndGivesEverythingBack) {
  const int jobs_each = setting("BENCHD_STRESS_JOBS", 10'000) / crowd_size;
  ASSERT_EQ(daemon.benchctl({"submit", "fake"}).status, 0);
  const Footprint before = Footprint::of(daemon.pid());
  before.print("after one job");
  const std::size_t unpooled_threads = threads_outside_grpc_pools(daemon.pid());
  // These stay open to the end: it is for the daemon to give up on them.
  std::list<e2e::HttpConnection> stalled;
  {
    const Caller caller(daemon.address());
    const auto on_cpu = [&](const Params& params) {
      return caller.submit(submission({"cpu"}, params)).at(0);
    };
    const std::string gate = on_cpu({{"act", {"wait"}}, {"dir", {scratch.path()}}});
    const std::string flood = on_cpu({{"act", {"flood"}}});
    Bystander bystander(daemon.address(), daemon.pid(), gate);
    freeze_uploads();

    Clock::time_point start = Clock::now();
    const auto ids = fill_queue(jobs_each);
    report("submitting took", seconds_since(start), "s");
    const std::string last = on_cpu({});
    const std::uint32_t queued = caller.job(last).jobs_ahead();
    EXPECT_GE(queued, crowd_size * jobs_each);
    report("jobs queued at once", queued);

    stalled = stall_over_http(flood);
    auto crowd = start_crowd([&](int client) { follow(client, ids[client], flood); });
    EXPECT_TRUE(e2e::eventually([&] { return watchers == crowd_size; }));
    start = Clock::now();
    e2e::write_file(scratch / "case.go", "");
    EXPECT_NO_THROW(caller.outcome(last));
    report("running them took", seconds_since(start), "s");
    drained = true;
    drained.notify_all();
    crowd.clear();
    bystander.stop_and_report();

    const std::vector<v1::Job> jobs = caller.jobs();
    EXPECT_EQ(jobs.size(), queued + 2);
    EXPECT_EQ(std::ranges::count(jobs, v1::JOB_STATE_SUCCEEDED, &v1::Job::state), std::ssize(jobs));
  }
  expect_return_to(before, unpooled_threads);
}

}  // namespace
}  // namespace benchd::stress
