#include "kernels/workers/command/definition.h"

#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "common/error.h"
#include "kernels/workers/command/arguments.h"
#include "kernels/workers/command/invocation.h"
#include "kernels/workers/command/library.h"

namespace benchd::command {
namespace {

Definition defined(const std::string& text) { return read_definition(text, "/lab/mine.toml"); }

std::string refusal_of(const std::string& text) {
  try {
    defined(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "it was accepted";
}

constexpr const char* every_kind_of_parameter = R"(
command = ["bench", "--n={n}", "{fast}", "{mode}", "{label}", "{input}", "", '{"a":{"b":{{n}}}}']
environment = { OMP_NUM_THREADS = "{cpus}", DATA = "{folder}/data" }
device = "gpu"
parameter = [
  { name = "n", type = "size", min = "1KiB", default = ["4KiB", 8192] },
  { name = "fast", type = "boolean", flag = "--fast" },
  { name = "mode", type = "choice", choices = { a = "-A", b = "-B" } },
  { name = "label", type = "text", pattern = '.+' },
  { name = "input", type = "file" },
]
)";

TEST(CommandDefinition, EachValueBecomesOneArgumentAndIsNotReadAgain) {
  v1::WorkerRequest request;
  request.mutable_device()->set_uuid("1234");
  (*request.mutable_inputs())["hash"].set_fd(7);
  const Task task{request, defined(every_kind_of_parameter), {.path = "/bin/bench"}, 6};
  harness::Parameters params({{"n", "4096"},
                              {"fast", "false"},
                              {"mode", "b"},
                              {"label", "x; $(id) {n} -y"},
                              {"input", "hash"}});
  const Invocation invocation = invocation_for(task, params);
  EXPECT_THAT(invocation.words,
              testing::ElementsAre("/bin/bench", "--n=4096", "-B", "x; $(id) {n} -y", "/dev/fd/7",
                                   "", R"({"a":{"b":{n}}})"));
  EXPECT_EQ(invocation.environment.at("OMP_NUM_THREADS"), "6");
  EXPECT_EQ(invocation.environment.at("DATA"), "/lab/data");
  EXPECT_EQ(invocation.environment.at("CUDA_VISIBLE_DEVICES"), "GPU-1234");
  EXPECT_THAT(task.definition.parameters[0].declared.default_values(),
              testing::ElementsAre("4096", "8192"));

  params.set("fast", "true");
  request.mutable_device()->set_parent_uuid("whole");
  EXPECT_EQ(invocation_for(task, params).words[2], "--fast");
  EXPECT_EQ(invocation_for(task, params).environment.at("CUDA_VISIBLE_DEVICES"), "MIG-1234");
}

TEST(CommandDefinition, NoTextPassesForAnOptionWhateverItsPatternAllows) {
  const OwnParameter label = defined(every_kind_of_parameter).parameters[3];
  for (const std::string& value : std::vector<std::string>{"-v",
                                                           "--out=x",
                                                           "+x",
                                                           "@options",
                                                           " -v",
                                                           "",
                                                           "a\nb",
                                                           {"a\0b", 3},
                                                           std::string(2000, 'a')}) {
    EXPECT_THROW(spell_argument(label, value), Error) << value;
  }
}

TEST(CommandDefinition, ByDefaultATextIsOneWordAndANumberIsNotNegative) {
  const Definition definition = defined(R"(command = ["x", "{t}", "{n}"]
      parameter = [{ name = "t", type = "text" }, { name = "n", type = "real" }])");
  EXPECT_EQ(spell_argument(definition.parameters[0], "run-1.5_b"), "run-1.5_b");
  for (const char* value : {"a b", "/etc/passwd", "../up", "a;b", "a=b"}) {
    EXPECT_THROW(spell_argument(definition.parameters[0], value), Error) << value;
  }
  EXPECT_TRUE(definition.parameters[1].declared.has_minimum());
  EXPECT_EQ(definition.parameters[1].declared.minimum(), 0);
}

TEST(CommandDefinition, AMistakeIsNamedWithItsLine) {
  const std::string plain = "command = ['x']\n";
  const std::string with_n = "command = ['x', '{n}']\n[[parameter]]\nname = 'n'\n";
  const std::string metric = plain + "[[metric]]\nname = 'm'\n";
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"", "line 1: command must be a list"},
      {"\ncommand = 'x --fast'", "line 2: command must be a list"},
      {plain + "device = gpu", "line 2: "},
      {plain + "devise = 'gpu'", "line 2: unknown key 'devise'; did you mean 'device'"},
      {plain + "backend = 'cuda'", "line 2: with device = \"cpu\", backend must be cpu or opencl"},
      {plain + "device = 'any'", "line 1: nothing tells the command which device"},
      {plain + "timeout = 'long'", "line 2: timeout must be a duration"},
      {R"(command = ['x', "\u0000"])", "line 1: command takes"},
      {"command = ['{n}']", "line 1: no parameter can choose the program"},
      {"command = ['x', '{cpu}']", "line 1: unknown placeholder {cpu}; did you mean 'cpus'"},
      {"command = ['x', '--{t}']\nparameter = [{ name = 't', type = 'text' }]",
       "line 1: a client could name any option"},
      {plain + "[[parameter]]\nname = 'n'\ntype = 'real'", "line 3: neither command nor"},
      {plain + "[[parameter]]\nname = 'repeat'", "line 3: the name 'repeat' is taken"},
      {with_n, "line 2: type is missing"},
      {with_n + "type = 'integer'\nmax = 9\ndefault = 10", "line 6: --n cannot be '10'"},
      {with_n + "type = 'integer'\nflag = '-n'", "line 5: unknown key 'flag'"},
      {with_n + "type = 'choice'", "line 2: a choice needs choices"},
      {plain + "[metric]\nname = 'm'", "line 2: begin each metric with [[metric]]"},
      {metric + "unit = 's'\npattern = '(('", "line 5: the pattern is not valid"},
      {metric + "unit = 's'\npattern = 'time'", "line 5: the pattern needs one group"},
      {metric + "unit = 'GB/s'", "line 4: give a base unit"},
      {metric + "unit = 'points'", "line 4: say whether better"},
      {metric + "unit = 's'\nfield = 'real_time'", "line 5: a field needs format"},
      {plain + "[[check]]\nname = 'c'\npattern = 'PASS|'",
       "line 4: this pattern matches an empty"}};
  for (const auto& [text, cause] : mistakes) {
    EXPECT_THAT(refusal_of(text), testing::StartsWith("/lab/mine.toml, " + cause)) << text;
  }
}

TEST(CommandDefinition, OnlyAnEditThatChangesTheProblemChangesItsVersion) {
  const auto version = [](const std::string& top, const std::string& scale = "1") {
    return problem_version_of(defined(
        top + "\n[[metric]]\nname = 'm'\nunit = 's'\npattern = '(.+)'\nscale = " + scale + "\n"));
  };
  const std::uint32_t original = version("command = ['x', '-a']");
  EXPECT_EQ(version("\xEF\xBB\xBF# new\r\ndescription = 'd'\r\ncommand = [ \"/opt/x\", '-a' ]\r\n"
                    "timeout = 5\r"),
            original);
  EXPECT_NE(version("command = ['x', '-b']"), original);
  EXPECT_NE(version("command = ['x', '-', 'a']"), original);
  EXPECT_NE(version("command = ['x', '-a']\nenvironment.N = 2"), original);
  EXPECT_NE(version("command = ['x', '-a']", "1e-3"), original);
  // Stored keys depend on it.
  EXPECT_EQ(original, 3746938425U);
}

}  // namespace
}  // namespace benchd::command
