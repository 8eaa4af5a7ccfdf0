#include <csignal>
#include <ctime>
#include <thread>

#include "benchd/v1/dashboard.pb.h"
#include "tests/e2e/http_node.h"

namespace benchd::e2e {
namespace {

// What a browser makes of the link.
struct OpenedLink {
  explicit OpenedLink(const Outcome& outcome) {
    EXPECT_TRUE(exited(outcome, 0));
    parse_json(outcome.out, reply);
    const std::string& url = reply.url();
    const std::size_t start = url.find("//") + 2;
    address = url.substr(start, url.find('/', start) - start);
    if (const std::size_t at = url.find("/#token="); at != std::string::npos) {
      token = url.substr(at + 8);
    }
  }

  [[nodiscard]] HttpReply who_am_i() const {
    return HttpConnection(address).get("/api/v1/node", {"Authorization: Bearer " + token});
  }

  v1::CreateDashboardLinkResponse reply;
  std::string address;
  std::string token;
};

const Words ask_for_link{"dashboard", "--format", "json"};

using DashboardOnDemand = FakeNode;

TEST_F(DashboardOnDemand, ADaemonWithoutHttpOpensALoopbackPortThatNeedsTheLinksToken) {
  const OpenedLink link(daemon.benchctl(ask_for_link));
  EXPECT_THAT(link.reply.url(), testing::StartsWith("http://127.0.0.1:"));
  EXPECT_TRUE(link.reply.has_expires_at());
  EXPECT_THAT(HttpConnection(link.address).get("/").body, HasSubstr("<html"));
  EXPECT_EQ(HttpConnection(link.address).get("/api/v1/node").status, 401);
  EXPECT_THAT(link.who_am_i().body, HasSubstr("ROLE_READ"));
  EXPECT_EQ(daemon.benchctl({"dashboard"}).out, link.reply.url() + "\n");

  ASSERT_TRUE(exited(daemon.benchctl({"token", "revoke", "dashboard"}), 0));
  EXPECT_EQ(link.who_am_i().status, 401);
  EXPECT_EQ(OpenedLink(daemon.benchctl(ask_for_link)).who_am_i().status, 200);
}

TEST_F(DashboardOnDemand, AnOpenPageKeepsAnIdleDaemonUp) {
  using namespace std::chrono_literals;
  Daemon brief(options("idle_exit = '2s'"));
  const OpenedLink link(brief.benchctl(ask_for_link));
  HttpConnection page(link.address);
  for (const auto end = std::chrono::steady_clock::now() + 3s;
       std::chrono::steady_clock::now() < end; std::this_thread::sleep_for(50ms)) {
    ASSERT_EQ(page.get("/healthz").status, 200);
  }
  EXPECT_TRUE(eventually([&] { return !is_running(brief.pid()); }));
}

using DashboardLink = HttpNode;

TEST_F(DashboardLink, CarriesNoTokenWhereNoneIsNeeded) {
  EXPECT_EQ(daemon.benchctl({"dashboard"}).out, "http://" + address + "/\n");
}

class DashboardOverTcp : public FakeNode {
 protected:
  static Outcome ask_with(Daemon& server, const std::string& token) {
    const std::string announcement = "listening on 127.0.0.1:";
    EXPECT_TRUE(eventually([&] { return server.log().find(announcement) != std::string::npos; }));
    const int port =
        std::stoi(server.log().substr(server.log().find(announcement) + announcement.size()));
    return Process({.words = Words{installed("bin/benchctl"), "--server",
                                   "127.0.0.1:" + std::to_string(port)} +
                             ask_for_link,
                    .environment = {{"BENCHD_TOKEN", token}}})
        .wait();
  }

  [[nodiscard]] DaemonOptions on_tcp(const std::string& config) const {
    DaemonOptions chosen = options(config);
    chosen.flags = {"--listen", "127.0.0.1:0"};
    return chosen;
  }

  static std::string token_for_ann(const Daemon& server) {
    const JsonTree made(
        server.benchctl({"token", "create", "ann", "--expires", "1h", "--format", "json"}).out);
    return JsonTree::at(made.root(), {"secret"}).string_value();
  }
};

TEST_F(DashboardOverTcp, ALinkEndsWithTheTokenThatAskedForIt) {
  Daemon server(on_tcp("http = '127.0.0.1:0'"));
  const OpenedLink link(ask_with(server, token_for_ann(server)));
  EXPECT_EQ(link.who_am_i().status, 200);
  EXPECT_LE(link.reply.expires_at().seconds(), std::time(nullptr) + 3601);
  EXPECT_TRUE(exited(ask_with(server, link.token), 3, "cannot make another"));
  ASSERT_TRUE(exited(server.benchctl({"token", "revoke", "ann"}), 0));
  EXPECT_EQ(link.who_am_i().status, 401);
}

TEST_F(DashboardOverTcp, ALinkToLoopbackIsWorthlessOnceItsDaemonHasGone) {
  Daemon server(on_tcp("http = '127.0.0.1:0'"));
  OpenedLink link(server.benchctl(ask_for_link));
  EXPECT_EQ(link.who_am_i().status, 200);
  server.stop(SIGKILL);
  server.start();
  link.address = http_address(server);
  EXPECT_EQ(link.who_am_i().status, 401);
}

TEST_F(DashboardOverTcp, OnlyALocalAdminCanOpenAPort) {
  Daemon server(on_tcp(""));
  EXPECT_TRUE(exited(ask_with(server, token_for_ann(server)), 2, "--http HOST:PORT"));
}

}  // namespace
}  // namespace benchd::e2e
