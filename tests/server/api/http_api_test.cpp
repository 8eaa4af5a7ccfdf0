// The HTTP API over a real service and database, without sockets.

#include "common/model/json.h"
#include "server/api/http/api.h"
#include "server/api/http/routes.h"
#include "server/api/service/engine.h"
#include "server/app/config_file.h"
#include "tests/storage/fixtures.h"

namespace benchd::server::http {
namespace {

using testing::HasSubstr;

struct RecordedReply final : Responder {
  void send(Response response) override {
    status = response.status;
    begin(response.headers);
    write(response.body);
    end();
  }
  bool begin(Headers sent) override {
    headers.insert(sent.begin(), sent.end());
    return true;
  }
  bool write(std::string_view bytes) override {
    body += bytes;
    return true;
  }
  void end() override { ended = true; }
  [[nodiscard]] bool is_open() const override { return true; }
  void cut() override {}

  Status status = Status::ok;
  std::map<std::string, std::string> headers;
  std::string body;
  bool ended = false;
};

class HttpApi : public testing::Test {
 protected:
  explicit HttpApi(bool no_auth = true)
      : engine({.state_dir = directory / "state",
                .node_name = "alpha",
                .no_auth = no_auth,
                .http_origins = {"https://wall.example"},
                .worker_dirs = {directory.path()},
                .lock_dir = directory / "locks"},
               BENCHD_SUPERVISOR, [] {}) {
    engine.start();
  }

  // Result i is on day i after the epoch, and has the parameter n = 1000 * (i % 2).
  void store_results(int count, const std::string& more = "") {
    engine.storage.database.write([&](storage::Connection& connection) {
      for (const int end = stored + count; stored < end; ++stored) {
        storage::append_result(
            connection,
            message<v1::Result>(fmt::format(
                R"(id: 'r{:04}' workload: 'w' status: RESULT_STATUS_OK series_key: 's{}'
               problem_key: 'p{}' started_at {{ seconds: {} }} params {{ key: 'n' value: '{}' }}
               metrics {{ key: 'm' value: 2 }} headline {{ metric: 'm' value: 2 }} {})",
                stored, stored % 2, stored % 2, 86'400 * stored, 1000 * (stored % 2), more)));
      }
    });
  }

  RecordedReply ask(const Request& request) {
    RecordedReply reply;
    api.handle(request, reply);
    EXPECT_TRUE(reply.ended) << request.target;
    return reply;
  }

  RecordedReply get(const std::string& target) { return ask({.target = target}); }

  // Joined by spaces.
  std::string result_ids(const std::string& query) {
    v1::QueryResultsResponse page;
    parse_json(get("/api/v1/results?" + query).body, page);
    next_token = page.next_page_token();
    std::string ids;
    for (const v1::Result& result : page.results()) {
      ids += (ids.empty() ? "" : " ") + result.id();
    }
    return ids;
  }

  TemporaryDirectory directory;
  Engine engine;
  Service service{engine};
  Api api{service, engine.storage, engine.config};
  int stored = 0;
  std::string next_token;
};

TEST_F(HttpApi, FiltersNarrowTheResults) {
  store_results(4);
  store_results(1, "tags { key: 'a b' value: 'x&y=é' }");
  EXPECT_EQ(result_ids("param.n=1e3"), "r0003 r0001");
  EXPECT_EQ(result_ids("tag.a+b=x%26y%3D%C3%A9"), "r0004");
  EXPECT_EQ(result_ids("since=1970-01-02&until=1970-01-04T01:00:00%2B01:00"), "r0002 r0001");
  EXPECT_EQ(result_ids("status=invalid"), "");
  EXPECT_EQ(result_ids("status=RESULT_STATUS_OK&workload=&oldest_first&page_size=1"), "r0000");
}

TEST_F(HttpApi, WhatOnlyStoredResultsKnowIsNoBadValue) {
  store_results(1, "device { id: 'odd-id' } metrics { key: 'other' value: 3 }");
  for (const std::string target :
       {"results?device=odd", "results?device=gpu:7", "results?device=0f", "results?param.n=5",
        "results?workload=w&param.n=5", "series?workload=w&metric=other&node=none"}) {
    EXPECT_EQ(get("/api/v1/" + target).status, Status::ok) << target;
  }
}

TEST_F(HttpApi, APageIsTheServicesReplyWithThePresentRoofline) {
  const auto store_work = [&](int operations, int bytes, bool probes) {
    store_results(1, fmt::format(R"(device {{ id: 'd' }} params {{ key: 'precision' value: 'fp32' }}
        timing {{ median_s: 1 }} samples {{ seconds: 1 }} suite: 'é"' tags {{ key: 'b' }}
        tags {{ key: 'a' }} work {{ operations: {} bytes: {} unit: COMPUTE_UNIT_VECTOR
        probes_ceilings: {} }})",
                                 operations, bytes, probes));
  };
  store_work(10, 100, true);
  for (const int ceiling : {1000, 2000}) {
    store_work(ceiling, 1, true);
    store_work(500, 1, false);
    for (const bool samples : {false, true}) {
      v1::QueryResultsRequest request;
      request.set_include_samples(samples);
      const std::string body = get(fmt::format("/api/v1/results?include_samples={}", samples)).body;
      EXPECT_EQ(body, to_json_line(service.query_results(request)));
      EXPECT_THAT(body, HasSubstr(fmt::format("\"attainable_flops_per_s\":{},", ceiling)));
    }
  }
}

TEST_F(HttpApi, PagesFollowEachOther) {
  store_results(3);
  EXPECT_EQ(result_ids("page_size=2"), "r0002 r0001");
  EXPECT_EQ(result_ids("page_size=2&page_token=" + next_token), "r0000");
  EXPECT_EQ(next_token, "");
}

TEST_F(HttpApi, AnUnknownFilterOrABadValueIsNamed) {
  store_results(1);
  const std::map<std::string, std::string> complaints{
      {"results?wrkload=w", "unknown parameter 'wrkload'; did you mean 'workload'?"},
      {"results?tag.=x", "unknown parameter 'tag.'"},
      {"nodes?node=a", "unknown parameter 'node'; this path takes none"},
      {"results?page_size=-1", "page_size cannot be '-1'"},
      {"results?page_size=99999999999", "page_size cannot be '99999999999'"},
      {"results?page_token=x", "'x' is not a page token"},
      {"results?since=2026-02-30", "since cannot be '2026-02-30'"},
      {"results?status=fine", "status cannot be 'fine'; it takes one of ok, invalid, failed"},
      {"results?oldest_first=yes", "oldest_first cannot be 'yes'"},
      {"results?format=xml", "format cannot be 'xml'"},
      {"results?node=a&node=b", "node was given twice"},
      {"results?param.n=1&param.n=2", "param.n was given twice"},
      {"results?node=%ff", "'node=%ff' is not UTF-8"},
      {"results?node=5%", "'node=5%' has a % without two hex digits"},
      {"jobs?state=queued,idle", "state cannot be 'idle'"},
      {"compare?before.since=then", "before.since cannot be 'then'"},
      {"results?until=0000-01-01", "until cannot be '0000-01-01'"},
      {"results?until=9999-12-31T23:59:59-01:00", "until cannot be '9999"},
      {"results?device=gpu:x", "device cannot be 'gpu:x'"},
      {"series?device=GPU&format=csv", "device cannot be 'GPU'"},
      {"results?workload=w&param.m=1", "'param.m'; the workload 'w' has no such parameter"},
      {"compare?workload=v&after.param.n=1", "'after.param.n'; the workload 'v'"},
      {"series?metric=nope", "metric cannot be 'nope'"},
      {"check?max_age=old", "max_age cannot be 'old'"},
  };
  for (const auto& [target, complaint] : complaints) {
    const RecordedReply reply = get("/api/v1/" + target);
    EXPECT_EQ(reply.status, Status::bad_request) << target;
    EXPECT_THAT(reply.body, HasSubstr(complaint));
  }
}

TEST_F(HttpApi, CsvHoldsEveryMatchWithEveryColumnAndNoFormula) {
  store_results(1, "tags { key: 'note' value: '=1+1' }");
  store_results(600);
  const std::string csv = get("/api/v1/results?format=csv").body;
  EXPECT_EQ(std::ranges::count(csv, '\n'), 602);
  EXPECT_THAT(csv, HasSubstr(",tag.note\r\n"));
  EXPECT_THAT(csv, testing::EndsWith(",'=1+1\r\n"));
  EXPECT_EQ(std::ranges::count(get("/api/v1/series?format=csv").body, '\n'), 602);
  EXPECT_EQ(std::ranges::count(get("/api/v1/results?format=csv&workload=none").body, '\n'), 1);

  RecordedReply page = get("/api/v1/results?format=csv&page_size=2");
  EXPECT_EQ(std::ranges::count(page.body, '\n'), 3);
  EXPECT_EQ(result_ids("page_size=1&page_token=" + page.headers["Next-Page-Token"]), "r0598");
}

TEST_F(HttpApi, OtherPathsAndMethodsAreRefused) {
  for (const std::string target : {"/api/v1/results/none", "/api/v1/jobs/", "/api/v1/jobs/a/b",
                                   "/api/v2/jobs", "/../index.html", ""}) {
    EXPECT_EQ(get(target).status, Status::not_found) << target;
  }
  RecordedReply reply = ask({.method = "DELETE", .target = "/api/v1/jobs"});
  EXPECT_EQ(reply.status, Status::method_not_allowed);
  EXPECT_EQ(reply.headers["Allow"], "GET, HEAD");
}

TEST_F(HttpApi, WithoutTokensOnlyALoopbackHostIsServed) {
  const auto status = [&](const std::string& host) {
    return ask({.target = "/api/v1/node", .headers = {{"host", host}}}).status;
  };
  for (const std::string host :
       {"localhost", "LocalHost:9000", "127.0.0.1:80", "[::1]", "[::1]:1"}) {
    EXPECT_EQ(status(host), Status::ok) << host;
  }
  for (const std::string host : {"lab.example", "localhost.lab.example:80", "127.0.0.1.example"}) {
    EXPECT_EQ(status(host), Status::forbidden) << host;
  }
}

TEST(HttpSettings, WhatCouldNotBeServedSafelyIsRefused) {
  const TemporaryDirectory directory;
  const auto complaint = [&](const std::string& toml) {
    std::ofstream(directory / "benchd.toml") << toml;
    return error_from(ErrorKind::invalid_input, [&] {
      Config config = read_config_file(directory / "benchd.toml");
      complete(config);
    });
  };
  EXPECT_THAT(complaint("http = '0.0.0.0:8080'\nno_auth = true"), HasSubstr("loopback only"));
  EXPECT_THAT(complaint("http = '8080'"), HasSubstr("HOST:PORT"));
  for (const std::string origin : {"*", "https://wall.example/", "wall.example", "https://*.a"}) {
    EXPECT_THAT(complaint("http_origins = '" + origin + "'"), HasSubstr("line 1: http_origins"));
  }
}

class HttpApiWithTokens : public HttpApi {
 protected:
  HttpApiWithTokens() : HttpApi(false) {}
};

TEST_F(HttpApiWithTokens, EveryRouteWithDataNeedsOne) {
  for (const Route& route : routes()) {
    const bool is_open = route.path == "/healthz" || route.path == "/openapi.json";
    EXPECT_EQ(get(route.path).status, is_open ? Status::ok : Status::unauthorized) << route.path;
  }
  const std::string secret =
      service
          .create_token({.name = "root", .role = v1::ROLE_ADMIN},
                        message<v1::CreateTokenRequest>("name: 'wall' role: ROLE_READ"))
          .secret();
  const auto with = [&](const std::string& token) {
    return ask({.target = "/api/v1/node",
                .headers = {{"authorization", "Bearer " + token}, {"host", "lab.example"}}});
  };
  EXPECT_THAT(with(secret).body, HasSubstr("token:wall"));
  EXPECT_EQ(with("wrong").headers["WWW-Authenticate"], "Bearer");
}

TEST_F(HttpApiWithTokens, OnlyAConfiguredOriginMayCallFromABrowser) {
  const auto from = [&](const std::string& origin, const std::string& method) {
    return ask({.method = method, .target = "/api/v1/jobs", .headers = {{"origin", origin}}});
  };
  RecordedReply preflight = from("https://wall.example", "OPTIONS");
  EXPECT_EQ(preflight.status, Status::no_content);
  EXPECT_THAT(preflight.headers["Access-Control-Allow-Headers"], HasSubstr("Authorization"));
  for (const std::string method : {"GET", "OPTIONS"}) {
    EXPECT_EQ(from("https://wall.example", method).headers["Access-Control-Allow-Origin"],
              "https://wall.example");
    EXPECT_FALSE(
        from("https://wall.example.org", method).headers.contains("Access-Control-Allow-Origin"));
  }
}

TEST_F(HttpApiWithTokens, ThePageNeedsNoneAndIsSentOnlyWhenItHasChanged) {
  RecordedReply page = get("/?any=query");
  EXPECT_THAT(page.headers["Content-Type"], HasSubstr("text/html"));
  EXPECT_THAT(page.headers["Content-Security-Policy"], HasSubstr("script-src 'self';"));
  const RecordedReply again =
      ask({.target = "/", .headers = {{"if-none-match", page.headers["ETag"]}}});
  EXPECT_EQ(again.status, Status::not_modified);
  EXPECT_EQ(again.body, "");
}

}  // namespace
}  // namespace benchd::server::http
