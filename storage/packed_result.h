#pragma once

// Nothing outside storage/ includes this.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "storage/result_index.h"

namespace benchd::storage {

// A result in the two parts that are stored, which can be made outside any transaction.
struct PackedResult {
  // Without its samples, trace and timeline.
  v1::Result result;
  // The bytes of that, and of a Result with only those three. The second is empty if it has none.
  std::string record;
  std::string samples;
};

PackedResult pack_result(v1::Result result);
// From a serialised Result, whose bytes it keeps. Nothing if they are malformed.
std::optional<PackedResult> pack_serialised_result(std::string_view bytes);

// As append_result does, for one of many.
std::int64_t append_packed(Connection& connection, const PackedResult& packed, Outline& outline);

}  // namespace benchd::storage
