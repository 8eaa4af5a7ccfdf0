#include <google/protobuf/struct.pb.h>

#include <algorithm>

#include "common/model/json.h"
#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

using CommandLine = FakeNode;
using testing::ContainsRegex;
using testing::UnorderedElementsAre;

Words top_level_keys(const Outcome& outcome) {
  google::protobuf::Struct object;
  parse_json(outcome.out, object);
  Words keys;
  for (const auto& [key, value] : object.fields()) {
    keys.push_back(key);
  }
  return keys;
}

TEST_F(CommandLine, JsonHasTheDocumentedShapes) {
  EXPECT_THAT(daemon.ask({"jobs"}).out, HasSubstr(R"("jobs": [])"));
  EXPECT_THAT(daemon.ask({"results"}).out, HasSubstr(R"("results": [])"));
  EXPECT_THAT(submit({"--detach"}).out, HasSubstr(R"("results": [])"));

  const Reply reply = submit({});
  const std::string id = reply.jobs.at(0).id();
  EXPECT_THAT(reply.out, AllOf(HasSubstr(R"("state": "JOB_STATE_SUCCEEDED")"),
                               HasSubstr(R"("median_s": 0.001)"), HasSubstr(R"("flags": [])")));
  EXPECT_THAT(top_level_keys(reply), UnorderedElementsAre("jobs", "results", "failures"));
  EXPECT_THAT(top_level_keys(daemon.ask({"wait", id})), UnorderedElementsAre("jobs", "results"));
  EXPECT_THAT(top_level_keys(daemon.ask({"show", id})),
              UnorderedElementsAre("jobs", "results", "log"));
  EXPECT_THAT(top_level_keys(daemon.ask({"devices"})),
              UnorderedElementsAre("devices", "unavailable_backends"));
  EXPECT_THAT(top_level_keys(daemon.ask({"workloads"})), ElementsAre("workloads"));
}

TEST_F(CommandLine, MistakesGetASuggestionOrTheRangeAndQueueNothing) {
  const std::string matrix = write_file(scratch / "A.mtx", "");
  const std::vector<std::pair<Words, std::string>> mistakes{
      {{"sumbit"}, "did you mean 'submit'?"},
      {{"submit", "faek"}, "did you mean 'fake'?"},
      {{"submit"}, "name a workload"},
      {fake({"--szie", "3"}), "did you mean '--size'?"},
      {fake({"--param", "szie=3"}), "did you mean 'size'?"},
      {fake({"--size", "0"}), "from 1 to 1000000000"},
      {fake({"--size", "1,,2"}), "empty item"},
      {fake({"--size"}), "--size needs a value"},
      {fake({"--act", "suceed"}), "did you mean 'succeed'?"},
      {fake({"--variant", "fsat"}), "did you mean 'fast'?"},
      {fake({"--variant", "absent"}), "libabsent is missing"},
      {fake({"--relative-to", "slwo"}), "did you mean 'slow'?"},
      {fake({"--device", "gpu:7"}), "gpu:7"},
      {fake({"--timeout", "soon"}), "a duration"},
      {fake({"--tag", "lonely"}), "NAME=VALUE"},
      {fake({"--tag", "latin1=caf\xe9"}), "UTF-8"},
      {fake({"--input", scratch / "missing"}), "No such file"},
      {fake({"--input", scratch.path()}), "is a directory"},
      {fake({"stray"}), "unexpected 'stray'"},
      {fake({matrix}), "write: --input " + matrix},
      {fake({"--act", matrix}), "write: --input " + matrix},
      {{"submit", "quick"}, "write: --suite quick"},
      {{"results", "fake", "--workload", "fake"}, "given twice"},
      {{"compare", "gpu7", "gpu8"}, "--node A,B"},
      {{"jobs", "--json"}, "did you mean '--format json'?"},
      {{"jobs", "--format", "jsno"}, "did you mean 'json'?"},
      {{"jobs", "--state", "runing"}, "did you mean 'running'?"},
      {{"jobs", "--server", "nowhere"}, "unix:PATH or HOST:PORT"},
      {{"results", "--since", "lately"}, "a time ago"},
      {{"show", "ffff"}, "no job or result"},
      {{"wait"}, "usage: benchctl wait JOB..."},
  };
  for (const auto& [words, message] : mistakes) {
    const Outcome outcome = daemon.benchctl(words);
    EXPECT_TRUE(exited(outcome, 2, message)) << testing::PrintToString(words);
    EXPECT_THAT(outcome.out, IsEmpty());
  }
  EXPECT_THAT(daemon.ask({"jobs"}).jobs, IsEmpty());
}

TEST_F(CommandLine, GlobalFlagsWorkBeforeTheCommandAndOutrankTheEnvironment) {
  EXPECT_THAT(parse_reply(daemon.benchctl({"--format=json", "submit", "fake"})).results, SizeIs(1));
  const std::string nobody = "unix:" + (scratch / "nobody").string();
  EXPECT_TRUE(exited(daemon.benchctl({"--server", nobody, "jobs"}), 3, nobody));
  EXPECT_TRUE(exited(daemon.benchctl({"jobs", "--server", nobody}), 3, nobody));
  EXPECT_TRUE(exited(daemon.benchctl({"--server", nobody, "jobs", "--help"}), 0));
  EXPECT_THAT(daemon.benchctl({"--server", nobody, "--version"}).out,
              ContainsRegex("^benchctl [0-9]+\\.[0-9]+"));
}

TEST_F(CommandLine, ListsAreSweptWhileParamIsLiteral) {
  const Reply reply = submit({"--offset", "-1.5,-2e-3", "--size=1e3", "--param", "label=a,b"});
  ASSERT_THAT(reply.results, SizeIs(2)) << reply.err;
  EXPECT_EQ(reply.results[0].outputs().at("offset"), -1.5);
  EXPECT_EQ(reply.results[1].params().at("offset"), "-0.002");
  EXPECT_EQ(reply.results[1].params().at("size"), "1000");
  EXPECT_EQ(reply.results[1].params().at("label"), "a,b");
}

TEST_F(CommandLine, TheTableHasSpeedUpsAcrossTheSubmissionsJobs) {
  const Outcome outcome = daemon.benchctl(
      fake({"--device", "cpu,gpu:1", "--variant", "all", "--relative-to", "cpu/fake/slow"}));
  EXPECT_TRUE(exited(outcome, 0, "libabsent is missing"));
  EXPECT_THAT(outcome.out, ContainsRegex("gpu:1 +fake +fast +1.00 ms +1.00 k +4.00x"));
  EXPECT_THAT(outcome.out + outcome.err, Not(HasSubstr("\x1b")));
}

TEST_F(CommandLine, DetachPrintsOnlyTheId) {
  const Outcome outcome = daemon.benchctl(fake({"--detach"}));
  EXPECT_EQ(outcome.out, daemon.ask({"jobs"}).jobs.at(0).id() + "\n");
}

TEST_F(CommandLine, HelpAndListingsComeFromTheDaemon) {
  EXPECT_THAT(daemon.benchctl({"submit", "fake", "--help"}).out,
              ContainsRegex("--size N +KiB of memory.*from 1 to 1000000000; default: 1"));
  EXPECT_THAT(daemon.benchctl({"workloads"}).out,
              ContainsRegex("absent +unavailable +libabsent is missing"));
  EXPECT_THAT(daemon.benchctl({"devices"}).out, ContainsRegex("gpu:1 +[0-9a-f]{8} +Fake GPU"));
}

TEST_F(CommandLine, DevicesSaysWhyABackEndIsUnavailable) {
  const std::filesystem::path workers = scratch / "workers";
  std::filesystem::create_directory(workers);
  std::filesystem::permissions(
      write_file(workers / "benchd-worker-broken",
                 "#!/bin/sh\necho 'libbroken.so: not found' >&2\nexit 127\n"),
      std::filesystem::perms::owner_all);
  const Daemon bare({.worker_directory = workers});
  EXPECT_THAT(bare.benchctl({"devices"}).out, ContainsRegex("broken +.*libbroken.so: not found"));
  EXPECT_TRUE(exited(bare.benchctl({"submit", "fake"}), 2, "'benchctl devices' says why"));
}

TEST_F(CommandLine, ShowTakesTheStartOfAJobsOrAResultsId) {
  const Reply reply = submit({"--label", "one,two"});
  const Outcome whole = daemon.benchctl({"show", reply.jobs.at(0).id().substr(0, 8)});
  EXPECT_THAT(whole.out, AllOf(HasSubstr(reply.results.at(1).id()), HasSubstr("running two")));

  const Reply part = daemon.ask({"show", reply.results.at(1).id().substr(0, 8)});
  ASSERT_THAT(part.results, SizeIs(1));
  EXPECT_EQ(part.results[0].params().at("label"), "two");
  EXPECT_EQ(part.results[0].samples().seconds_size(), 1);
  EXPECT_EQ(part.jobs.at(0).id(), reply.jobs[0].id());
}

TEST_F(CommandLine, ResultsAreFiltered) {
  submit({"--device", "cpu", "--offset", "0.001,2", "--tag", "rack=7"});
  const std::string other = submit({"--variant", "slow", "--act", "invalid"}).jobs.at(0).id();
  const std::vector<std::pair<Words, std::size_t>> filters{
      {{}, 3},
      {{"fake"}, 3},
      {{"nbody"}, 0},
      {{"--device", "gpu"}, 1},
      {{"--tag", "rack=7"}, 2},
      {{"--param", "offset=1e-3"}, 1},
      {{"--variant", "fast", "--workload", "fake", "--backend", "fake"}, 2},
      {{"--status", "invalid"}, 1},
      {{"--job", other.substr(0, 8)}, 1},
      {{"--since", "1h"}, 3},
      {{"--until", "1h"}, 0},
      {{"--limit", "2"}, 2},
  };
  for (const auto& [flags, count] : filters) {
    const Reply reply = daemon.ask(Words{"results"} + flags);
    EXPECT_TRUE(exited(reply, 0));
    EXPECT_EQ(reply.results.size(), count) << testing::PrintToString(flags);
  }
  EXPECT_THAT(daemon.benchctl({"results", "--workload", "faek"}).err,
              HasSubstr("did you mean 'fake'?"));
}

TEST_F(CommandLine, AFileIsFoundByTheStartOfItsHash) {
  submit({"--input", write_file(scratch / "A.mtx", "abc")});
  EXPECT_THAT(daemon.ask({"results", "--param", "input=ba7816bf"}).results, SizeIs(1));
}

TEST_F(CommandLine, CompletionFindsTheCommandsOfEveryGroup) {
  const std::string script =
      R"(source "$0"; COMP_WORDS=("$1" ""); COMP_CWORD=1; _benchctl; printf ' %s ' "${COMPREPLY[@]}")";
  const std::string completion = BENCHD_DEPLOY_DIR "/completion/benchctl.bash";
  const Launch launch{.words = {"bash", "-c", script, completion, installed("bin/benchctl")}};
  // It gives benchctl three seconds, which a loaded machine may not keep to.
  std::string offered;
  ASSERT_TRUE(eventually([&] {
    offered = Process(launch).wait().out;
    return offered.find(" submit ") != std::string::npos;
  }));
  EXPECT_THAT(offered, AllOf(HasSubstr(" results "), HasSubstr(" doctor "), HasSubstr(" invite "),
                             HasSubstr(" slurm "), Not(HasSubstr("--"))));
}

TEST_F(CommandLine, CompletionOffersTheFormatsOfTheCommand) {
  const std::string script =
      R"(source "$0"; COMP_WORDS=("$1" "$2" --format ""); COMP_CWORD=3; _benchctl; echo "${COMPREPLY[@]}")";
  const std::string completion = BENCHD_DEPLOY_DIR "/completion/benchctl.bash";
  const auto offers = [&](const std::string& command, const std::string& formats) {
    const Launch launch{
        .words = {"bash", "-c", script, completion, installed("bin/benchctl"), command}};
    return eventually([&] { return Process(launch).wait().out == formats + "\n"; });
  };
  EXPECT_TRUE(offers("jobs", "table json csv"));
  EXPECT_TRUE(offers("check", "table json csv junit slurm"));
}

TEST_F(CommandLine, LimitZeroListsEveryPage) {
  ASSERT_TRUE(exited(daemon.benchctl(fake({"--repeat", "520"})), 0));
  EXPECT_TRUE(exited(daemon.benchctl({"results"}), 0, "--limit 0"));

  const Reply all = daemon.ask({"results", "--limit", "0", "--oldest-first"});
  ASSERT_EQ(all.results.size(), 520);
  EXPECT_EQ(all.results.back().repetition(), 519);
  const Outcome csv = daemon.benchctl({"results", "--limit", "0", "--format", "csv"});
  EXPECT_EQ(std::ranges::count(csv.out, '\n'), 521);
}

TEST_F(CommandLine, UsersTextStaysText) {
  const Reply reply = submit({"--param", "label=\x1b[2Jx", "--tag", "note==1+1"});
  ASSERT_TRUE(exited(reply, 0));
  EXPECT_EQ(reply.results.at(0).params().at("label"), "\x1b[2Jx");
  const std::string id = reply.jobs.at(0).id();
  for (const Words& words : {Words{"show", id}, {"wait", id}, {"jobs"}, {"results"}}) {
    EXPECT_THAT(daemon.benchctl(words).out, AllOf(HasSubstr("\\x1b[2Jx"), Not(HasSubstr("\x1b"))));
  }
  EXPECT_THAT(daemon.benchctl({"results", "--format", "csv"}).out, HasSubstr(",'=1+1"));
}

}  // namespace
}  // namespace benchd::e2e
