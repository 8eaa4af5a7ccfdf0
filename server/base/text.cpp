#include "server/base/text.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <span>

namespace benchd::server {

std::string excerpt(std::string_view bytes, std::size_t max_bytes) {
  return valid_utf8(bytes.substr(0, max_bytes)) + (bytes.size() > max_bytes ? "..." : "");
}

std::string some_of(const std::vector<std::string>& names) {
  const std::size_t shown = std::min<std::size_t>(names.size(), 5);
  return fmt::format(
      "{}{}", fmt::join(std::span(names).first(shown), ", "),
      shown == names.size() ? "" : fmt::format(" and {} more", names.size() - shown));
}

std::string_view bearer_secret(std::string_view authorization) {
  constexpr std::string_view scheme = "bearer ";
  const std::size_t start = authorization.find_first_not_of(' ', scheme.size());
  if (start == std::string_view::npos || !boost::algorithm::istarts_with(authorization, scheme)) {
    return {};
  }
  return authorization.substr(start);
}

void BoundedLog::append(std::string_view bytes) {
  bytes_seen_ += bytes.size();
  const std::size_t for_head = std::min(bytes.size(), half_ - head_.size());
  head_ += bytes.substr(0, for_head);
  tail_ += bytes.substr(for_head);
  // Trimming only at twice the size keeps the cost of a byte constant.
  if (tail_.size() > 2 * half_) {
    tail_.erase(0, tail_.size() - half_);
  }
}

std::string BoundedLog::text() const {
  const std::string tail = tail_.substr(tail_.size() - std::min(tail_.size(), half_));
  const std::size_t cut = bytes_seen_ - head_.size() - tail.size();
  return valid_utf8(head_ + (cut == 0 ? "" : fmt::format("\n[{} bytes cut]\n", cut)) + tail);
}

}  // namespace benchd::server
