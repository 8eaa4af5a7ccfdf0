#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace benchd::server::http {

struct QueryItem {
  std::string name;
  // Absent where the name stands without "=".
  std::optional<std::string> value;
};

// The part of a URL that a request names, decoded.
struct Target {
  std::string path;
  std::vector<QueryItem> query;
};

// Throws Error on a bad escape, and on what is not UTF-8.
Target parse_target(std::string_view target);

// If the path fits the pattern: what stands in it for {id}, or "" where the pattern has none.
std::optional<std::string> match_path(std::string_view pattern, std::string_view path);

// Takes `format` out of the query.
bool wants_csv(std::vector<QueryItem>& query);

}  // namespace benchd::server::http
