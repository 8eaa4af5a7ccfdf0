#pragma once

#include <cstddef>
#include <iterator>
#include <string>

#include "common/import/import_file.h"

namespace benchd {

// Feeds one object of a file to a JSON parser. Google Benchmark prints NaN, inf and Infinity bare,
// which JSON does not allow; they come out as null.
class JsonCharacters {
 public:
  struct Iterator {
    // NOLINTBEGIN(readability-identifier-naming): the standard library's names
    using iterator_category = std::input_iterator_tag;
    using value_type = char;
    using difference_type = std::ptrdiff_t;
    using pointer = const char*;
    using reference = char;
    // NOLINTEND(readability-identifier-naming)

    // Null at the end.
    JsonCharacters* source = nullptr;

    char operator*() const { return source->pending_.front(); }
    Iterator& operator++() {
      source->pending_.erase(0, 1);
      return *this;
    }
    bool operator==(const Iterator& other) const { return is_at_end() == other.is_at_end(); }
    [[nodiscard]] bool is_at_end() const { return source == nullptr || !source->fill(); }
  };

  explicit JsonCharacters(ImportFile& file) : file_(file) {}

  Iterator begin() { return {this}; }
  static Iterator end() { return {}; }
  // The parser has let go of what it read so far.
  void start_next_part() { part_bytes_ = 0; }

 private:
  // False at the end of the object or of the file.
  bool fill();

  ImportFile& file_;
  std::string pending_;
  int depth_ = 0;
  bool is_closed_ = false;
  bool in_string_ = false;
  bool after_backslash_ = false;
  std::size_t part_bytes_ = 0;
  std::size_t total_bytes_ = 0;
};

}  // namespace benchd
