#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "kernels/harness/base/numbers.h"

namespace benchd::harness {

// One case's parameters, in canonical spelling. Asking for one that is absent throws.
class Parameters {
 public:
  using Values = std::map<std::string, std::string>;

  Parameters() = default;
  explicit Parameters(Values values) : values_(std::move(values)) {}

  [[nodiscard]] bool has(const std::string& name) const { return values_.contains(name); }
  [[nodiscard]] const std::string& text(const std::string& name) const;
  // For integers and sizes that cannot be negative.
  [[nodiscard]] std::uint64_t count(const std::string& name) const;
  // For reals and durations.
  [[nodiscard]] double real(const std::string& name) const;
  [[nodiscard]] Precision precision() const;
  [[nodiscard]] bool boolean(const std::string& name) const { return text(name) == "true"; }
  [[nodiscard]] const Values& values() const { return values_; }

  void set(const std::string& name, const std::string& value) { values_[name] = value; }
  void set(const std::string& name, std::uint64_t value) { set(name, std::to_string(value)); }
  void erase(const std::string& name) { values_.erase(name); }

  bool operator==(const Parameters&) const = default;

 private:
  Values values_;
};

}  // namespace benchd::harness
