#include "client/command_line/arguments.h"

#include <gmock/gmock.h>
#include <google/protobuf/util/time_util.h>

#include "common/error.h"

namespace benchd::client {
namespace {

using testing::ElementsAre;

Arguments read_words(std::vector<std::string> words) {
  return {std::move(words), {{"n", "N"}, {"tag", "KEY=VALUE"}, {"save", ""}}};
}

TEST(Arguments, FlagsMayStandAnywhereAndTakeOneWordEach) {
  const Arguments arguments = read_words({"--n", "-1,2", "submit", "--save", "x", "--n=3", "-"});
  EXPECT_EQ(arguments.command(), "submit");
  EXPECT_THAT(arguments.operands(), ElementsAre("x", "-"));
  EXPECT_THAT(arguments.list("n"), ElementsAre("-1", "2", "3"));
  EXPECT_TRUE(arguments.is_on("save"));
}

TEST(Arguments, AValueIsKeptAsTyped) {
  EXPECT_THAT(read_words({"--n", "[a,b]"}).values("n"), ElementsAre("[a,b]"));
  EXPECT_THAT(read_words({"--tag", "a=b=c,d", "--tag=e="}).pairs("tag"),
              ElementsAre(testing::Pair("a", "b=c,d"), testing::Pair("e", "")));
}

TEST(Arguments, AnEmptyValueDoesNotSwallowTheNextWord) {
  const Arguments arguments = read_words({"--n=", "--save"});
  EXPECT_THAT(arguments.values("n"), ElementsAre(""));
  EXPECT_TRUE(arguments.is_on("save"));
}

TEST(Arguments, ASwitchCanBeSpelledOut) {
  EXPECT_FALSE(read_words({"--save=false"}).is_on("save"));
  EXPECT_FALSE(read_words({}).is_on("save"));
}

TEST(Arguments, TwoDashesEndTheFlags) {
  const Arguments arguments = read_words({"show", "--", "--save"});
  EXPECT_THAT(arguments.operands(), ElementsAre("--save"));
  EXPECT_FALSE(arguments.has("save"));
}

TEST(Arguments, AnUnknownFlagCanBeLearnedLater) {
  const Arguments arguments = read_words({"submit", "--dt", "5"});
  EXPECT_THROW(arguments.reject_unknown_flags(), Error);
  const Arguments learned = arguments.with_flags({{"dt", "X"}});
  EXPECT_NO_THROW(learned.reject_unknown_flags());
  EXPECT_EQ(learned.integer("dt", 0, 9), 5);
}

TEST(Arguments, ContradictoryValuesAreRefused) {
  EXPECT_THROW((void)read_words({"--n", "1", "--n", "2"}).text("n"), Error);
}

TEST(Moment, ATimeAgoALocalDateAndAFullTimeAreRead) {
  const auto now = google::protobuf::util::TimeUtil::SecondsToTimestamp(1'000'000);
  EXPECT_EQ(parse_moment("since", "2h", now).seconds(), 1'000'000 - 7200);
  EXPECT_EQ(parse_moment("since", "1e30d", now).seconds(), 0);
  EXPECT_EQ(parse_moment("since", "1970-01-02T01:00:00+01:00", now).seconds(), 86400);
  EXPECT_EQ(parse_moment("since", "2026-01-15 14:30", now).seconds() -
                parse_moment("since", "2026-01-15", now).seconds(),
            14 * 3600 + 30 * 60);
  for (const char* text : {"2026", "2026-02-30", "-2h", "yesterday", "", "0000-01-01",
                           "0001-01-01T00:00:00+01:00", "9999-12-31T23:59:59-01:00"}) {
    EXPECT_THROW(parse_moment("since", text, now), Error) << text;
  }
}

}  // namespace
}  // namespace benchd::client
