#include "common/model/json.h"

#include <gmock/gmock.h>

#include "benchd/v1/result.pb.h"
#include "common/error.h"

namespace benchd {
namespace {

TEST(Json, ZerosArePrintedButWhatWasNotMeasuredIsAbsent) {
  EXPECT_EQ(to_json_line(v1::Timing()),
            "{\"median_s\":0,\"min_s\":0,\"sample_count\":0,\"batch_size\":0}\n");
  EXPECT_EQ(to_json_line(v1::Samples()), "{\"seconds\":[]}\n");
}

TEST(Json, NumbersAndTextSurviveTheRoundTrip) {
  v1::Check check;
  check.set_name("two\nlines \"é\"");
  check.set_tolerance(0.1 + 0.2);
  v1::Check again;
  parse_json(to_indented_json(check), again);
  EXPECT_EQ(again.name(), check.name());
  EXPECT_EQ(again.tolerance(), check.tolerance());
}

TEST(Json, FieldsOfANewerPeerAreIgnoredButRubbishIsNot) {
  v1::Timing timing;
  parse_json(R"({"median_s": 2, "from_the_future": {"x": [1]}})", timing);
  EXPECT_EQ(timing.median_s(), 2);
  EXPECT_THROW(parse_json("{\"median_s\": ", timing), Error);
  EXPECT_THROW(parse_json(R"({"median_s": "soon"})", timing), Error);
}

}  // namespace
}  // namespace benchd
