#pragma once

#include <google/protobuf/timestamp.pb.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace benchd {

// Of a date or time that names none.
enum class TimeZone : std::uint8_t { local, utc };

// For messages.
inline constexpr std::string_view moment_forms =
    "a time ago (2h, 7d), a date (2026-03-01) or a time (2026-03-01T14:30, 2026-03-01T14:30:00Z)";

// Only with a time zone: 2026-03-01T14:30:00Z.
std::optional<google::protobuf::Timestamp> read_rfc3339(const std::string& text);

std::optional<google::protobuf::Timestamp> read_moment(const std::string& text,
                                                       const google::protobuf::Timestamp& now,
                                                       TimeZone zone);

}  // namespace benchd
