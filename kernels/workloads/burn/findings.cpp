#include "kernels/workloads/burn/findings.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "kernels/harness/measure/exercise.h"
#include "kernels/workloads/burn/reference.h"

namespace benchd::burn {
namespace {

constexpr int most_listed = 64;
constexpr const char* link_name = "host-link";
constexpr std::uint64_t unwritten = ~std::uint64_t{0};
// A larger number is itself corrupt.
constexpr std::uint32_t most_cores = 1U << 16U;

// That of more than half of them, by Boyer and Moore's vote.
std::optional<std::uint64_t> majority_of(std::span<const Mark> marks) {
  std::uint64_t leader = unwritten;
  std::size_t lead = 0;
  for (const Mark& mark : marks) {
    leader = lead == 0 ? mark.fingerprint : leader;
    lead = mark.fingerprint == leader ? lead + 1 : lead - 1;
  }
  const auto votes = std::ranges::count(marks, leader, &Mark::fingerprint);
  return leader != unwritten && 2 * votes > std::ssize(marks) ? std::optional(leader)
                                                              : std::nullopt;
}

void note_wrong_core(const UnitInfo& unit, std::uint32_t core, v1::Validation& validation) {
  v1::WrongValue value;
  value.set_output(unit.name);
  value.set_precision(unit.precision);
  if (core < most_cores) {
    value.set_core(core);
  }
  harness::note_wrong_value(value, most_listed, validation);
  validation.set_wrong_value_count(validation.wrong_value_count() + 1);
}

}  // namespace

std::size_t Findings::judge(const Trial& trial, std::optional<std::uint64_t> fingerprint,
                            std::span<const Mark> marks, v1::Validation& validation) {
  const UnitInfo& unit = describe_unit(trial.unit);
  launches_[unit.name] += trial.launches;
  const auto right = fingerprint ? *fingerprint * trial.repetitions : majority_of(marks);
  const bool has_one_core =
      std::ranges::count(marks, marks.front().core, &Mark::core) == std::ssize(marks);
  std::vector<bool>& seen = seen_.try_emplace(trial.unit, most_cores).first->second;
  const std::size_t each = marks.size() / trial.launches;
  std::size_t wrong_launches = 0;
  for (std::size_t launch = 0; launch < trial.launches; ++launch) {
    std::set<std::uint32_t> wrong;
    for (const Mark& mark : marks.subspan(launch * each, each)) {
      if (mark.core < most_cores) {
        seen[mark.core] = true;
      }
      if (mark.fingerprint != right) {
        // With no majority, any of them may be the wrong one.
        wrong.insert(right || has_one_core ? mark.core : unknown_core);
      }
    }
    for (const std::uint32_t core : wrong) {
      note_wrong_core(unit, core, validation);
    }
    wrong_launches += wrong.empty() ? 0 : 1;
  }
  return wrong_launches;
}

bool Findings::judge_echo(std::span<const std::byte> sent, std::span<const std::byte> received,
                          v1::Validation& validation) {
  ++launches_[link_name];
  if (std::memcmp(sent.data(), received.data(), sent.size()) == 0) {
    return false;
  }
  const auto [right, found] = std::ranges::mismatch(sent, received);
  v1::WrongValue value;
  value.set_output(link_name);
  value.set_expected_bits(std::to_integer<std::uint64_t>(*right));
  value.set_found_bits(std::to_integer<std::uint64_t>(*found));
  harness::note_wrong_value(value, most_listed, validation);
  validation.set_wrong_value_count(validation.wrong_value_count() + 1);
  return true;
}

std::size_t Findings::cores_tested() const {
  std::size_t fewest = seen_.empty() ? 0 : most_cores;
  for (const auto& [unit, seen] : seen_) {
    fewest = std::min<std::size_t>(fewest, std::ranges::count(seen, true));
  }
  return fewest;
}

std::string Findings::explain(const v1::Validation& validation) const {
  constexpr std::size_t most_told = 4;
  std::vector<v1::WrongValue> values(validation.wrong_values().begin(),
                                     validation.wrong_values().end());
  std::ranges::stable_sort(values, std::greater(), [](const v1::WrongValue& value) {
    return std::pair(value.has_core(), value.count());
  });
  std::vector<std::string> parts;
  for (const v1::WrongValue& value : std::span(values).first(std::min(most_told, values.size()))) {
    const std::uint64_t all = launches_.at(value.output());
    if (value.output() == link_name) {
      parts.push_back(
          fmt::format("{} of {} copies over the host link were wrong", value.count(), all));
    } else {
      parts.push_back(fmt::format(
          "{} was wrong in {} in {} of {} launches",
          value.has_core() ? fmt::format("{} {}", core_noun_, value.core()) : "some " + core_noun_,
          value.output(), value.count(), all));
    }
  }
  if (values.size() > most_told) {
    parts.push_back(fmt::format("and {}{} more", values.size() == most_listed ? "at least " : "",
                                values.size() - most_told));
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

}  // namespace benchd::burn
