#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "common/text/words.h"

namespace benchd::server {

// Valid UTF-8 from the first `max_bytes`, with "..." if there was more.
std::string excerpt(std::string_view bytes, std::size_t max_bytes);

// The first five, and how many more.
std::string some_of(const std::vector<std::string>& names);

// The token in "Bearer TOKEN". Empty if the header has another form.
std::string_view bearer_secret(std::string_view authorization);

// Keeps the beginning and the end of a stream of any length.
class BoundedLog {
 public:
  explicit BoundedLog(std::size_t max_bytes) : half_(max_bytes / 2) {}

  void append(std::string_view bytes);
  [[nodiscard]] std::size_t bytes_seen() const { return bytes_seen_; }
  // Valid UTF-8, which says where something was cut.
  [[nodiscard]] std::string text() const;

 private:
  std::size_t half_;
  std::size_t bytes_seen_ = 0;
  std::string head_;
  std::string tail_;
};

}  // namespace benchd::server
