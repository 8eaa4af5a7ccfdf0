#include <algorithm>

#include "benchd/v1/compare.pb.h"
#include "client/connection/client.h"
#include "common/model/json.h"
#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

class Comparing : public FakeNode {
 protected:
  [[nodiscard]] v1::CompareResponse compare(const Words& words) const {
    const Outcome outcome = daemon.benchctl(Words{"compare", "--format", "json"} + words);
    EXPECT_TRUE(exited(outcome, 0));
    v1::CompareResponse reply;
    parse_json(outcome.out, reply);
    return reply;
  }
};

TEST_F(Comparing, RanksDevicesOnEachProblemInEveryFormat) {
  ASSERT_TRUE(exited(submit({"--device", "gpu", "--size", "1,2"}), 0));
  ASSERT_TRUE(exited(submit({"--device", "cpu", "--variant", "slow"}), 0));
  const v1::CompareResponse reply = compare({"fake"});
  ASSERT_EQ(reply.rankings_size(), 2);
  const v1::Ranking& first = reply.rankings(0);
  EXPECT_EQ(first.problem().params().at("size"), "1");
  EXPECT_FALSE(first.problem().params().contains("dir"));
  ASSERT_EQ(first.contenders_size(), 3);
  EXPECT_EQ(first.contenders(2).device().name(), "cpu");
  EXPECT_LT(first.contenders(2).ratio(), 1);
  EXPECT_EQ(compare({"--param", "size=2e0"}).rankings_size(), 1);

  const Outcome table = daemon.benchctl({"compare"});
  EXPECT_TRUE(exited(table, 0, "significance cannot be judged"));
  EXPECT_THAT(table.out, AllOf(HasSubstr("things/s"), HasSubstr("Fake GPU"), HasSubstr("1.000x")));
  EXPECT_EQ(std::ranges::count(daemon.benchctl({"compare", "--format", "csv"}).out, '\n'), 6);
}

TEST_F(Comparing, TwoJobsOrTagsSayWhatDiffered) {
  const std::string slow = submit({"--variant", "slow", "--tag", "t=a"}).jobs.at(0).id();
  const std::string fast = submit({"--tag", "t=b"}).jobs.at(0).id();
  for (const Words& sides :
       {Words{slow.substr(0, 8), fast}, Words{"fake", "t=a", "t=b"},
        Words{"variant=slow", "variant=fast"}, Words{"--before", "t=a", "--after", fast}}) {
    const v1::CompareResponse reply = compare(sides);
    ASSERT_EQ(reply.differences_size(), 1);
    EXPECT_GT(reply.differences(0).ratio(), 1);
  }
  EXPECT_THAT(daemon.benchctl({"compare", slow, fast}).out,
              AllOf(HasSubstr("cannot judge"), testing::ContainsRegex("variant +slow → fast")));
  EXPECT_TRUE(
      exited(daemon.benchctl({"compare", "--before", "2001-01-01"}), 2, "matches 'before'"));
  EXPECT_TRUE(exited(daemon.benchctl({"compare", "fake", "t=a", "t=typo"}), 2, "matches 'after'"));
}

TEST_F(Comparing, ABurstAgainstASoakNamesTheRegimes) {
  const std::string burst = submit({}).jobs.at(0).id();
  const std::string soak = submit({"--duration", "1s"}).jobs.at(0).id();
  EXPECT_THAT(
      daemon.benchctl({"compare", burst, soak}).out,
      AllOf(HasSubstr("(burst): ran only before"), HasSubstr("(sustained): ran only after")));
}

TEST_F(Comparing, MistakesAreNamed) {
  EXPECT_TRUE(exited(daemon.benchctl({"compare", "faek"}), 2, "unknown workload 'faek'"));
  for (const char* flag : {"--node", "--device", "--suite"}) {
    EXPECT_TRUE(exited(daemon.benchctl({"compare", "fake", flag, "typo"}), 2, "'typo'"));
  }
  EXPECT_TRUE(exited(daemon.benchctl({"compare", "fake", "--device", "cpu", "--node", "all"}), 0));
  EXPECT_TRUE(exited(daemon.benchctl({"compare", "abcd", "abce"}), 2, "there is no job"));
  EXPECT_TRUE(exited(daemon.benchctl({"compare", "--before", "t=a"}), 2, "--after"));
  EXPECT_TRUE(exited(daemon.benchctl({"compare", "--status", "failed"}), 2, "only valid results"));
}

TEST_F(Comparing, ASeriesGivesTheValidResultsOldestFirst) {
  const Reply run = submit({"--act", "succeed,invalid", "--repeat", "2"});
  const client::Notify ignore = [](const std::string&) {};
  client::Client client(client::choose_server(daemon.address(), ignore), ignore);
  v1::QuerySeriesRequest request;
  const auto rows = client.call<v1::QuerySeriesResponse>(request).rows();
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0].result_id(), run.results.at(0).id());
  EXPECT_EQ(rows[1].value(), run.results.at(2).headline().value());
  EXPECT_EQ(rows[1].unit(), "things/s");
  request.set_metric("no_such");
  EXPECT_THAT(client.call<v1::QuerySeriesResponse>(request).rows(), IsEmpty());
}

}  // namespace
}  // namespace benchd::e2e
