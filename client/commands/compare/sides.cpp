#include "client/commands/compare/sides.h"

#include <google/protobuf/util/time_util.h>

#include <cstdint>
#include <ctime>

#include "client/command_line/arguments.h"
#include "common/error.h"

namespace benchd::client {
namespace {

using google::protobuf::Timestamp;

enum class SideKind : std::uint8_t { job, tag, period, day, moment };

SideKind side_kind(const std::string& text) {
  const auto has_only = [&](const char* characters) {
    return text.find_first_not_of(characters) == std::string::npos;
  };
  if (text.find('=') != std::string::npos) {
    return SideKind::tag;
  }
  if (text.find("..") != std::string::npos) {
    return SideKind::period;
  }
  // "7d" and "365d" are hexadecimal too.
  const bool is_days_ago = text.size() <= 4 && text.ends_with('d') && has_only("0123456789d");
  if (!text.empty() && has_only("0123456789abcdefABCDEF") && !is_days_ago) {
    return SideKind::job;
  }
  return has_only("0123456789-") ? SideKind::day : SideKind::moment;
}

// By the calendar: a day on which the clocks change is not 24 hours long.
Timestamp next_midnight(const Timestamp& midnight) {
  const std::time_t seconds = midnight.seconds();
  std::tm fields{};
  ::localtime_r(&seconds, &fields);
  ++fields.tm_mday;
  fields.tm_isdst = -1;
  return google::protobuf::util::TimeUtil::TimeTToTimestamp(std::mktime(&fields));
}

Timestamp side_moment(const std::string& flag, const std::string& text, const Timestamp& now) {
  try {
    return parse_moment(flag, text, now);
  } catch (const Error&) {
    fail(ErrorKind::invalid_input,
         "'{:.80}' is not a job id, a tag (driver=new), a date (2026-03-01), a time (7d, "
         "2026-03-01T14:30) or a period (14d..7d), nor is there such a file; to compare nodes, use "
         "--node A,B",
         text);
  }
}

// The server takes a bare name for whatever has it, a tag first.
void add_named_condition(const std::string& name, const std::string& value,
                         v1::ResultFilter& filter) {
  const std::string rest = name.substr(name.find('.') + 1);
  if (name.starts_with("env.")) {
    (*filter.mutable_environment())[rest] = value;
  } else if (name.starts_with("param.")) {
    (*filter.mutable_params())[rest] = value;
  } else {
    (*filter.mutable_tags())[name] = value;
  }
}

v1::ResultFilter side_filter(const std::string& flag, const std::string& text,
                             const Timestamp& now) {
  v1::ResultFilter filter;
  switch (side_kind(text)) {
    case SideKind::job:
      filter.set_job_id(text);
      break;
    case SideKind::tag:
      add_named_condition(text.substr(0, text.find('=')), text.substr(text.find('=') + 1), filter);
      break;
    case SideKind::period:
      if (const std::string from = text.substr(0, text.find("..")); !from.empty()) {
        *filter.mutable_since() = side_moment(flag, from, now);
      }
      if (const std::string to = text.substr(text.find("..") + 2); !to.empty()) {
        *filter.mutable_until() = side_moment(flag, to, now);
      }
      break;
    case SideKind::day:
      *filter.mutable_since() = side_moment(flag, text, now);
      *filter.mutable_until() = next_midnight(filter.since());
      break;
    case SideKind::moment:
      *(flag == "before" ? filter.mutable_until() : filter.mutable_since()) =
          side_moment(flag, text, now);
      break;
  }
  return filter;
}

}  // namespace

void read_sides(const std::optional<std::string>& before, const std::optional<std::string>& after,
                v1::CompareRequest& request) {
  const Timestamp now = google::protobuf::util::TimeUtil::GetCurrentTime();
  if (before && after && *before != *after) {
    *request.mutable_before() = side_filter("before", *before, now);
    *request.mutable_after() = side_filter("after", *after, now);
    return;
  }
  const std::string text = before.value_or(after.value_or(""));
  if (const SideKind kind = side_kind(text); kind != SideKind::day && kind != SideKind::moment) {
    fail(ErrorKind::invalid_input,
         "'{:.80}' needs something else to be compared with: give both --before and --after", text);
  }
  const Timestamp divide = side_moment("before", text, now);
  *request.mutable_before()->mutable_until() = divide;
  *request.mutable_after()->mutable_since() = divide;
}

}  // namespace benchd::client
