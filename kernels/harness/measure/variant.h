#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/error.h"
#include "kernels/harness/measure/device.h"

namespace benchd::harness {

struct VariantInfo {
  std::string name;
  std::string description;
  // Raise it with any change that can move the variant's speed.
  std::uint32_t revision = 1;
  // Set if it cannot run on this node, for want of a library for instance.
  std::string unavailable_reason;
};

struct NoTraits {};

// Each workload's variant.h supplies both. `Factory` is the signature of the function that sets a
// variant up on an open device, and `Traits` is what the workload must know of it before that.
template <typename Factory, typename Traits = NoTraits>
struct Variant {
  VariantInfo info;
  std::function<Factory> prepare;
  Traits traits{};
};

// The `prepare` of a variant that is one class, made from its back end's device and the set-up.
template <typename Implementation, typename BackendDevice>
struct Construct {
  template <typename Setup>
  std::unique_ptr<Implementation> operator()(Device& device, const Setup& setup) const {
    return std::make_unique<Implementation>(dynamic_cast<BackendDevice&>(device), setup);
  }
};

template <typename Factory, typename Traits>
const Variant<Factory, Traits>& find_variant(const std::vector<Variant<Factory, Traits>>& variants,
                                             std::string_view name) {
  const auto found =
      std::ranges::find_if(variants, [&](const auto& one) { return one.info.name == name; });
  if (found == variants.end()) {
    fail(ErrorKind::unsupported, "this worker has no variant '{}'", name);
  }
  return *found;
}

}  // namespace benchd::harness
