#include <fmt/chrono.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <atomic>
#include <csignal>
#include <mutex>
#include <thread>

#include "benchd/v1/check.pb.h"
#include "common/model/json.h"
#include "tests/e2e/fake_hardware.h"
#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

// A webhook on loopback.
class Receiver {
 public:
  Receiver() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* general = reinterpret_cast<sockaddr*>(&address);
    EXPECT_TRUE(::bind(listener_.get(), general, size) == 0 && ::listen(listener_.get(), 4) == 0 &&
                ::getsockname(listener_.get(), general, &size) == 0);
    url = fmt::format("http://127.0.0.1:{}/hooks/secret", ntohs(address.sin_port));
    thread_ = std::jthread([this] {
      while (
          const FileDescriptor peer{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
        answer(peer);
      }
    });
  }
  Receiver(const Receiver&) = delete;
  Receiver& operator=(const Receiver&) = delete;
  ~Receiver() { ::shutdown(listener_.get(), SHUT_RDWR); }

  std::vector<v1::Notification> taken() {
    const std::scoped_lock lock(mutex_);
    return taken_;
  }

  std::string url;
  std::atomic<bool> refuses = false;
  std::atomic<int> refusals = 0;

 private:
  void answer(const FileDescriptor& peer) {
    std::string request;
    for (char letter = 0; !request.ends_with("}\n") && ::read(peer.get(), &letter, 1) == 1;) {
      request += letter;
    }
    const bool takes = !refuses && request.starts_with("POST /hooks/secret HTTP/1.1\r\n");
    if (takes) {
      const std::scoped_lock lock(mutex_);
      parse_json(request.substr(request.find('{')), taken_.emplace_back());
    } else {
      ++refusals;
    }
    const std::string reply =
        fmt::format("HTTP/1.1 {}\r\nContent-Length: 2\r\n\r\nok", takes ? "200 OK" : "503 No");
    ::send(peer.get(), reply.data(), reply.size(), MSG_NOSIGNAL);
  }

  FileDescriptor listener_{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  std::mutex mutex_;
  std::vector<v1::Notification> taken_;
  std::jthread thread_;
};

class UnattendedDaemon : public testing::Test {
 protected:
  void start(const std::string& config) {
    daemon = std::make_unique<Daemon>(
        DaemonOptions{.worker_directory = installed("libexec/benchd/tests/fake-workers"),
                      .config = config,
                      .state_directory = scratch / "state"});
  }
  void restart(const std::string& config) {
    daemon->stop(SIGTERM);
    start(config);
  }
  // It is due now.
  [[nodiscard]] std::string schedule(const std::string& more = "") const {
    return fmt::format("[[schedule]]\nsuite = '{}'\nat = '{:%H:%M}'\ndevice = 'gpu'\n{}\n", suite,
                       *std::localtime(&started), more);
  }
  [[nodiscard]] bool logs(const std::string& text) const {
    return eventually([&] { return daemon->log().find(text) != std::string::npos; });
  }

  FakeHardware hardware;
  TemporaryDirectory scratch;
  std::string suite = write_file(scratch / "lab.toml", "[[entry]]\nworkload = 'fake'");
  std::time_t started = std::time(nullptr);
  Receiver receiver;
  std::unique_ptr<Daemon> daemon;
};

TEST_F(UnattendedDaemon, AScheduledRunConfirmsADriverUpdateAtOnceAndTellsItOnce) {
  const auto install_driver = [&](const char* version, const char* slowdown) {
    for (const std::string gpu : {"gpu0", "gpu1"}) {
      hardware.put(gpu + ".result",
                   fmt::format(R"({{"environment": {{"driver_version": "{}"}}}})", version));
      hardware.put(gpu + ".slowdown", slowdown);
    }
  };
  install_driver("550", "1");
  start("");
  ASSERT_TRUE(exited(
      daemon->benchctl({"submit", "--suite", suite, "--device", "gpu", "--repeat", "5"}), 0));
  install_driver("<!channel>", "1.25");
  const std::string config =
      schedule() + fmt::format(
                       "[[notify]]\nwebhook = '{}'\n[[notify]]\ncommand = ['sh', '-c', "
                       "'cat - /dev/fd/3 >>\"$0\"', '{}']",
                       receiver.url, (scratch / "mail").native());
  restart(config);
  ASSERT_TRUE(logs("notified 127.0.0.1") && logs("notified sh")) << daemon->log();
  ASSERT_THAT(receiver.taken(), SizeIs(1));
  EXPECT_THAT(receiver.taken()[0].devices(), SizeIs(2));
  EXPECT_THAT(receiver.taken()[0].text(),
              AllOf(HasSubstr("2 devices (Fake GPU) slower: one cause"), Not(HasSubstr("<!"))));
  const std::string cause = "changed on all: driver_version 550 → <!channel>";
  EXPECT_THAT(read_file(scratch / "mail"),
              AllOf(HasSubstr(cause), HasSubstr(R"("cleared":false)")));
  EXPECT_THAT(daemon->benchctl({"check"}).out, HasSubstr(cause));
  EXPECT_THAT(daemon->log(), AllOf(HasSubstr(cause), Not(HasSubstr("secret"))));

  restart(config);
  ASSERT_TRUE(exited(daemon->benchctl({"baseline", "accept", "--all"}), 0));
  ASSERT_TRUE(logs("notified 127.0.0.1"));
  ASSERT_THAT(receiver.taken(), SizeIs(2));
  EXPECT_TRUE(receiver.taken()[1].cleared());
  EXPECT_THAT(daemon->ask({"jobs", "--user", "schedule"}).jobs, SizeIs(4));
}

TEST_F(UnattendedDaemon, AFaultInAnIdleGpusCountersIsDeliveredThroughARefusalAndARestart) {
  hardware.put("gpu1.counters", R"({"row_remapping_failed": false})");
  const std::string config =
      "counter_interval = '0.1s'\n[[notify]]\nwebhook = '" + receiver.url + "'";
  receiver.refuses = true;
  start(config);
  EXPECT_TRUE(exited(daemon->benchctl({"check"}), 0));
  hardware.put("gpu1.counters", R"({"row_remapping_failed": true})");
  ASSERT_TRUE(eventually([&] { return receiver.refusals >= 2; })) << daemon->log();
  EXPECT_THAT(daemon->benchctl({"check", "--format", "slurm"}).out,
              HasSubstr("gpu:1 faulty: a bad row"));
  daemon->stop(SIGKILL);
  receiver.refuses = false;
  start(config);
  ASSERT_TRUE(logs("notified"));
  hardware.put("gpu1.counters", R"({"row_remapping_failed": false})");
  ASSERT_TRUE(eventually([&] { return receiver.taken().size() == 2; }));
  EXPECT_THAT(receiver.taken()[0].text(), HasSubstr("replace the GPU"));
  EXPECT_TRUE(receiver.taken()[1].cleared());
}

TEST_F(UnattendedDaemon, AFaultInTheCountersOutlastsARestartAndAReadingThatLacksIt) {
  hardware.put("gpu1.counters", R"({"uncorrected_dram_errors": 2, "xids": {"119": 1}})");
  start("");
  ASSERT_TRUE(exited(daemon->benchctl({"check"}), 4));
  hardware.put("gpu1.counters", R"({"unreadable_reason": "the driver does not answer"})");
  restart("");
  EXPECT_THAT(daemon->benchctl({"check"}).out,
              AllOf(HasSubstr("2 uncorrected"), HasSubstr("Xid 119")));
  hardware.put("gpu1.counters", R"({"uncorrected_dram_errors": 0})");
  restart("");
  EXPECT_THAT(daemon->benchctl({"check"}).out,
              AllOf(Not(HasSubstr("uncorrected")), HasSubstr("Xid 119")));
}

TEST_F(UnattendedDaemon, AScheduledJobThatCannotStartInTimeIsCancelled) {
  start("");
  ASSERT_TRUE(exited(daemon->benchctl({"drain", "repairs"}), 0));
  started = std::time(nullptr);
  restart(schedule(fmt::format("start_within = '{}s'", started % 60 + 3)));
  ASSERT_TRUE(logs("it could not start within")) << daemon->log();
  EXPECT_THAT(daemon->ask({"results"}).results, IsEmpty());
}

}  // namespace
}  // namespace benchd::e2e
