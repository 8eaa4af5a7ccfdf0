#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "common/error.h"

namespace benchd::harness {

struct VariantInfo {
  std::string name;
  std::string description;
  // Raise it with any change that can move the variant's speed.
  std::uint32_t revision = 1;
  // Set if it cannot run on this node, for want of a library for instance.
  std::string unavailable_reason;
};

// `Factory` is the signature of the function that prepares it, which each workload defines.
template <typename Factory>
struct Variant {
  VariantInfo info;
  std::function<Factory> prepare;
};

template <typename Factory>
const Variant<Factory>& find_variant(const std::vector<Variant<Factory>>& variants,
                                     const std::string& name) {
  const auto found =
      std::ranges::find_if(variants, [&](const auto& one) { return one.info.name == name; });
  if (found == variants.end()) {
    fail(ErrorKind::unsupported, "this worker has no variant '{}'", name);
  }
  return *found;
}

}  // namespace benchd::harness
