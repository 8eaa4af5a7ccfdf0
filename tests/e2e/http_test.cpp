// What only real sockets show. tests/server/api/http_api_test.cpp has the rest.

#include <google/protobuf/util/message_differencer.h>

#include <csignal>
#include <list>

#include "tests/e2e/http_node.h"

namespace benchd::e2e {
namespace {

std::string events_path(const std::string& job_id) { return "/api/v1/jobs/" + job_id + "/events"; }

// "1 job", "3 result" and so on, without the live events.
Words lasting_events(const HttpReply& reply) {
  Words names;
  for (const ServerEvent& event : parse_server_events(reply.body)) {
    if (!event.id.empty()) {
      names.push_back(event.id + " " + event.name);
    } else if (event.name == "end" || event.name == "error") {
      names.push_back(event.name);
    }
  }
  return names;
}

struct Watcher {
  // Returns once events flow.
  Watcher(const std::string& address, const std::string& job_id, const Words& headers = {})
      : connection(address) {
    connection.request(events_path(job_id), headers);
    reply = connection.read_head();
  }

  const HttpReply& finish() {
    while (connection.read_piece(reply)) {
    }
    return reply;
  }

  HttpConnection connection;
  HttpReply reply;
};

using Http = HttpNode;

TEST_F(Http, JsonAndCsvAreThoseOfTheCommandLine) {
  submit({"--size", "1,2,3", "--tag", "note==1+1", "--label", "<b>\"é\"</b>"});
  for (const std::string list : {"results", "jobs", "devices"}) {
    const JsonTree printed(daemon.benchctl({list, "--format", "json"}).out);
    const JsonTree served(get("/api/v1/" + list).body);
    EXPECT_TRUE(google::protobuf::util::MessageDifferencer::Equals(
        JsonTree::at(printed.root(), {list}), JsonTree::at(served.root(), {list})))
        << to_json_line(printed.root()) << to_json_line(served.root());
  }
  for (const std::string list : {"results", "jobs"}) {
    EXPECT_EQ(get("/api/v1/" + list + "?format=csv").body,
              daemon.benchctl({list, "--format", "csv"}).out);
  }
}

TEST_F(Http, OneConnectionTakesRequestsBackToBack) {
  HttpConnection connection(address);
  connection.request("/healthz", {}, "HEAD");
  connection.request("/api/v1/results?format=csv", {}, "HEAD");
  connection.request("/nowhere");
  connection.request("/healthz", {"Connection: close"});
  EXPECT_EQ(connection.read_head().headers["content-length"], "3");
  EXPECT_EQ(connection.read_head().status, 200);
  EXPECT_EQ(connection.read_reply().status, 404);
  EXPECT_EQ(connection.read_reply().body, "ok\n");
  EXPECT_EQ(connection.read_until_closed(), "");
}

TEST_F(Http, WhatIsNoRequestOrTooLargeIsToldSo) {
  HttpConnection rubbish(address);
  rubbish.send("hello there\r\n\r\n");
  EXPECT_EQ(rubbish.read_reply().status, 400);
  EXPECT_EQ(get("/healthz", {"Cookie: " + std::string(100'000, 'x')}).status, 431);

  HttpConnection poster(address);
  poster.request("/api/v1/jobs", {"Content-Length: 25"}, "POST");
  poster.send("GET /healthz HTTP/1.1\r\n\r\n");
  EXPECT_EQ(poster.read_reply().status, 405);
  EXPECT_EQ(poster.read_until_closed(), "") << "a body is never taken for the next request";
}

TEST_F(Http, WatchersGetLiveEventsAndEveryNumberedOne) {
  const std::string id = occupy("gpu:0", "a");
  std::list<Watcher> watchers;
  for (int i = 0; i < 20; ++i) {
    watchers.emplace_back(address, id.substr(0, 8));
  }
  Watcher& first = watchers.front();
  EXPECT_EQ(first.reply.headers["content-type"], "text/event-stream");
  while (first.reply.body.find("event: progress") == std::string::npos) {
    ASSERT_TRUE(first.connection.read_piece(first.reply));
  }
  release("a");
  for (Watcher& watcher : watchers) {
    EXPECT_THAT(lasting_events(watcher.finish()),
                ElementsAre("1 job", "2 job", "3 result", "4 job", "end"));
    EXPECT_TRUE(watcher.reply.complete);
  }
}

TEST_F(Http, EventsResumeAfterTheLastOneReceived) {
  const std::string path = events_path(submit({}).jobs.at(0).id());
  EXPECT_THAT(lasting_events(get(path + "?after_sequence=3")), ElementsAre("4 job", "end"));
  EXPECT_THAT(lasting_events(get(path + "?after_sequence=1", {"Last-Event-ID: 2"})),
              ElementsAre("3 result", "4 job", "end"));
  EXPECT_EQ(get(path, {"Last-Event-ID: 4"}).status, 204);
  EXPECT_EQ(get(path, {"Last-Event-ID: 5"}).status, 400);
  EXPECT_THAT(get(path, {"Last-Event-ID: x"}).body, HasSubstr("Last-Event-ID cannot be 'x'"));
  EXPECT_EQ(get(events_path("nosuchjob")).status, 404);
}

TEST_F(Http, AWatcherThatDoesNotReadCostsLittleAndMissesNoResult) {
  occupy("cpu", "a");
  const std::string id = detach({"--act", "flood"});
  Watcher slow(address, id);
  const std::size_t before = peak_resident_bytes(daemon.pid());
  release("a");
  ASSERT_TRUE(exited(daemon.benchctl({"wait", id}), 0));
  EXPECT_LT(peak_resident_bytes(daemon.pid()) - before, 30'000'000U);
  EXPECT_THAT(lasting_events(slow.finish()),
              ElementsAre("1 job", "2 job", "3 result", "4 job", "end"));
}

TEST_F(Http, AStopEndsWatchersAndIdleConnections) {
  occupy("cpu", "a");
  Watcher queued(address, detach({}));
  HttpConnection idle(address);
  EXPECT_EQ(idle.get("/healthz").status, 200);
  EXPECT_EQ(daemon.stop(SIGTERM).status, 0);
  EXPECT_THAT(lasting_events(queued.finish()), ElementsAre("1 job", "error"));
  EXPECT_THAT(queued.reply.body, HasSubstr("the daemon is stopping"));
  EXPECT_EQ(idle.read_until_closed(), "");
}

TEST_F(Http, APortInUseIsReported) {
  Process second(
      {.words = {installed("bin/benchd"), "--state-dir", scratch / "second", "--http", address},
       .environment = {{"BENCHD_LOCK_DIR", scratch / "locks"}}});
  EXPECT_TRUE(
      exited(second.wait(), 1, "cannot serve HTTP on " + address + ": Address already in use"));
}

struct HttpWithLimits : HttpNode {
  HttpWithLimits()
      : HttpNode("no_auth = true\nhttp_idle_timeout = '1s'\nlimits.http_connections = 2") {}
};

TEST_F(HttpWithLimits, SilentAndUnfinishedRequestsAreDroppedButNotAQuietWatch) {
  occupy("cpu", "a");
  Watcher quiet(address, detach({}));
  for (const std::string sent : {"", "GET /healthz HTTP/1.1\r\nHo"}) {
    HttpConnection idle(address);
    idle.send(sent);
    EXPECT_EQ(idle.read_until_closed(), "");
  }
  release("a");
  EXPECT_EQ(lasting_events(quiet.finish()).back(), "end");
}

TEST_F(HttpWithLimits, ConnectionsPastTheLimitAreRefusedUntilAWatcherLeaves) {
  const std::string id = occupy("cpu", "a");
  std::list<Watcher> watchers;
  watchers.emplace_back(address, id);
  watchers.emplace_back(address, id);
  const HttpReply refused = get("/healthz");
  EXPECT_EQ(refused.status, 503);
  EXPECT_THAT(refused.body, HasSubstr("limit of 2 connections"));
  watchers.pop_back();
  EXPECT_TRUE(eventually([&] { return get("/healthz").status == 200; }));
}

struct HttpWithTokens : HttpNode {
  HttpWithTokens() : HttpNode("") {}
};

TEST_F(HttpWithTokens, RevokingATokenCutsItsStream) {
  const Words bearer{"Authorization: Bearer " + read_token("wall")};
  const std::string id = occupy("cpu", "a");
  EXPECT_EQ(get(events_path(id)).status, 401);
  Watcher watcher(address, id, bearer);
  EXPECT_EQ(watcher.reply.status, 200);
  ASSERT_TRUE(exited(daemon.benchctl({"token", "revoke", "wall"}), 0));
  EXPECT_FALSE(watcher.finish().complete);
  EXPECT_EQ(get(events_path(id), bearer).status, 401);
}

struct HttpWithTls : HttpNode {
  HttpWithTls() : HttpNode("tls.loopback = true") {}
};

TEST_F(HttpWithTls, CurlTrustsTheDaemonsCertificateAndPlainHttpIsToldWhatToDo) {
  const std::string id = submit({}).jobs.at(0).id();
  const Outcome curl = Process({.words = {"curl", "-q", "-sS", "--noproxy", "*", "--cacert",
                                          daemon.state_directory() / "certificate.pem", "-H",
                                          "Authorization: Bearer " + read_token("wall"),
                                          "https://" + address + events_path(id)}})
                           .wait();
  EXPECT_TRUE(exited(curl, 0));
  EXPECT_THAT(curl.out, HasSubstr("event: end"));
  EXPECT_THAT(get("/healthz").body, HasSubstr("use https://"));
}

}  // namespace
}  // namespace benchd::e2e
