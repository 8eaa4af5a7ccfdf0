#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "benchd/v1/result.pb.h"

namespace benchd::server {

// What the current case has told of its soak, in bounded memory, for when it is cut short.
class SoakSoFar {
 public:
  void add(const v1::TimelinePoint& point);
  void set(const v1::Validation& validation) { validation_ = validation; }

  [[nodiscard]] bool has_begun() const { return !stretches_.empty() || validation_.has_value(); }
  [[nodiscard]] bool found_wrong() const {
    return validation_ && validation_->launches().wrong() > 0;
  }

  // Gives a result that is not valid whatever of this it lacks. A wrong launch makes it invalid.
  void complete(v1::Result& result) const;

 private:
  // Points in a row: their means, but the last time and the highest temperature.
  struct Stretch {
    v1::TimelinePoint point;
    std::uint64_t count = 1;

    void merge(const Stretch& next);
  };

  std::vector<Stretch> stretches_;
  std::uint64_t points_per_stretch_ = 1;
  std::optional<v1::Validation> validation_;
};

}  // namespace benchd::server
