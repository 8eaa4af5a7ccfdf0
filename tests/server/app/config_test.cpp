#include "server/base/config.h"

#include "server/app/config_file.h"
#include "server/unattended/delivery.h"
#include "server/unattended/settings.h"
#include "tests/storage/fixtures.h"

namespace benchd::server {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

class ConfigTest : public testing::Test {
 protected:
  Config read(const std::string& text) const {
    std::ofstream(directory / "benchd.toml") << text;
    return read_config_file(directory / "benchd.toml");
  }

  std::string refusal(const std::string& text) const {
    return error_from(ErrorKind::invalid_input, [&] { read(text); });
  }

  static std::string refusal_to_listen(const std::string& address, bool no_auth) {
    Config config{.listen = {address}, .no_auth = no_auth};
    return error_from(ErrorKind::invalid_input, [&] { complete(config); });
  }

  TemporaryDirectory directory;
};

TEST_F(ConfigTest, AFileWithAByteOrderMarkAndCrLfIsRead) {
  const Config config = read(
      "\xEF\xBB\xBFstate_dir = 'state'\r\nlisten = 'unix:/s'\r\ndefault_timeout = '2h'\r\n"
      "worker_silence_limit = 1.5\r\n[limits]\r\nupload_bytes = '1MiB'\r\nqueued_jobs = 7");
  EXPECT_EQ(config.state_dir, directory / "state");
  EXPECT_THAT(config.listen, ElementsAre("unix:/s"));
  EXPECT_EQ(config.default_timeout, 2h);
  EXPECT_EQ(config.worker_silence_limit, 1500ms);
  EXPECT_EQ(config.limits.upload_bytes, 1U << 20);
  EXPECT_EQ(config.limits.queued_jobs, 7U);
}

TEST_F(ConfigTest, MistakesNameTheirLine) {
  EXPECT_THAT(refusal("# hello\nnode_nmae = 'a'"),
              HasSubstr("line 2: unknown key 'node_nmae'; did you mean 'node_name'?"));
  EXPECT_THAT(refusal("[limits]\n\nqueued_jobs = -1"),
              HasSubstr("line 3: limits.queued_jobs must be"));
  EXPECT_THAT(refusal("no_auth = 'yes'"), HasSubstr("line 1: no_auth must be true or false"));
  EXPECT_THAT(refusal("idle_exit = '0s'"), HasSubstr("line 1: idle_exit cannot be '0s'"));
  EXPECT_THAT(refusal("\nlisten = '0.0.0.0'"), HasSubstr("line 2: cannot listen"));
  EXPECT_THAT(refusal("\nlisten = ["), HasSubstr("line 2"));
}

TEST_F(ConfigTest, AScheduleIsDueAtItsLastTimeOnOneOfItsDays) {
  const Schedule schedule =
      read("[[schedule]]\nsuite = 'quick'\nat = ['03:00', '22:30']\ndays = ['mon', 'sat']")
          .schedules.at(0);
  // The 2nd of March 2026 was a Monday.
  const auto march = [](int day, int hour, int minute) {
    std::tm time{.tm_min = minute,
                 .tm_hour = hour,
                 .tm_mday = day,
                 .tm_mon = 2,
                 .tm_year = 126,
                 .tm_isdst = -1};
    return std::mktime(&time);
  };
  EXPECT_EQ(last_due(schedule, march(2, 3, 0)), march(2, 3, 0));
  EXPECT_EQ(last_due(schedule, march(2, 2, 59)), march(0, 22, 30));
  EXPECT_EQ(last_due(schedule, march(6, 12, 0)), march(2, 22, 30));
}

TEST_F(ConfigTest, MistakesInSchedulesAndRecipientsNameTheirLine) {
  const std::string quick = "[[schedule]]\nsuite = 'quick'\n";
  for (const std::string& text :
       {quick + "at = '25:00'", quick + "at = '3:00pm'", quick + "days = 'monday'\nat = '3:00'",
        quick + "node = 'all'", std::string("[[schedule]]\nat = '3:00'\nsuite = 'absent.toml'"),
        std::string("[[notify]]\n\nwebhook = 'ftp://a/b'"),
        std::string("[[notify]]\n\nwebhook = \"http://a/b\\r\\nX: y\""),
        std::string("\n\n[[notify]]\nwebhook = 'http://a'\ncommand = 'b'")}) {
    EXPECT_THAT(refusal(text), HasSubstr("line 3")) << text;
  }
  EXPECT_THAT(refusal("[schedule]\nsuite = 'quick'"), HasSubstr("double brackets"));
  EXPECT_EQ(split_url("https://[::1]?a=b").value_or(Url{}).server.port, 443);
}

TEST_F(ConfigTest, TheSocketFollowsAStateDirectoryThatWasGiven) {
  Config system;
  complete(system);
  EXPECT_EQ(system.state_dir, "/var/lib/benchd");
  EXPECT_THAT(system.listen, ElementsAre("unix:/run/benchd/benchd.sock"));
  Config own{.state_dir = "/s"};
  complete(own);
  EXPECT_THAT(own.listen, ElementsAre("unix:/s/benchd.sock"));
}

TEST_F(ConfigTest, ADaemonThatNeedsTokensKeepsASocketToMakeThemOn) {
  Config config{.state_dir = "/s", .listen = {"0.0.0.0:7447"}};
  complete(config);
  EXPECT_THAT(config.listen, ElementsAre("0.0.0.0:7447", "unix:/s/benchd.sock"));
}

TEST_F(ConfigTest, NoAuthNeedsLoopback) {
  Config config{.listen = {"localhost:1", "127.0.0.2:0", "[::1]:65535"}, .no_auth = true};
  EXPECT_NO_THROW(complete(config));
  for (const std::string address : {"0.0.0.0:1", "[::]:1", "127.0.0.1.example:1"}) {
    EXPECT_THAT(refusal_to_listen(address, true), HasSubstr("loopback only"));
  }
  EXPECT_THAT(refusal_to_listen("localhost:65536", true), HasSubstr("unix:PATH or HOST:PORT"));
}

TEST_F(ConfigTest, ASocketPathThatCannotBeBoundIsRefused) {
  EXPECT_THAT(refusal_to_listen("unix:/" + std::string(107, 'x'), false), HasSubstr("107 bytes"));
}

}  // namespace
}  // namespace benchd::server
