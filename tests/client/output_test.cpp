#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/ioctl.h>

#include <cstdlib>
#include <sstream>

#include "client/output/csv.h"
#include "client/output/progress.h"
#include "client/output/table.h"
#include "common/os/file_descriptor.h"
#include "common/wording/text.h"

namespace benchd::client {
namespace {

TEST(Text, ControlCharactersAreSpelledOutAndLettersAreKept) {
  EXPECT_EQ(printable("a\x1b[2J\r\n\x7f\xc2\x9b é"), "a\\x1b[2J\\x0d\\x0a\\x7f\\u009b é");
  EXPECT_EQ(printable_lines("a\tb\n\a"), "a\tb\n\\x07");
  EXPECT_EQ(printable("\x9b"), "\uFFFD");
}

TEST(Text, TruncationCountsLettersNotBytes) {
  EXPECT_EQ(truncate_to_width("ééé", 3), "ééé");
  EXPECT_EQ(truncate_to_width("éééé", 3), "éé…");
}

TEST(Csv, FieldsAreQuotedOnlyWhenTheyMustBe) {
  EXPECT_EQ(csv_field("plain text"), "plain text");
  EXPECT_EQ(csv_field("a,\"b\"\nc"), "\"a,\"\"b\"\"\nc\"");
}

TEST(Csv, FormulasAreDefusedButNegativeNumbersAreNot) {
  for (const std::string text : {"=1+1", "+A1", "-1+A1", "@SUM(A1)", " =1"}) {
    EXPECT_EQ(csv_field(text), "'" + text);
  }
  EXPECT_EQ(csv_field("-1.5e-07"), "-1.5e-07");
}

TEST(Table, ColumnsAreAlignedAndEmptyOnesLeftOut) {
  std::ostringstream text;
  Console console(text);
  Table table({{"name"}, {"unused"}, {"n", Table::Layout::right}, {"note"}});
  table.add_row({{"é"}, {}, {"100"}, {"x"}});
  table.add_row({{"longer"}, {}, {"1"}});
  table.print(console);
  table.add_row({{"later"}, {}, {"2"}});
  table.print(console);
  EXPECT_EQ(text.str(),
            "name      n  note\n"
            "é       100  x\n"
            "longer    1\n"
            "later     2\n");
}

class OnATerminal : public testing::Test {
 protected:
  Console terminal(unsigned short columns, const char* no_color) {
    const winsize size{.ws_row = 24, .ws_col = columns};
    EXPECT_EQ(::ioctl(pty.get(), TIOCSWINSZ, &size), 0);
    ::setenv("TERM", "xterm", 1);
    ::setenv("NO_COLOR", no_color, 1);
    return {screen, pty.get()};
  }

  FileDescriptor pty{::posix_openpt(O_RDWR | O_NOCTTY)};
  std::ostringstream screen;
};

TEST_F(OnATerminal, NoColorIsRespected) {
  terminal(80, "").print({{"a", Style::good}});
  terminal(80, "1").print({{"b", Style::good}});
  EXPECT_EQ(screen.str(), "\x1b[32ma\x1b[0m\nb\n");
}

TEST_F(OnATerminal, LongExplanationsFoldUnderThemselves) {
  Console console = terminal(40, "1");
  Table table = definition_table();
  table.add_row({{"--n"}, {"one two three four five six seven eight"}});
  table.print(console);
  EXPECT_EQ(screen.str(), "  --n  one two three four five six seven\n       eight\n");
}

TEST_F(OnATerminal, ANarrowWindowLosesTheLeastImportantColumnFirst) {
  Console console = terminal(10, "1");
  Table table({{"a", Table::Layout::left, 2}, {"b", Table::Layout::left, 1}, {"c"}});
  table.add_row({{"1111"}, {"2222"}, {"3333"}});
  table.print(console);
  EXPECT_EQ(screen.str(), "a     c\n1111  3333\n");
}

TEST_F(OnATerminal, ProgressShowsTheQueueThenABarAndErasesItself) {
  Console console = terminal(80, "1");
  v1::Job job;
  job.set_id("j");
  job.set_state(v1::JOB_STATE_QUEUED);
  job.set_jobs_ahead(2);
  job.set_case_count(2);
  {
    ProgressDisplay display(console, {job});
    EXPECT_THAT(screen.str(), testing::HasSubstr("queued, 2 jobs ahead"));
    v1::JobEvent event;
    event.set_job_id("j");
    job.set_state(v1::JOB_STATE_RUNNING);
    *event.mutable_job() = job;
    display.update(event);
    event.mutable_result();
    display.update(event);
    (*event.mutable_trace_point()->mutable_values())["energy"] = -0.25;
    display.update(event);
    event.mutable_progress()->set_stage("timing");
    event.mutable_progress()->set_fraction(0.5);
    display.update(event);
  }
  EXPECT_THAT(screen.str(), testing::HasSubstr("━─────  75%  2/2  timing"));
  EXPECT_THAT(screen.str(), testing::EndsWith("energy=-0.25\x1b[K\n\x1b[J\r\x1b[2A\x1b[J"));
}

}  // namespace
}  // namespace benchd::client
