#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "benchd/v1/result.pb.h"
#include "kernels/workloads/burn/variant.h"

namespace benchd::burn {

// Which cores were wrong in which unit, and how often.
class Findings {
 public:
  // `core_noun` is "core" or "SM".
  explicit Findings(std::string core_noun) : core_noun_(std::move(core_noun)) {}

  // Returns how many of its launches were wrong. Without the fingerprint of one product, the right
  // one is that of most of the marks.
  std::size_t judge(const Trial& trial, std::optional<std::uint64_t> fingerprint,
                    std::span<const Mark> marks, v1::Validation& validation);
  // Returns whether it was wrong.
  bool judge_echo(std::span<const std::byte> sent, std::span<const std::byte> received,
                  v1::Validation& validation);

  // That have been seen at work in every unit.
  [[nodiscard]] std::size_t cores_tested() const;
  [[nodiscard]] std::string explain(const v1::Validation& validation) const;

 private:
  std::string core_noun_;
  // By the unit's name.
  std::map<std::string, std::uint64_t> launches_;
  std::map<Unit, std::vector<bool>> seen_;
};

}  // namespace benchd::burn
