#include "common/text/moment.h"

#include <google/protobuf/util/time_util.h>

#include <cmath>
#include <ctime>

#include "common/text/units.h"

namespace benchd {
namespace {

std::optional<std::time_t> parse_calendar_time(const std::string& text, TimeZone zone) {
  for (const char* layout : {"%F", "%F %R", "%F %T", "%FT%R", "%FT%T"}) {
    std::tm fields{.tm_isdst = -1};
    const char* end = strptime(text.c_str(), layout, &fields);
    if (end != nullptr && *end == '\0') {
      const int day = fields.tm_mday;
      const std::time_t time = zone == TimeZone::local ? std::mktime(&fields) : timegm(&fields);
      // Both turn 30 February into a day in March.
      return fields.tm_mday == day ? std::optional(time) : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<google::protobuf::Timestamp> read_rfc3339(const std::string& text) {
  // In the first and last years an offset may leave a Timestamp's range, which is fatal to
  // protobuf.
  const std::optional<double> year = parse_number(text.substr(0, text.find('-')));
  const bool is_safe = year && ((*year > 1 && *year < 9999) || text.ends_with('Z'));
  google::protobuf::Timestamp moment;
  if (is_safe && google::protobuf::util::TimeUtil::FromString(text, &moment)) {
    return moment;
  }
  return std::nullopt;
}

std::optional<google::protobuf::Timestamp> read_moment(const std::string& text,
                                                       const google::protobuf::Timestamp& now,
                                                       TimeZone zone) {
  using google::protobuf::util::TimeUtil;
  // A bare number is refused: "2026" is more likely a year than a count of seconds.
  if (const auto ago = parse_seconds(text); ago && *ago >= 0 && !parse_number(text)) {
    const double since_epoch = std::min(*ago, static_cast<double>(now.seconds()));
    return now - TimeUtil::MillisecondsToDuration(std::llround(since_epoch * 1e3));
  }
  if (const auto time = parse_calendar_time(text, zone)) {
    if (*time < TimeUtil::kTimestampMinSeconds || *time > TimeUtil::kTimestampMaxSeconds) {
      return std::nullopt;
    }
    return TimeUtil::TimeTToTimestamp(*time);
  }
  return read_rfc3339(text);
}

}  // namespace benchd
