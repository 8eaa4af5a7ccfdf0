#pragma once

#include <google/protobuf/timestamp.pb.h>

#include <string>

namespace benchd::client {

// Reads a time ago ("2h", "7d"), a local date or time ("2026-03-01", "2026-03-01 14:30") or an
// RFC 3339 time. Throws Error, naming the flag, on anything else.
google::protobuf::Timestamp parse_moment(const std::string& flag, const std::string& text,
                                         const google::protobuf::Timestamp& now);

}  // namespace benchd::client
