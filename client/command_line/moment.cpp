#include "client/command_line/moment.h"

#include <google/protobuf/util/time_util.h>

#include <cmath>
#include <ctime>
#include <optional>

#include "common/error.h"
#include "common/units.h"

namespace benchd::client {
namespace {

std::optional<std::time_t> parse_local_time(const std::string& text) {
  for (const char* layout : {"%F", "%F %R", "%F %T", "%FT%R", "%FT%T"}) {
    std::tm fields{.tm_isdst = -1};
    const char* end = strptime(text.c_str(), layout, &fields);
    if (end != nullptr && *end == '\0') {
      const int day = fields.tm_mday;
      const std::time_t time = std::mktime(&fields);
      // mktime turns 30 February into a day in March.
      return fields.tm_mday == day ? std::optional(time) : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace

google::protobuf::Timestamp parse_moment(const std::string& flag, const std::string& text,
                                         const google::protobuf::Timestamp& now) {
  using google::protobuf::util::TimeUtil;
  // A bare number is refused: "2026" is more likely a year than a count of seconds.
  if (const auto ago = parse_seconds(text); ago && *ago >= 0 && !parse_number(text)) {
    const double since_epoch = std::min(*ago, static_cast<double>(now.seconds()));
    return now - TimeUtil::MillisecondsToDuration(std::llround(since_epoch * 1e3));
  }
  if (const auto time = parse_local_time(text)) {
    return TimeUtil::TimeTToTimestamp(*time);
  }
  if (google::protobuf::Timestamp moment; TimeUtil::FromString(text, &moment)) {
    return moment;
  }
  fail(ErrorKind::invalid_input,
       "--{} cannot be '{:.80}'; it takes a time ago (2h, 7d), a date (2026-03-01) or a time "
       "(2026-03-01T14:30, 2026-03-01T14:30:00Z)",
       flag, text);
}

}  // namespace benchd::client
