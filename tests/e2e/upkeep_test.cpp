// Running for years: systemd, reloading, backups, retention and the doctor.

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <csignal>
#include <set>

#include "benchd/v1/admin.pb.h"
#include "common/model/json.h"
#include "common/remote/invite.h"
#include "tests/e2e/tcp_node.h"

namespace benchd::e2e {
namespace {

class Upkeep : public FakeNode {
 protected:
  // Returns once the log says so.
  bool reload(const std::string& config, const std::string& saying) {
    const std::size_t before = daemon.log().size();
    write_file(daemon.state_directory().parent_path() / "benchd.toml", config);
    ::kill(daemon.pid(), SIGHUP);
    return eventually([&] { return daemon.log().find(saying, before) != std::string::npos; });
  }
};

// Plays systemd's part.
class NotifySocket {
 public:
  explicit NotifySocket(const std::filesystem::path& path) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.native().copy(address.sun_path, sizeof address.sun_path - 1);
    EXPECT_EQ(::bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  }

  // Passes over other messages.
  [[nodiscard]] bool hears(const std::string& start) const {
    return eventually([&] {
      std::array<char, 1024> message{};
      const ssize_t size = ::recv(socket_.get(), message.data(), message.size() - 1, MSG_DONTWAIT);
      return size > 0 && std::string_view(message.data()).starts_with(start);
    });
  }

 private:
  FileDescriptor socket_{::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
};

TEST_F(Upkeep, SystemdHearsOfEachStage) {
  daemon.stop(SIGTERM);
  const NotifySocket systemd(scratch / "notify");
  Launch launch = daemon.launch(daemon.address());
  launch.environment.insert({{"NOTIFY_SOCKET", scratch / "notify"}, {"WATCHDOG_USEC", "1500000"}});
  Process service(launch);
  ASSERT_TRUE(systemd.hears("READY=1"));
  EXPECT_TRUE(systemd.hears("STATUS=Idle"));
  EXPECT_TRUE(systemd.hears("WATCHDOG=1"));
  EXPECT_TRUE(systemd.hears("WATCHDOG=1"));
  occupy("cpu", "first");
  detach({"--device", "cpu"});
  EXPECT_TRUE(systemd.hears("STATUS=1 running, 1 queued"));
  release("first");
  EXPECT_TRUE(systemd.hears("STATUS=Idle"));
  service.send(SIGHUP);
  EXPECT_TRUE(systemd.hears("RELOADING=1"));
  EXPECT_TRUE(systemd.hears("READY=1"));
  service.send(SIGTERM);
  EXPECT_TRUE(systemd.hears("STOPPING=1"));
  EXPECT_TRUE(exited(service.wait(), 0));
}

TEST_F(Upkeep, AReloadAppliesWhatItCanAndNamesTheRest) {
  const std::string running = occupy("cpu", "long");
  ASSERT_TRUE(
      reload("node_name = 'new'\nlimits.artifact_bytes = 2\nlisten = ['unix:/a', 'unix:/b']",
             "a restart is needed for listen, node_name\n"));
  ASSERT_TRUE(reload("\nnode_nmae = 'new'", "line 2: unknown key 'node_nmae'"));
  ASSERT_TRUE(reload("retention.inputs = '6m'", "must be a time from 1d"));
  release("long");
  EXPECT_TRUE(exited(daemon.benchctl({"wait", running}), 0));
  EXPECT_TRUE(exited(submit({"--save"}), 1));
  ASSERT_TRUE(reload("", "reloaded the settings\n"));
  EXPECT_TRUE(exited(submit({"--save"}), 0));
}

TEST_F(Upkeep, RetentionSparesTheInputOfAQueuedJob) {
  const Reply done = submit({"--input", write_file(scratch / "done", "done"), "--save"});
  occupy("cpu", "ahead");
  const std::string queued =
      detach({"--device", "cpu", "--input", write_file(scratch / "queued", "queued")});
  for (const char* store : {"inputs", "artifacts"}) {
    for (const auto& file : std::filesystem::directory_iterator(daemon.state_directory() / store)) {
      std::filesystem::last_write_time(file, file.last_write_time() - std::chrono::hours(48));
    }
  }
  ASSERT_TRUE(reload("retention = {inputs = '1d', artifacts = '1d', samples = '1d'}",
                     "removed 1 inputs, 1 artifacts and the samples of 0 results"));
  release("ahead");
  EXPECT_TRUE(exited(daemon.benchctl({"wait", queued}), 0));
  EXPECT_TRUE(exited(daemon.benchctl({"artifacts", done.jobs.at(0).id(), "--output", "-"}), 2,
                     "it has expired"));
}

TEST_F(Upkeep, ARestoredDaemonHasItsResultsFilesTokensAndCertificate) {
  TcpNode node(options("tls.loopback = true"));
  const std::string admin = node.token("keeper", {"--role", "admin"});
  const std::string contents((5 << 20) + 3, 'x');
  const Reply saved =
      node.daemon.ask(fake({"--input", write_file(scratch / "big", contents), "--save"}));
  const std::filesystem::path state = node.daemon.state_directory();
  const Words trust{"--ca-file",
                    write_file(scratch / "trusted.pem", read_file(state / "certificate.pem"))};
  const std::filesystem::path file = scratch / "backup";
  EXPECT_TRUE(exited(
      node.holding(node.token("user", {"--role", "submit"}), trust + Words{"backup", file}), 3));
  EXPECT_FALSE(std::filesystem::exists(file));
  ASSERT_TRUE(exited(node.holding(admin, trust + Words{"backup", file}), 0));
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(file).permissions(), perms::owner_read | perms::owner_write);
  EXPECT_TRUE(exited(node.daemon.benchctl({"backup", file}), 2, "--force"));
  EXPECT_LT(node.daemon.benchctl({"backup", "-", "--no-files"}).out.size(), contents.size());

  const Launch restore{.words = {installed("bin/benchd"), "--state-dir", state, "--restore", file}};
  EXPECT_TRUE(exited(Process(restore).wait(), 1, "already using"));
  node.daemon.stop(SIGTERM);
  std::filesystem::remove_all(state);
  ASSERT_TRUE(exited(Process(restore).wait(), 0));
  node.daemon.start();
  ASSERT_TRUE(exited(node.daemon.benchctl({"token", "resume", "keeper"}), 0));
  const Outcome fetched =
      node.holding(admin, trust + Words{"artifacts", saved.jobs.at(0).id(), "--output", "-"});
  EXPECT_TRUE(exited(fetched, 0));
  EXPECT_TRUE(fetched.out == contents);
  EXPECT_TRUE(read_file(state / "inputs" / saved.results.at(0).params().at("input")) == contents);
}

TEST_F(Upkeep, ARestoreRevivesNoTokenAndNoInvite) {
  TcpNode node(options());
  const std::string leaked = node.token("leaked", {});
  const std::string kept = node.token("kept", {});
  v1::Invite invite = remote::decode_invite(node.invite());
  ASSERT_TRUE(exited(node.daemon.benchctl({"backup", scratch / "backup"}), 0));
  ASSERT_TRUE(exited(node.daemon.benchctl({"token", "revoke", "leaked"}), 0));
  node.daemon.stop(SIGTERM);
  const std::filesystem::path state = node.daemon.state_directory();
  std::filesystem::remove_all(state);
  const Launch restore{
      .words = {installed("bin/benchd"), "--state-dir", state, "--restore", scratch / "backup"}};
  ASSERT_TRUE(exited(Process(restore).wait(), 0));
  node.daemon.start();

  invite.mutable_endpoint()->set_address(node.address());
  EXPECT_TRUE(exited(node.visitor({"login", remote::encode_invite(invite)}), 3, "not one of"));
  EXPECT_THAT(node.daemon.benchctl({"token", "list"}).out, HasSubstr("suspended"));
  EXPECT_THAT(node.daemon.benchctl({"doctor"}).out, HasSubstr("suspended: 2"));
  EXPECT_TRUE(exited(node.holding(kept, {"jobs"}), 3, "token resume kept"));
  ASSERT_TRUE(exited(node.daemon.benchctl({"token", "resume", "kept"}), 0));
  node.daemon.stop(SIGKILL);
  node.daemon.start();
  EXPECT_TRUE(exited(node.holding(kept, {"jobs"}), 0));
  EXPECT_TRUE(exited(node.holding(leaked, {"jobs"}), 3, "suspended"));
  ASSERT_TRUE(exited(node.daemon.benchctl({"token", "revoke", "leaked"}), 0));
  EXPECT_TRUE(exited(node.daemon.benchctl({"token", "resume", "leaked"}), 2, "revoked"));
}

TEST_F(Upkeep, UploadsThatNoJobUsedHaveAQuotaAndALifetime) {
  Daemon small(options("limits.unused_input_bytes = 2500"));
  const auto upload = [&](char letter, const Words& flags) {
    return small.ask(
        fake(Words{"--input", write_file(scratch / "in", std::string(1000, letter))} + flags));
  };
  const auto stored = [&] {
    std::set<char> letters;
    for (const auto& file :
         std::filesystem::directory_iterator(small.state_directory() / "inputs")) {
      if (file.is_regular_file()) {
        letters.insert(read_file(file).at(0));
        std::filesystem::last_write_time(file, file.last_write_time() - std::chrono::hours(25));
      }
    }
    return letters;
  };
  ASSERT_TRUE(exited(upload('u', {}), 0));
  for (const char letter : {'a', 'b', 'c'}) {
    ASSERT_TRUE(exited(upload(letter, {"--size", "1000000000"}), 2));
  }
  EXPECT_THAT(stored(), ElementsAre('b', 'c', 'u'));
  ::kill(small.pid(), SIGHUP);
  ASSERT_TRUE(
      eventually([&] { return small.log().find("removed 2 inputs") != std::string::npos; }));
  EXPECT_THAT(stored(), ElementsAre('u'));
}

TEST_F(Upkeep, TheDoctorSpeaksWithAndWithoutTheDaemon) {
  v1::DiagnoseResponse report;
  const Outcome up = daemon.benchctl({"doctor", "--format", "json"});
  parse_json(up.out, report);
  const auto problems =
      std::ranges::count(report.diagnoses(), v1::SEVERITY_PROBLEM, &v1::Diagnosis::severity);
  EXPECT_TRUE(exited(up, problems == 0 ? 0 : 4));
  EXPECT_THAT(up.out, AllOf(HasSubstr("answers"), HasSubstr(daemon.state_directory().native())));

  daemon.stop(SIGTERM);
  const Outcome down = daemon.benchctl({"doctor"});
  EXPECT_TRUE(exited(down, 3));
  EXPECT_THAT(down.out,
              AllOf(HasSubstr("cannot reach"), HasSubstr("Remedy"), HasSubstr("governor")));
}

}  // namespace
}  // namespace benchd::e2e
