#include "client/output/catalogue.h"

#include <algorithm>
#include <functional>

#include "common/error.h"
#include "common/text/words.h"

namespace benchd::client {
namespace {

template <typename Items, typename Field>
std::vector<std::string> distinct_values(const Items& items, Field field) {
  std::vector<std::string> values;
  for (const auto& item : items) {
    if (const std::string& value = std::invoke(field, item);
        std::ranges::count(values, value) == 0) {
      values.push_back(value);
    }
  }
  return values;
}

}  // namespace

std::vector<std::string> Catalogue::names() const {
  return distinct_values(workloads_, &v1::Workload::name);
}

const v1::Workload& Catalogue::find(const std::string& name) const {
  const auto found = std::ranges::find(workloads_, name, &v1::Workload::name);
  return found == workloads_.end() ? v1::Workload::default_instance() : *found;
}

const v1::Workload& Catalogue::require(const std::string& name) const {
  if (workloads_.empty()) {
    fail(ErrorKind::unsupported, "this node offers no workloads; 'benchctl devices' says why");
  }
  if (!has(name)) {
    fail(ErrorKind::invalid_input, "unknown workload '{:.80}'; {}", name, suggest(name, names()));
  }
  return find(name);
}

std::vector<std::string> variant_names(const v1::Workload& workload) {
  return distinct_values(workload.variants(), &v1::Variant::name);
}

std::vector<std::string> backend_names(const v1::Workload& workload) {
  return distinct_values(workload.variants(), &v1::Variant::backend);
}

}  // namespace benchd::client
