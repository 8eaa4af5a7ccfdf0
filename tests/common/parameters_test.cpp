#include "common/model/parameters.h"

#include <gmock/gmock.h>

#include "benchd/v1/workload.pb.h"
#include "common/error.h"

namespace benchd {
namespace {

v1::Parameter parameter_of(v1::ParameterType type) {
  v1::Parameter parameter;
  parameter.set_name("p");
  parameter.set_type(type);
  return parameter;
}

void expect_refusal(const v1::Parameter& parameter, const std::string& text,
                    const std::string& saying) {
  EXPECT_THAT([&] { canonical_value(parameter, text); },
              testing::ThrowsMessage<Error>(testing::HasSubstr(saying)))
      << text;
}

TEST(Parameters, EachValueHasOneSpelling) {
  EXPECT_EQ(canonical_value(parameter_of(v1::PARAMETER_TYPE_INTEGER), "1e6"), "1000000");
  EXPECT_EQ(canonical_value(parameter_of(v1::PARAMETER_TYPE_INTEGER), "9e15"), "9000000000000000");
  EXPECT_EQ(canonical_value(parameter_of(v1::PARAMETER_TYPE_REAL), "1e-3"), "0.001");
  EXPECT_EQ(canonical_value(parameter_of(v1::PARAMETER_TYPE_REAL), "-0.0"), "0");
  EXPECT_EQ(canonical_value(parameter_of(v1::PARAMETER_TYPE_SIZE), "1KiB"), "1024");
  EXPECT_EQ(canonical_value(parameter_of(v1::PARAMETER_TYPE_DURATION), "500ms"), "0.5");
  EXPECT_EQ(canonical_value(parameter_of(v1::PARAMETER_TYPE_BOOLEAN), "yes"), "true");
  EXPECT_EQ(canonical_value(parameter_of(v1::PARAMETER_TYPE_TEXT), " 1e3,"), " 1e3,");
}

TEST(Parameters, ARangeIncludesItsEndsAndIsStatedOnRefusal) {
  v1::Parameter count = parameter_of(v1::PARAMETER_TYPE_INTEGER);
  count.set_minimum(2);
  count.set_maximum(8);
  count.add_choices("auto");
  for (const char* text : {"2", "8", "auto"}) {
    EXPECT_EQ(canonical_value(count, text), text);
  }
  for (const char* text : {"1", "9", "2.5", "", "many"}) {
    expect_refusal(count, text, "a whole number from 2 to 8, or auto");
  }
}

TEST(Parameters, ASweptRangeDoublesMultipliesOrAdds) {
  using testing::ElementsAre;
  const v1::Parameter count = parameter_of(v1::PARAMETER_TYPE_INTEGER);
  EXPECT_THAT(swept_values(count, "2k..16k"), ElementsAre("2048", "4096", "8192", "16384"));
  EXPECT_THAT(swept_values(count, "3..1e+3x10"), ElementsAre("3", "30", "300"));
  EXPECT_THAT(swept_values(count, "0..2k+1k"), ElementsAre("0", "1024", "2048"));
  EXPECT_THAT(swept_values(parameter_of(v1::PARAMETER_TYPE_REAL), "0.1..0.3+0.1"),
              ElementsAre("0.1", "0.2", "0.3"));
  EXPECT_THAT(swept_values(parameter_of(v1::PARAMETER_TYPE_SIZE), "1KiB..2KiB"),
              ElementsAre("1024", "2048"));
  EXPECT_THAT(swept_values(parameter_of(v1::PARAMETER_TYPE_TEXT), "1..4"), ElementsAre("1..4"));
  for (const char* text : {"8..2", "0..8", "1..", "..4", "1..8+0", "1..8x1", "1..8+", "1..1e9+1"}) {
    EXPECT_THROW(swept_values(count, text), Error) << text;
  }
}

TEST(Parameters, AnIntegerThatWouldBeRoundedIsRefused) {
  expect_refusal(parameter_of(v1::PARAMETER_TYPE_INTEGER), "9007199254740993", "whole number");
}

TEST(Parameters, AMistypedChoiceGetsASuggestion) {
  v1::Parameter cache = parameter_of(v1::PARAMETER_TYPE_CHOICE);
  cache.add_choices("cold");
  cache.add_choices("warm");
  expect_refusal(cache, "wram", "did you mean 'warm'?");
}

TEST(Parameters, AFileIsAHashAndNeverAPath) {
  const v1::Parameter file = parameter_of(v1::PARAMETER_TYPE_FILE);
  EXPECT_EQ(canonical_value(file, std::string(64, 'a')), std::string(64, 'a'));
  expect_refusal(file, "../" + std::string(61, 'a'), "SHA-256");
}

}  // namespace
}  // namespace benchd
