// The real CPU worker through the whole stack.

#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

// Unit masses one apart, at rest: the potential energy is -1.
constexpr const char* two_bodies = "0 1 0 0 0 0 0 0\n1 1 1 0 0 0 0 0\n";

class Nbody : public testing::Test {
 protected:
  Reply submit(const Words& flags, const std::string& input = "") const {
    return daemon.ask(
        Words{"submit", "nbody", "--device", "cpu", "--backend", "cpu", "--max-time", "100ms"} +
            flags,
        input);
  }

  TemporaryDirectory scratch;
  Daemon daemon;
};

TEST_F(Nbody, AGeneratedSphereGivesValidatedAndComparableResults) {
  const Reply reply = submit({"--n", "256", "--variant", "classic,tuned", "--tag", "rack=7"});
  ASSERT_TRUE(exited(reply, 0));
  ASSERT_THAT(statuses(reply), ElementsAre(v1::RESULT_STATUS_OK, v1::RESULT_STATUS_OK));
  const v1::Result& tuned = reply.results[1];
  EXPECT_EQ(tuned.problem_key(), reply.results[0].problem_key());
  EXPECT_NE(tuned.series_key(), reply.results[0].series_key());
  EXPECT_NEAR(tuned.metrics().at("interactions_per_s") * tuned.timing().median_s(), 256 * 256, 1);
  EXPECT_FALSE(tuned.validation().checks().empty());
  EXPECT_FALSE(tuned.trace().points().empty());
  EXPECT_EQ(tuned.tags().at("rack"), "7");
  EXPECT_TRUE(tuned.environment().contains("cpu_model"));

  EXPECT_THAT(daemon.benchctl({"wait", tuned.job_id()}).out,
              AllOf(HasSubstr("n=256"), HasSubstr("interactions/s"), HasSubstr("vs classic"),
                    HasSubstr("whole run"), HasSubstr("de_over_e0")));
}

TEST_F(Nbody, AFileAndStandardInputGiveTheSameAnswer) {
  const Reply named = submit({"--steps", "1", "--input", write_file(scratch / "two", two_bodies)});
  const Reply piped = submit({"--steps", "1", "--input", "-"}, two_bodies);
  ASSERT_TRUE(exited(named, 0));
  ASSERT_TRUE(exited(piped, 0));
  EXPECT_NEAR(named.results.at(0).outputs().at("potential"), -1, 1e-5);
  EXPECT_EQ(piped.results.at(0).outputs().at("potential"),
            named.results[0].outputs().at("potential"));
  EXPECT_EQ(piped.results[0].problem_key(), named.results[0].problem_key());
}

TEST_F(Nbody, AResultKeepsItsFilesNameAndIsFoundByTheStartOfItsHash) {
  // The seed does not apply to a file, so the sweep over it is one case.
  const Reply reply = submit({"--seed", "1,2", "--input", write_file(scratch / "two", two_bodies)});
  ASSERT_EQ(reply.results.size(), 1U);
  const std::string start = reply.results[0].params().at("input").substr(0, 8);
  EXPECT_THAT(daemon.benchctl({"results", "--param", "input=" + start}).out,
              HasSubstr("input=two"));
}

TEST(NbodyUnderOpenMpSettings, TheCpuKeepsAllItsCores) {
  const auto cores = [] {
    const Reply reply =
        Daemon().ask({"submit", "nbody", "--backend", "cpu", "--n", "2", "--max-time", "0"});
    return reply.results.at(0).params().at("threads");
  };
  const std::string usual = cores();
  setenv("OMP_PROC_BIND", "true", 1);
  EXPECT_EQ(cores(), usual);
  unsetenv("OMP_PROC_BIND");
}

TEST_F(Nbody, ABrokenFileIsRefusedWithItsNameAndLine) {
  const std::string broken = std::string(two_bodies) + "2 1 nan 0 0 0 0 0\n";
  const Reply reply = submit({"--input", write_file(scratch / "cluster.txt", broken)});
  EXPECT_TRUE(exited(reply, 2));
  EXPECT_THAT(reply.err, testing::ContainsRegex("cluster.txt(:|,? line )3"));
  EXPECT_THAT(daemon.ask({"jobs"}).jobs, IsEmpty());
}

TEST_F(Nbody, ARunContinuesFromItsSavedBodies) {
  const Words sphere{"--n", "64", "--precision", "fp64"};
  const Reply half = submit(sphere + Words{"--steps", "10", "--save"});
  ASSERT_TRUE(exited(half, 0, "benchctl artifacts"));
  const Outcome fetched =
      daemon.benchctl({"artifacts", half.jobs.at(0).id(), "--output", scratch.path()});
  ASSERT_TRUE(exited(fetched, 0));
  const std::string saved = fetched.out.substr(0, fetched.out.find('\n'));

  const Reply rest = submit({"--input", saved, "--precision", "fp64", "--steps", "10"});
  ASSERT_TRUE(exited(rest, 0));
  EXPECT_NEAR(rest.results.at(0).outputs().at("kinetic"),
              submit(sphere + Words{"--steps", "20"}).results.at(0).outputs().at("kinetic"), 1e-12);
}

TEST_F(Nbody, CompareCallsAnInputByItsName) {
  submit({"--input", write_file(scratch / "pair.txt", two_bodies), "--steps", "1"});
  EXPECT_THAT(daemon.benchctl({"compare"}).out, HasSubstr("input=pair.txt n=2"));
}

TEST_F(Nbody, FlagsAreExplainedAfterATableOnly) {
  // Ten steps could give ten samples, however little time there is.
  const Words hurried{"submit", "nbody", "--device=cpu", "--n=64", "--steps=1", "--max-time=0"};
  const std::string meaning = "few_samples: --max-time allowed";
  EXPECT_TRUE(exited(daemon.benchctl(hurried), 0, meaning));
  EXPECT_THAT(daemon.ask(hurried).err, Not(HasSubstr(meaning)));
}

}  // namespace
}  // namespace benchd::e2e
