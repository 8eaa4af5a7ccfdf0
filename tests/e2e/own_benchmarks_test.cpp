// A lab's own benchmarks through the whole stack.

#include <fmt/core.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>

#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

constexpr const char* echo_definition = R"(
command = ["sh", "-e", "{folder}/echo.sh", "{n}", "{word}"]
max_time = 0
parameter = [{ name = "n", type = "integer", default = 5 },
             { name = "word", type = "text", default = "PASSED", pattern = ".*" }]
metric = [{ name = "rate", unit = "B/s", pattern = 'rate (\d+)', scale = 1000 }]
check = [{ name = "verdict", pattern = '^PASSED' }]
)";

class OwnBenchmarks : public testing::Test {
 protected:
  // Only the workers that a test needs, since each is asked again after every change.
  DaemonOptions set_up_folders() const {
    std::filesystem::create_directory(scratch / "workers");
    std::filesystem::create_directory(scratch / "lab");
    add_worker("cpu");
    add_worker("command");
    write_file(scratch / "lab/echo.sh", "echo \"rate $1\"; echo \"$2\" >&2\n");
    write_file(scratch / "lab/echo.toml", echo_definition);
    return {.worker_directory = scratch / "workers",
            .config = fmt::format("workload_dirs = '{}'", (scratch / "lab").native()),
            .wrapper = {"env", fmt::format("PATH={}:/usr/bin:/bin",
                                           installed("libexec/benchd/tests").native())}};
  }

  void add_worker(const std::string& name) const {
    std::filesystem::create_symlink(installed("libexec/benchd/benchd-worker-" + name),
                                    scratch / ("workers/benchd-worker-" + name));
  }

  // Returns once the daemon's list of workloads has `sign`.
  void reload_until(const std::string& sign) {
    ::kill(daemon.pid(), SIGHUP);
    ASSERT_TRUE(eventually([&] {
      return daemon.benchctl({"workloads", "--format", "json"}).out.find(sign) != std::string::npos;
    })) << daemon.log();
  }

  void define(const std::string& name, const std::string& text) {
    write_file(scratch / "lab/new", text);
    std::filesystem::rename(scratch / "lab/new", scratch / ("lab/" + name + ".toml"));
    reload_until('"' + name + '"');
  }

  void define_example(const std::string& name) {
    define(name, read_file(installed("share/benchd/examples/workloads/" + name + ".toml")));
  }

  // Throws unless there is one.
  v1::Result first_result(const Words& words) const {
    // clpeak takes its time on a loaded machine.
    const Reply reply =
        parse_reply(daemon.start_benchctl(Words{"submit", "--format", "json"} + words)
                        .wait(std::chrono::minutes(9)));
    if (reply.results.empty()) {
      throw std::runtime_error("no result: " + reply.err);
    }
    return reply.results[0];
  }

  bool can_run_clpeak() {
    add_worker("opencl");
    daemon.stop(SIGTERM);
    daemon.start();
    return std::filesystem::exists("/usr/bin/clpeak") &&
           daemon.benchctl({"devices", "--format", "csv"}).out.find("opencl") != std::string::npos;
  }

  TemporaryDirectory scratch;
  Daemon daemon{set_up_folders()};
};

TEST_F(OwnBenchmarks, AreSweptStreamedComparedAndCheckedLikeAnyOther) {
  const Reply reply = daemon.ask({"submit", "echo", "--n", "2,3", "--max-time", "1m"});
  ASSERT_TRUE(exited(reply, 0));
  ASSERT_THAT(reply.results, SizeIs(2));
  const v1::Result& second = reply.results[1];
  EXPECT_EQ(second.headline().value(), 3000);
  EXPECT_EQ(second.timing().sample_count(), 10U);
  EXPECT_THAT(second.validation().checks(), SizeIs(1));
  EXPECT_THAT(second.flags(), Not(testing::Contains("unvalidated")));
  EXPECT_NE(second.problem_key(), reply.results[0].problem_key());
  EXPECT_THAT(daemon.benchctl({"show", second.job_id()}).out, HasSubstr("rate 3"));
  EXPECT_THAT(daemon.benchctl({"compare", "echo"}).out, HasSubstr("3.00 k"));

  const std::string suite = write_file(scratch / "suite.toml", "[[entry]]\nworkload = 'echo'\n");
  ASSERT_TRUE(
      exited(daemon.ask({"submit", "--suite", suite, "--repeat", "3", "--sensors", "off"}), 0));
  EXPECT_TRUE(exited(daemon.benchctl({"check", "--strict"}), 0));
}

TEST_F(OwnBenchmarks, DeclaredWorkIsRecordedAndCanBePredicted) {
  EXPECT_TRUE(exited(daemon.benchctl({"predict", first_result({"echo"}).id()}), 2,
                     "echo declares no operations and bytes"));
  define("counted", std::string(echo_definition) + R"(
[work]
operations = { scale = 3, times = ["n", "n"] }
bytes = { pattern = 'rate (\d+)', scale = 100 }
working_set = 64
precision = "fp32"
)");
  const v1::Result result = first_result({"counted", "--n", "4"});
  EXPECT_EQ(result.work().operations(), 48);
  EXPECT_EQ(result.work().bytes(), 400);
  EXPECT_EQ(result.work().working_set_bytes(), 64U);
  EXPECT_EQ(result.work().precision(), "fp32");
  // Its bytes over its own rate, and not its wall time.
  EXPECT_DOUBLE_EQ(result.work().seconds(), 0.1);
  EXPECT_TRUE(exited(daemon.benchctl({"predict", result.id()}), 2, "submit mixbench"));
}

TEST_F(OwnBenchmarks, AWrongOutputIsInvalidAndAnUncheckedOneSaysSo) {
  const v1::Result wrong = first_result({"echo", "--word", "FAILED"});
  EXPECT_EQ(wrong.status(), v1::RESULT_STATUS_INVALID);
  EXPECT_TRUE(wrong.metrics().empty());

  define("bare", "command = ['true']\nmax_time = 0");
  const v1::Result unchecked = first_result({"bare"});
  EXPECT_GT(unchecked.metrics().at("wall_time_s"), 0);
  EXPECT_THAT(unchecked.flags(), testing::Contains("unvalidated"));
  EXPECT_THAT(daemon.benchctl({"compare", "bare"}).out, HasSubstr("unvalidated"));
}

TEST_F(OwnBenchmarks, AClientsTextReachesNoShellAndMakesNoOption) {
  const std::string word = "PASSED $(touch " + (scratch / "lab/touched").native() + ")";
  const v1::Result result = first_result({"echo", "--param", "word=" + word});
  EXPECT_EQ(result.status(), v1::RESULT_STATUS_OK);
  EXPECT_FALSE(std::filesystem::exists(scratch / "lab/touched"));
  EXPECT_TRUE(
      exited(daemon.benchctl({"submit", "echo", "--param", "word=-v"}), 2, "like an option"));
  EXPECT_TRUE(exited(daemon.benchctl({"submit", "echo", "--param", "n=-1"}), 2, "at least 0"));
  EXPECT_TRUE(
      exited(daemon.benchctl({"submit", "echo", "--param", "command=id"}), 2, "no parameter"));
}

TEST_F(OwnBenchmarks, ABadFileIsNamedAndTheOthersGoOn) {
  write_file(scratch / "lab/nbody.toml", "command = ['true']");
  write_file(scratch / "lab/remote.toml", "command = ['true']\ndevice = 'gpu'");
  write_file(scratch / "lab/absent.toml", "\ncommand = ['/no/such/program']");
  define("typo", "command = ['true']\n\ndevise = 'cpu'");
  EXPECT_TRUE(
      exited(daemon.benchctl({"submit", "typo", "--n", "1"}), 2, "typo.toml, line 3: unknown key"));
  EXPECT_TRUE(exited(daemon.benchctl({"submit", "absent"}), 2, "absent.toml, line 2: cannot run"));
  EXPECT_TRUE(exited(daemon.benchctl({"submit", "remote"}), 2, "it is for cuda, but"));
  EXPECT_THAT(daemon.log(), AllOf(HasSubstr("typo.toml, line 3"), HasSubstr("'nbody'")));
  EXPECT_THAT(daemon.benchctl({"doctor", "--format", "json"}).out, HasSubstr("typo.toml, line 3"));
  EXPECT_THAT(daemon.benchctl({"workloads", "nbody"}).out, Not(HasSubstr("nbody.toml")));
  EXPECT_EQ(first_result({"echo"}).status(), v1::RESULT_STATUS_OK);

  std::filesystem::permissions(scratch / "lab/echo.toml", std::filesystem::perms::all);
  EXPECT_TRUE(exited(daemon.benchctl({"submit", "echo"}), 2, "anyone may write"));
}

TEST_F(OwnBenchmarks, AnEditStartsANewSeriesAndIsNoSlowDown) {
  const std::string suite = write_file(scratch / "suite.toml", "[[entry]]\nworkload = 'echo'\n");
  const Words run_suite{"--suite", suite, "--repeat", "4", "--sensors", "off"};
  const v1::Result original = first_result(run_suite);

  write_file(scratch / "lab/echo.sh", "echo rate 1; echo PASSED\n");
  const v1::Result rewritten = first_result(run_suite);
  EXPECT_EQ(rewritten.problem_key(), original.problem_key());
  EXPECT_NE(rewritten.series_key(), original.series_key());
  EXPECT_TRUE(exited(daemon.benchctl({"check", "--strict"}), 0));

  write_file(scratch / "lab/echo.toml", fmt::format("{}environment.A = 1", echo_definition));
  EXPECT_NE(first_result({"echo"}).problem_key(), original.problem_key());
}

TEST_F(OwnBenchmarks, ACommandReadsItsInputAndWritesInItsOwnFolder) {
  define("count", R"(command = ["sh", "-c", 'cp "$0" copy && wc -c <copy && pwd >&2', "{input}"]
      max_time = 0
      parameter = [{ name = "input", type = "file" }]
      metric = [{ name = "size", unit = "B", better = "lower", pattern = '^(\d+)$' }])");
  const v1::Result result = first_result({"count", "--input", write_file(scratch / "in", "12345")});
  EXPECT_EQ(result.headline().value(), 5) << result.error();
  EXPECT_TRUE(exited(daemon.benchctl({"submit", "count"}), 2, "count needs --input"));
}

TEST_F(OwnBenchmarks, AFailureOrAHangCostsOneCaseAndLeavesNoProcess) {
  write_file(scratch / "lab/hang.toml", "command = ['sleep', '600']\ntimeout = '100ms'");
  define("faulty", fmt::format(R"(command = ["sh", "-c", "{{act}}"]
      max_time = 0
      [[parameter]]
      name = "act"
      type = "choice"
      choices.exit = "echo no licence >&2; exit 3"
      choices.crash = "kill -SEGV $$"
      choices.flood = "yes"
      choices.fine = "sleep 600 & echo $! >{}")",
                               (scratch / "lab/pid").native()));
  const Reply reply = daemon.ask({"submit", "faulty", "--act", "exit,crash,flood,fine"});
  ASSERT_THAT(reply.results, SizeIs(4)) << reply.err;
  EXPECT_THAT(reply.results[0].error(), HasSubstr("exited with status 3: no licence"));
  EXPECT_THAT(reply.results[1].error(), HasSubstr("killed by signal 11"));
  EXPECT_THAT(reply.results[2].error(), HasSubstr("printed over"));
  EXPECT_EQ(reply.results[3].status(), v1::RESULT_STATUS_OK);
  EXPECT_FALSE(is_running(std::stoi(read_file(scratch / "lab/pid"))));
  EXPECT_EQ(reply.results[1].failure_cause(), v1::FAILURE_CAUSE_DEVICE);
  EXPECT_EQ(reply.results[2].failure_cause(), v1::FAILURE_CAUSE_INPUT);
  const v1::Result hung = first_result({"hang"});
  EXPECT_THAT(hung.error(), HasSubstr("time limit of 100 ms"));
  EXPECT_EQ(hung.failure_cause(), v1::FAILURE_CAUSE_TIMED_OUT);
}

TEST_F(OwnBenchmarks, LeaveNoFilesHoweverTheyEnd) {
  const std::filesystem::path told = scratch / "lab/told";
  define(
      "litter",
      fmt::format(
          R"(command = ["sh", "-c", 'mkdir d; touch d/f; chmod 500 d; echo $TMPDIR >{}; sleep 600'])",
          told.native()));
  const auto expect_none_after = [&](const Words& flags, const auto& end) {
    std::filesystem::remove(told);
    const std::string id =
        daemon.ask(Words{"submit", "litter", "--detach"} + flags).jobs.at(0).id();
    ASSERT_TRUE(eventually([&] { return read_file(told).ends_with('\n'); }));
    const std::filesystem::path folder = read_file(told).substr(0, read_file(told).size() - 1);
    ASSERT_TRUE(exists(folder / "d/f"));
    end(id);
    EXPECT_TRUE(eventually([&] { return !exists(folder.parent_path()); }));
  };
  expect_none_after({}, [&](const std::string& id) { daemon.benchctl({"cancel", id}); });
  expect_none_after({"--timeout", "4s"}, [](const std::string&) {});
  for (const int signal : {SIGTERM, SIGKILL}) {
    expect_none_after({}, [&](const std::string&) { daemon.stop(signal); });
    daemon.start();
  }
}

TEST_F(OwnBenchmarks, ASoakGoesOnForItsDuration) {
  const v1::Result result = first_result({"echo", "--duration", "1s"});
  EXPECT_GE(result.phases().total_s(), 1);
  ASSERT_THAT(result.timeline().points(), Not(IsEmpty()));
  EXPECT_NEAR(result.timeline().points(0).rate(), 5000, 1e-6);
}

TEST_F(OwnBenchmarks, ASoakCountsItsWrongRuns) {
  write_file(scratch / "lab/echo.sh",
             "echo 'rate 1'; [ -e \"$0.seen\" ] && echo PASSED; touch \"$0.seen\"\n");
  const v1::Result result = first_result({"echo", "--duration", "1s"});
  EXPECT_EQ(result.status(), v1::RESULT_STATUS_INVALID);
  EXPECT_GT(result.validation().launches().checked(), 1);
  EXPECT_EQ(result.validation().launches().wrong(), 1);
}

TEST_F(OwnBenchmarks, TheGoogleBenchmarkExampleGivesACheckedResultForEachBenchmark) {
  if (!std::filesystem::exists(installed("libexec/benchd/tests/sort-benchmark"))) {
    GTEST_SKIP() << "libbenchmark-dev is not installed";
  }
  define_example("sort");
  const Words quickly{"submit", "sort", "--min-time", "1ms", "--max-time", "0"};
  const Reply reply = daemon.ask(quickly + Words{"--benchmark", "sort/1024,heap_sort/1024"});
  ASSERT_TRUE(exited(reply, 0));
  ASSERT_THAT(reply.results, SizeIs(2));
  EXPECT_EQ(reply.results[0].timing().sample_count(), 10U);
  EXPECT_EQ(reply.results[0].headline().value(), reply.results[0].timing().median_s());
  EXPECT_GT(reply.results[0].metrics().at("items_per_s"), 0);
  EXPECT_THAT(reply.results[0].validation().checks(), SizeIs(1));
  EXPECT_THAT(daemon.ask(quickly).results, SizeIs(4));
  EXPECT_TRUE(exited(daemon.benchctl({"submit", "sort", "--benchmark", "sort/1025"}), 2,
                     "did you mean 'sort/1024'"));
}

TEST_F(OwnBenchmarks, TheClpeakExampleMeasuresLatency) {
  if (!can_run_clpeak()) {
    GTEST_SKIP() << "clpeak or an OpenCL driver is not installed";
  }
  define_example("clpeak-latency");
  const v1::Result result = first_result({"clpeak-latency", "--max-time", "0"});
  EXPECT_GT(result.headline().value(), 0) << result.error();
  EXPECT_EQ(result.backend(), "opencl");
  EXPECT_THAT(result.platform(), Not(IsEmpty()));
}

TEST_F(OwnBenchmarks, ACommandThatGetsOpenclIndicesUsesTheLoaderThatCountedThem) {
  if (!can_run_clpeak()) {
    GTEST_SKIP() << "clpeak or an OpenCL driver is not installed";
  }
  write_file(scratch / "lab/libOpenCL.so.1", "the loader that the command would find for itself");
  define("placed", R"(
command = ["sh", "-c", "clpeak --version", "{opencl.platform}", "{opencl.device}"]
environment.LD_LIBRARY_PATH = "{folder}"
backend = "opencl"
check = [{ name = "loaded", pattern = 'clpeak version' }]
)");
  const v1::Result result = first_result({"placed", "--max-time", "0"});
  EXPECT_EQ(result.status(), v1::RESULT_STATUS_OK) << result.error();
}

TEST_F(OwnBenchmarks, TheClpeakExampleMeasuresArithmetic) {
  if (std::getenv("BENCHD_SLOW_TESTS") == nullptr || !can_run_clpeak()) {
    GTEST_SKIP() << "it needs BENCHD_SLOW_TESTS, clpeak and an OpenCL driver";
  }
  define_example("clpeak");
  const v1::Result result = first_result({"clpeak", "--max-time", "0"});
  EXPECT_GT(result.headline().value(), 0) << result.error();
}

TEST_F(OwnBenchmarks, ThePythonWorkerIsAWholeWorker) {
  if (!std::filesystem::exists("/usr/bin/python3")) {
    GTEST_SKIP() << "python3 is not installed";
  }
  std::filesystem::copy_file(installed("share/benchd/examples/python/zlib_worker.py"),
                             scratch / "workers/benchd-worker-zlib");
  reload_until("\"zlib\"");
  const Reply reply = daemon.ask({"submit", "zlib", "--size", "1KiB,4KiB"});
  ASSERT_TRUE(exited(reply, 0));
  ASSERT_THAT(reply.results, SizeIs(2));
  const v1::Result& result = reply.results[1];
  EXPECT_NEAR(result.headline().value() * result.timing().median_s(), 4096, 1e-6);
  EXPECT_THAT(result.validation().checks(), SizeIs(1));
  EXPECT_EQ(result.device().id(), first_result({"echo"}).device().id());
}

}  // namespace
}  // namespace benchd::e2e
