#include <algorithm>

#include "common/model/json.h"
#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

class Export : public FakeNode {
 protected:
  void SetUp() override {
    ASSERT_TRUE(exited(submit({"--act", "succeed,invalid", "--size", "1,2", "--tag", "b=1", "--tag",
                               "a==cmd|<b>*x*\x1b[2J\nhttp://y"}),
                       1));
  }

  [[nodiscard]] std::string exported(const Words& flags = {}) const {
    const Outcome outcome = daemon.benchctl(Words{"export"} + flags);
    EXPECT_TRUE(exited(outcome, 0));
    return outcome.out;
  }
};

TEST_F(Export, ImportedElsewhereItGivesTheSameLinesHoweverOftenItIsImported) {
  const std::string lines = exported();
  ASSERT_EQ(std::ranges::count(lines, '\n'), 4);
  v1::Result first;
  parse_json(lines.substr(0, lines.find('\n')), first);
  EXPECT_EQ(first.case_index(), 0);
  EXPECT_THAT(first.samples().seconds(), Not(IsEmpty()));

  const Daemon other(options());
  EXPECT_EQ(other.benchctl({"import", "-"}, lines).out, "Added 4 results\n");
  EXPECT_EQ(other.benchctl({"import", "-"}, lines + lines).out,
            "Added 0 results; 8 already known\n");
  EXPECT_EQ(other.benchctl({"export"}).out, lines);
  EXPECT_EQ(other.benchctl({"export", "--job", first.job_id().substr(0, 8)}).out, lines);
  EXPECT_TRUE(exited(other.benchctl({"show", first.id()}), 0));
}

TEST_F(Export, TakesTheFiltersOfResults) {
  EXPECT_EQ(std::ranges::count(exported({"--status", "ok", "--param", "size=2"}), '\n'), 1);
  EXPECT_THAT(exported({"--limit", "1"}), HasSubstr("\"case_index\":3"));
  EXPECT_EQ(exported({"--device", "cpu"}), "");
  EXPECT_TRUE(exited(daemon.benchctl({"export", "--format", "markdwon"}), 2, "mean 'markdown'"));
}

TEST_F(Export, TheOutputFileChoosesCsvWhoseCellsAreNoFormulas) {
  EXPECT_EQ(exported({"--output", scratch / "all.csv"}), "");
  EXPECT_THAT(read_file(scratch / "all.csv"),
              AllOf(testing::StartsWith("id,"), HasSubstr("tag.a"), HasSubstr("\"'=cmd")));
  EXPECT_TRUE(exited(daemon.benchctl({"export", "--output", scratch.path()}), 2, "file's name"));
}

TEST_F(Export, MarkdownKeepsTextAsText) {
  const std::string table = exported({"--format", "markdown"});
  EXPECT_EQ(std::ranges::count(table, '\n'), 6);
  EXPECT_THAT(table, AllOf(HasSubstr(R"(a==cmd\|\<b\>\*x\*\\x1b\[2J)"), HasSubstr(R"(http\://y)"),
                           HasSubstr("| 500 things/s | valid |")));
}

TEST_F(Export, GoogleBenchmarksFormatNamesEachCaseThatHasATime) {
  const Outcome outcome = daemon.benchctl({"export", "--format", "gbench"});
  EXPECT_TRUE(exited(outcome, 0, "Left out 2 results"));
  EXPECT_THAT(
      outcome.out,
      AllOf(HasSubstr(R"("name":"fake/gpu:0/fake/fast/act:succeed/label:case/offset:0/size:2")"),
            HasSubstr(R"("real_time":2000000.0,)"), HasSubstr(R"("time_unit":"ns")"),
            HasSubstr(R"("things_per_s":500.0)")));
  EXPECT_EQ(daemon.benchctl({"import", "-"}, outcome.out).out, "Added 2 results\n");
  EXPECT_THAT(exported({"--format", "gbench", "--device", "gpu:1"}), HasSubstr("[\n]}"));
}

}  // namespace
}  // namespace benchd::e2e
