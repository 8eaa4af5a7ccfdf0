#include "storage/admin/storage.h"
#include "storage/db/sql.h"
#include "tests/storage/fixtures.h"

namespace benchd::storage {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class StoresTest : public testing::Test {
 protected:
  NewJob new_job(const std::string& id) {
    return {
        message<v1::Job>(fmt::format("id: '{0}' node_id: '{1}' state: JOB_STATE_QUEUED "
                                     "submitted_by: 'ann' request_id: 'r{0}'",
                                     id, storage.database.node_id())),
        {{"cpu", message<v1::Case>("variant: 'a'")}, {"cuda", message<v1::Case>("variant: 'b'")}}};
  }

  void set_state(const std::string& id, v1::JobState state) {
    v1::Job job = storage.jobs.get(id).job;
    job.set_state(state);
    storage.jobs.record_state(job);
  }

  void add_result(const std::string& id, const std::string& fields = "") {
    storage.jobs.record_result(
        message<v1::Result>(fmt::format("id: '{}' job_id: 'aa' {}", id, fields)));
  }

  v1::QueryResultsResponse page(const v1::QueryResultsRequest& request) const {
    return storage.results.find(
        request, [](const std::string& text) { return std::vector{text, text + ".0"}; });
  }

  // Through every page.
  std::vector<std::string> found(const std::string& request_text) const {
    auto request = message<v1::QueryResultsRequest>(request_text);
    std::vector<std::string> ids;
    do {
      const v1::QueryResultsResponse response = page(request);
      for (const v1::Result& result : response.results()) {
        ids.push_back(result.id());
      }
      request.set_page_token(response.next_page_token());
    } while (!request.page_token().empty());
    return ids;
  }

  void SetUp() override { storage.jobs.add({{new_job("aa")}, {"one", "two"}}); }

  TemporaryDirectory directory;
  Storage storage{directory.path()};
};

TEST_F(StoresTest, ASubmissionIsStoredWholeOrNotAtAll) {
  error_from(ErrorKind::internal, [&] { storage.jobs.add({{new_job("bb"), new_job("aa")}}); });
  EXPECT_THAT(storage.jobs.ids_in_state(v1::JOB_STATE_QUEUED), ElementsAre("aa"));
}

TEST_F(StoresTest, ASubmissionIsFoundOnlyByItsOwnCaller) {
  const auto own = storage.jobs.find_submission("ann", "raa").value_or(v1::SubmitJobsResponse{});
  ASSERT_EQ(own.jobs_size(), 1);
  EXPECT_THAT(own.notes(), ElementsAre("one", "two"));
  EXPECT_FALSE(storage.jobs.find_submission("bob", "raa"));
}

TEST_F(StoresTest, CasesAreKeptInOrderUntilTheJobEnds) {
  const std::vector<JobCase> cases = storage.jobs.cases("aa");
  ASSERT_EQ(cases.size(), 2U);
  EXPECT_EQ(cases[1].backend + cases[1].resolved.variant(), "cudab");
  set_state("aa", v1::JOB_STATE_CANCELLED);
  EXPECT_THAT(storage.jobs.cases("aa"), IsEmpty());
}

TEST_F(StoresTest, StatesAndResultsShareOneNumbering) {
  set_state("aa", v1::JOB_STATE_RUNNING);
  add_result("01", "samples { seconds: 2 }");
  set_state("aa", v1::JOB_STATE_SUCCEEDED);

  const std::vector<v1::JobEvent> events = storage.jobs.events("aa", 2, 4);
  ASSERT_EQ(events.size(), 3U);
  EXPECT_EQ(events[0].job().state(), v1::JOB_STATE_RUNNING);
  EXPECT_THAT(events[1].result().samples().seconds(), ElementsAre(2));
  EXPECT_EQ(events[2].sequence(), 4U);
  EXPECT_EQ(events[2].job().result_count(), 1U);
}

TEST_F(StoresTest, TheLogHoldsResultsAndFinishedJobsInOrder) {
  storage.jobs.add({{new_job("bb")}});
  add_result("01");
  set_state("aa", v1::JOB_STATE_FAILED);
  storage.database.read([](Connection& connection) {
    EXPECT_EQ(
        connection
            .execAndGet("SELECT group_concat(kind || id) FROM (SELECT * FROM log ORDER BY seq)")
            .getString(),
        "result01,jobaa");
  });
}

TEST_F(StoresTest, AFieldFromANewerReleaseSurvives) {
  auto result = message<v1::Result>("id: '01' job_id: 'aa' order: 1 regime: REGIME_BURST");
  v1::Result::GetReflection()->MutableUnknownFields(&result)->AddVarint(999, 7);
  storage.jobs.record_result(result);
  EXPECT_EQ(storage.results.get("01").SerializeAsString(), result.SerializeAsString());
}

TEST_F(StoresTest, APrefixMustBeUnique) {
  storage.jobs.add({{new_job("ab")}});
  EXPECT_EQ(storage.jobs.resolve("AB"), "ab");
  EXPECT_THAT(
      error_from(ErrorKind::invalid_input, [&] { std::ignore = storage.jobs.resolve("a"); }),
      HasSubstr("aa and ab"));
  error_from(ErrorKind::not_found, [&] { std::ignore = storage.jobs.resolve("%"); });
  error_from(ErrorKind::invalid_input, [&] { std::ignore = storage.jobs.resolve(""); });
  set_state("aa", v1::JOB_STATE_FAILED);
  error_from(ErrorKind::not_found, [&] { std::ignore = storage.results.get("aa"); });
}

TEST_F(StoresTest, JobsAreListedNewestFirstByState) {
  storage.jobs.add({{new_job("bb"), new_job("cc")}});
  set_state("bb", v1::JOB_STATE_RUNNING);
  auto request = message<v1::ListJobsRequest>("states: JOB_STATE_QUEUED page_size: 1");
  const v1::ListJobsResponse first = storage.jobs.list(request);
  request.set_page_token(first.next_page_token());
  const v1::ListJobsResponse second = storage.jobs.list(request);
  EXPECT_EQ(first.jobs(0).id() + second.jobs(0).id(), "ccaa");
  EXPECT_THAT(second.next_page_token(), IsEmpty());
}

TEST_F(StoresTest, EveryFilterMustHold) {
  add_result("01", R"(node: 'n1' node_id: 'f1' device { id: 'c0de' name: 'cpu' } backend: 'cpu'
      status: RESULT_STATUS_OK started_at { seconds: 10 } series_key: 's'
      params { key: 'n' value: '8' } tags { key: 't' value: "it's" })");
  add_result("02", R"(device { id: 'd00d' name: 'gpu:1' } workload: 'w' variant: 'v'
      started_at { seconds: 20 } problem_key: 'p'
      params { key: 'n' value: '8.0' } params { key: 't' value: "it's" })");
  for (const std::string filter :
       {"node: 'n1'", "node: 'f1'", "device: 'cpu'", "device: 'c0'", "backend: 'cpu'",
        "status: RESULT_STATUS_OK", "until { seconds: 20 }", "series_key: 's'",
        R"(params { key: 'n' value: '8' } tags { key: 't' value: "it's" })"}) {
    EXPECT_THAT(found("filter {" + filter + "}"), ElementsAre("01")) << filter;
  }
  for (const std::string filter :
       {"device: 'gpu'", "device: 'gpu:1'", "workload: 'w'", "variant: 'v'",
        "since { seconds: 20 }", "problem_key: 'p' params { key: 'n' value: '8' }"}) {
    EXPECT_THAT(found("filter {" + filter + "}"), ElementsAre("02")) << filter;
  }
  EXPECT_THAT(found("filter { params { key: 'n' value: '8' } }"), ElementsAre("02", "01"));
  EXPECT_THAT(found("filter { params { key: 'n' value: '9' } }"), IsEmpty());
  EXPECT_THAT(found("filter { job_id: 'aa' backend: 'cpu' variant: 'v' }"), IsEmpty());
}

TEST_F(StoresTest, PagesCoverEveryResultOnceInEitherOrder) {
  for (const std::string id : {"03", "01", "05", "04", "02"}) {
    add_result(id, "tags { key: 'k' value: 'v' }");
  }
  EXPECT_THAT(found("page_size: 2"), ElementsAre("02", "04", "05", "01", "03"));
  EXPECT_THAT(found("page_size: 2 oldest_first: true filter { tags { key: 'k' value: 'v' } }"),
              ElementsAre("03", "01", "05", "04", "02"));
  error_from(ErrorKind::invalid_input, [&] { found("page_token: '1 OR 1'"); });
}

TEST_F(StoresTest, ADamagedRecordNamesTheDatabaseAndTheRemedy) {
  add_result("01");
  storage.database.write([](Connection& connection) {
    connection.exec("UPDATE log SET record = x'0aff'; UPDATE job_events SET state = x'0aff'");
  });
  const auto names_both = testing::AllOf(HasSubstr("benchd.db"), HasSubstr("--restore"));
  EXPECT_THAT(error_from(ErrorKind::internal, [&] { found(""); }), names_both);
  EXPECT_THAT(error_from(ErrorKind::internal, [&] { return storage.jobs.events("aa", 1, 4); }),
              names_both);
}

TEST_F(StoresTest, APageOfLargeResultsIsCutShort) {
  for (const std::string id : {"01", "02", "03"}) {
    add_result(id, "error: '" + std::string(600'000, 'x') + "'");
  }
  EXPECT_EQ(page({}).results_size(), 2);
  EXPECT_THAT(found(""), ElementsAre("03", "02", "01"));
}

TEST_F(StoresTest, ListingsLeaveOutSamplesUnlessAsked) {
  add_result("01", "samples { seconds: 1 } trace { points { step: 3 } }");
  EXPECT_FALSE(page({}).results(0).has_samples());
  EXPECT_FALSE(page({}).results(0).has_trace());
  const auto full = page(message<v1::QueryResultsRequest>("include_samples: true"));
  EXPECT_EQ(full.results(0).trace().points(0).step(), 3U);
}

}  // namespace
}  // namespace benchd::storage
